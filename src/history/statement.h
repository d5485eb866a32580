// A statement: at this instant this key has this row, or is deleted.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "history/time.h"

namespace zipchain {

using RowId = int64_t;
using LoadId = uint32_t;

using PartId = uint16_t;

inline constexpr RowId kNoRow = -1;
inline constexpr PartId kNoPart = 0;

// 96 bits stand for a key.
struct KeyHash {
  uint64_t high = 0;
  uint32_t low = 0;

  auto operator<=>(const KeyHash&) const = default;
};

// What only some tables keep of a row, beside its fingerprint.
struct RowTags {
  static constexpr uint64_t kOverwrittenBits = (uint64_t{1} << 53) - 1;

  uint64_t overwritten : 53 = 0;  // a second fingerprint, of the overwritten columns
  uint64_t part : 11 = kNoPart;

  bool operator==(const RowTags&) const = default;
};

// What a statement keeps so that its time can be worked out again when other loads come or go. Only
// those of feeds and of timed snapshots have any. See log_order.h and backdating.h.
struct Timing {
  // The values of `source`.
  static constexpr uint64_t kRowTime = 1;
  static constexpr uint64_t kBackdated = 2;     // and the row holds from that time on
  static constexpr uint64_t kRepeatedHour = 4;  // a time in UTC serves as the position
  static constexpr uint64_t kFirstLog = 6;  // of the hashes of logs; an odd one is of binlog files

  int64_t value = 0;  // the row's own time, or the event's position in its log
  uint64_t source : 16 = 0;
  uint64_t turn : 6 = 0;       // orders the statements of one instant, before their loads do
  uint64_t revision : 10 = 0;  // counts how often the statement was stored anew, and wraps
  uint64_t delay : 32 = 0;     // by which the instant is after the event's own

  bool has_row_time() const { return source == kRowTime || source == kBackdated; }
  bool has_position() const { return source > kBackdated; }
  bool IsNewerThan(const Timing& other) const {
    return revision != other.revision && (revision - other.revision + 1024) % 1024 < 512;
  }
  bool operator==(const Timing&) const = default;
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
  RowTags tags;  // a deletion has only a part, and only if that part's snapshot lacks the key
  Timing timing;

  KeyHash key() const { return {hash_high, hash_low}; }
  bool deletes() const { return row == kNoRow; }
  bool is_conditional() const { return deletes() && tags.part != kNoPart; }
  // Of all the columns that tell a row from a repeat.
  uint64_t content() const { return fingerprint + (tags.overwritten << 11); }
  bool operator==(const Statement&) const = default;

  // The instant that its load gave it.
  Instant own_instant() const { return instant - static_cast<Instant>(timing.delay); }
  // The instant from which it holds. No other statement that takes effect lies in between.
  Instant acts_at() const { return timing.source == Timing::kBackdated ? timing.value : instant; }

  // Whether the two are one statement, perhaps in different revisions.
  bool IsSameAs(const Statement& other) const {
    return hash_high == other.hash_high && hash_low == other.hash_low && load == other.load &&
           own_instant() == other.own_instant();
  }
  bool HasRowTimeOf(const Statement& other) const {
    return timing.has_row_time() ? other.timing.has_row_time() && timing.value == other.timing.value
                                 : !other.timing.has_row_time();
  }

  // `preceding` is the key's last statement that took effect; before its first, a deletion.
  // A part's snapshot deletes only the keys of that part.
  bool TakesEffectAfter(const Statement& preceding) const {
    return !is_conditional() || (!preceding.deletes() && preceding.tags.part == tags.part);
  }

  // Whether it leaves the key as `preceding` did.
  bool Repeats(const Statement& preceding) const {
    if (deletes()) return preceding.deletes() || !TakesEffectAfter(preceding);
    return !preceding.deletes() && fingerprint == preceding.fingerprint &&
           tags.overwritten == preceding.tags.overwritten;
  }
};

// In the order that they have on one date.
enum class LoadRole : uint8_t { kPlain, kPart, kBatch, kAmendment };

// A load's place among the others.
struct LoadRank {
  Instant date = 0;
  LoadRole role = LoadRole::kPlain;
  std::string name;  // of the part or the batch
  LoadId id = 0;

  auto operator<=>(const LoadRank&) const = default;
};

// Orders the statements of one key by instant, then by the rank of their loads. Ranks are looked
// up only on a tie, which a new day does not meet.
class PositionOrder {
 public:
  explicit PositionOrder(std::function<const LoadRank&(LoadId)> rank) : rank_(std::move(rank)) {}

  bool operator()(const Statement& a, const Statement& b) const {
    if (a.instant != b.instant) return a.instant < b.instant;
    if (a.timing.turn != b.timing.turn) return a.timing.turn < b.timing.turn;
    return a.load == b.load ? a.own_instant() < b.own_instant() : rank_(a.load) < rank_(b.load);
  }

 private:
  std::function<const LoadRank&(LoadId)> rank_;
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
