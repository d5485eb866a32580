// A statement: at this instant this key has this row, or is deleted.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "history/time.h"

namespace zipchain {

using RowId = int64_t;
using LoadId = uint32_t;

inline constexpr RowId kNoRow = -1;

// 96 bits stand for a key.
struct KeyHash {
  uint64_t high = 0;
  uint32_t low = 0;

  auto operator<=>(const KeyHash&) const = default;
};

struct Statement {
  uint64_t hash_high = 0;  // not a KeyHash, whose padding would add a fifth to the size
  uint32_t hash_low = 0;
  LoadId load = 0;
  Instant instant = 0;
  uint64_t fingerprint = 0;  // of the compared columns; 0 in a deletion
  RowId row : 63 = kNoRow;   // kNoRow in a deletion
  // Whether its row, which is whole, took some of its values from the preceding statement's.
  bool partial : 1 = false;

  KeyHash key() const { return {hash_high, hash_low}; }
  bool deletes() const { return row == kNoRow; }
  bool operator==(const Statement&) const = default;

  bool SharesPosition(const Statement& other) const {
    return hash_high == other.hash_high && hash_low == other.hash_low && instant == other.instant &&
           load == other.load;
  }

  // Whether it tells the same as `earlier`. Before its first statement a key counts as deleted.
  bool Repeats(const Statement* earlier) const {
    if (earlier == nullptr) return deletes();
    return deletes() == earlier->deletes() && fingerprint == earlier->fingerprint;
  }
};

// A load's place among the others. A date has one first load, and amendments follow it.
struct LoadRank {
  Instant date = 0;
  bool amendment = false;
  LoadId id = 0;

  auto operator<=>(const LoadRank&) const = default;
};

// Orders the statements of one key by instant, then by the rank of their loads. Ranks are looked
// up only on a tie, which a new day does not meet.
class PositionOrder {
 public:
  explicit PositionOrder(std::function<LoadRank(LoadId)> rank) : rank_(std::move(rank)) {}

  bool operator()(const Statement& a, const Statement& b) const {
    if (a.instant != b.instant) return a.instant < b.instant;
    return a.load != b.load && rank_(a.load) < rank_(b.load);
  }

 private:
  std::function<LoadRank(LoadId)> rank_;
};

// Removes the statements of `key` from the front of a list sorted by key, and returns them.
template <typename T>
std::span<T> TakeKey(std::span<T>& sorted, KeyHash key) {
  size_t count = 0;
  while (count < sorted.size() && sorted[count].key() == key) ++count;
  const std::span<T> taken = sorted.first(count);
  sorted = sorted.subspan(count);
  return taken;
}

}  // namespace zipchain
