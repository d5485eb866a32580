// Records that are sorted by their sort key: their first 64 bits, such as a key hash or a row id.
// Work splits by ranges of sort key, since any range is a slice of each run.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <span>
#include <vector>

#include "base/bounds.h"
#include "base/context.h"
#include "values/plain_values.h"

namespace zipchain {

template <typename T>
concept Record = std::is_trivially_copyable_v<T> && sizeof(T) % sizeof(uint64_t) == 0;

using SortKeyRange = Bounds<uint64_t>;
inline constexpr SortKeyRange kFullRange = {0, UINT64_MAX};

inline uint64_t WordAt(const void* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

template <Record T>
uint64_t SortKeyOf(const T& record) {
  return WordAt(&record);
}

// These two let one routine take single sort keys and ranges of them.
inline SortKeyRange RangeOf(uint64_t key) { return {key, key}; }
inline SortKeyRange RangeOf(SortKeyRange range) { return range; }

inline SortKeyRange SortKeysBetween(int64_t least, int64_t most) {
  return {static_cast<uint64_t>(least), static_cast<uint64_t>(most)};
}

// The `index`th of `count` nearly equal ranges.
inline SortKeyRange SubRange(SortKeyRange whole, int64_t index, int64_t count) {
  const auto edge = [&](int64_t i) {
    return whole.least + static_cast<uint64_t>((UInt128{whole.most - whole.least} + 1) * i / count);
  };
  return {edge(index), edge(index + 1) - 1};
}

// How many of `count` evenly spread records a range holds.
inline int64_t ExpectedIn(SortKeyRange range, int64_t count) {
  return static_cast<int64_t>(static_cast<double>(range.most - range.least) * 0x1p-64 *
                              static_cast<double>(count));
}

// Into how many slices to cut work on this many records.
inline int64_t SliceCount(const Context& context, int64_t records) {
  const int64_t slice = context.tuning().slice_statements;
  // Smaller slices keep every thread busy on a small load.
  const int64_t shared = std::min<int64_t>(16 * records / slice, int64_t{4} * context.threads());
  return std::max(records / slice, shared) + 1;
}

// Takes linear time where sort keys are spread evenly. Records with a key(), whose high word is
// their sort key, are sorted by all of it. Equal ones come in no order.
template <Record T>
void RadixSort(std::vector<T>& records) {
  const auto before = [](const T& a, const T& b) {
    if constexpr (requires { a.key(); }) {
      if (SortKeyOf(a) == SortKeyOf(b)) return a.key().low < b.key().low;
    }
    return SortKeyOf(a) < SortKeyOf(b);
  };
  if (std::ranges::is_sorted(records, before)) return;
  SortKeyRange all;
  for (const T& record : records) all.Include(SortKeyOf(record));

  // One counting pass into about two buckets per record leaves the list nearly sorted.
  const int bits = static_cast<int>(std::bit_width(records.size())) + 1;
  const int shift = std::max(0, static_cast<int>(std::bit_width(all.most - all.least)) - bits);
  const auto bucket = [=](const T& record) { return (SortKeyOf(record) - all.least) >> shift; };
  std::vector<uint32_t> ends(((all.most - all.least) >> shift) + 1);
  for (const T& record : records) ++ends[bucket(record)];
  const uint32_t fullest = std::ranges::max(ends);
  if (fullest > records.size() / 2) return std::sort(records.begin(), records.end(), before);
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), uint32_t{0});
  std::vector<T> sorted(records.size());
  for (const T& record : records) sorted[ends[bucket(record)]++] = record;

  constexpr uint32_t kCrowded = 64;
  for (uint32_t i = 0, begin = 0; fullest > kCrowded && i < ends.size(); begin = ends[i++]) {
    if (ends[i] - begin > kCrowded)
      std::sort(sorted.begin() + begin, sorted.begin() + ends[i], before);
  }
  for (size_t i = 1; i < sorted.size(); ++i) {
    if (!before(sorted[i], sorted[i - 1])) continue;
    const T moving = sorted[i];
    size_t at = i;
    for (; at > 0 && before(moving, sorted[at - 1]); --at) sorted[at] = sorted[at - 1];
    sorted[at] = moving;
  }
  records = std::move(sorted);
}

}  // namespace zipchain
