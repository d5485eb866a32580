#include "load/scan/current_row_filter.h"

#include <atomic>

#include "hashing/hashing.h"
#include "values/plain_values.h"

namespace zipchain {
namespace {

uint32_t TagOf(const Statement& statement) {
  return static_cast<uint32_t>(Mix(statement.content() + statement.hash_high)) | 1;
}

}  // namespace

std::optional<CurrentRowFilter> CurrentRowFilter::At(const TableHandle& table,
                                                     const TableState& state, Instant instant,
                                                     const PartSet* parts) {
  const StatementIndex index(table, state, instant);
  const int64_t slots = (std::min(index.count(), state.versions) * 4 / 3) + 1;
  if (slots * int64_t{sizeof(uint32_t)} > table.context.memory().known_rows()) return std::nullopt;
  CurrentRowFilter known(slots);
  struct alignas(64) Cursor {
    size_t slot = 0;
  };
  std::vector<Cursor> cursors(table.context.threads());
  index.ForEachKey(
      "reading the index",
      [&](int worker, std::span<const Statement> of_key) {
        const Statement nothing;
        const Statement* last = &nothing;
        for (const Statement& statement : of_key) {
          if (statement.instant <= instant && statement.TakesEffectAfter(*last)) last = &statement;
        }
        if (!last->deletes()) known.Insert(*last, cursors[worker].slot);
      },
      parts);
  return known;
}

// Slots are in hash order, so the index fills them from front to back.
size_t CurrentRowFilter::HomeOf(uint64_t hash) const {
  return static_cast<size_t>(UInt128{hash} * tags_.size() >> 64) / kLine * kLine;
}

void CurrentRowFilter::Insert(const Statement& statement, size_t& slot) {
  // Two threads may meet at the edge of their slices, and a tag that is lost so costs only a row.
  for (slot = std::max(slot, HomeOf(statement.hash_high)); slot < tags_.size();) {
    const std::atomic_ref tag(tags_[slot++]);
    if (tag.load(std::memory_order_relaxed) != 0) continue;
    tag.store(TagOf(statement), std::memory_order_relaxed);
    return;
  }
}

inline bool CurrentRowFilter::Has(const Statement& statement) const {
  const uint32_t tag = TagOf(statement);
  for (size_t line = HomeOf(statement.hash_high); line < tags_.size(); line += kLine) {
    const uint32_t* tags = &tags_[line];
    uint32_t found = 0;
#pragma GCC unroll 1
    for (size_t i = 0; i < kLine; ++i) found |= tags[i] == tag ? UINT32_MAX : 0;
    if (found != 0) return true;
    if (tags[kLine - 1] == 0) break;
  }
  return false;
}

std::vector<int32_t> CurrentRowFilter::Unknown(std::span<const Statement> statements) const {
  constexpr int32_t kAhead = 16;
  std::vector<int32_t> unknown;
  for (int32_t i = 0; i < std::ssize(statements); ++i) {
    if (i + kAhead < std::ssize(statements))
      __builtin_prefetch(&tags_[HomeOf(statements[i + kAhead].hash_high)]);
    if (!statements[i].deletes() && !statements[i].partial && !Has(statements[i]))
      unknown.push_back(i);
  }
  return unknown;
}

}  // namespace zipchain
