#include "history/statement.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace zipchain {
namespace {

constexpr auto kByKey = [](const Statement& a, const Statement& b) {
  return a.hash_high != b.hash_high ? a.hash_high < b.hash_high : a.hash_low < b.hash_low;
};

void InsertionSort(std::span<Statement> items) {
  for (size_t i = 1; i < items.size(); ++i) {
    if (!kByKey(items[i], items[i - 1])) continue;
    const Statement moving = items[i];
    size_t at = i;
    for (; at > 0 && kByKey(moving, items[at - 1]); --at) items[at] = items[at - 1];
    items[at] = moving;
  }
}

}  // namespace

void SortByKey(std::vector<Statement>& statements) {
  if (std::ranges::is_sorted(statements, kByKey)) return;
  uint64_t least = UINT64_MAX;
  uint64_t most = 0;
  for (const Statement& statement : statements) {
    least = std::min(least, statement.hash_high);
    most = std::max(most, statement.hash_high);
  }
  // One counting pass into about two buckets per statement leaves the list nearly sorted.
  const int bits = static_cast<int>(std::bit_width(statements.size())) + 1;
  const int shift = std::max(0, static_cast<int>(std::bit_width(most - least)) - bits);
  const auto bucket = [=](const Statement& s) { return (s.hash_high - least) >> shift; };
  std::vector<uint32_t> ends(((most - least) >> shift) + 1);
  for (const Statement& statement : statements) ++ends[bucket(statement)];
  constexpr uint32_t kCrowded = 64;
  const bool crowded = std::ranges::max(ends) > kCrowded;
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), uint32_t{0});
  std::vector<Statement> sorted(statements.size());
  for (const Statement& statement : statements) sorted[ends[bucket(statement)]++] = statement;
  if (crowded) {
    uint32_t begin = 0;
    for (const uint32_t end : ends) {
      if (end - begin > kCrowded) std::sort(sorted.begin() + begin, sorted.begin() + end, kByKey);
      begin = end;
    }
  }
  InsertionSort(sorted);
  statements = std::move(sorted);
}

}  // namespace zipchain
