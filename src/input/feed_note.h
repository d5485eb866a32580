// What a feed says of a row beside its values.
#pragma once

#include "history/log_order.h"

namespace zipchain {

// Tells apart the rows of the source that have one key. All its numbers are hashes, or 0 for none.
struct RowTrace {
  enum class Move : uint8_t { kStays, kArrives, kLeaves };

  uint32_t table = 0;
  uint32_t transaction = 0;
  uint32_t image = 0;  // of the row that arrives, or of the whole one that leaves
  uint32_t fillers =
      0;  // a bit for each value that may only fill the place of one that was not sent
  Move move = Move::kStays;
  bool is_sure =
      false;  // that no value of the image is a column's default in place of the real one
  bool is_of_update = false;  // which changes the key

  // An update brings a row to the key, and one of the same transaction takes its like away. The
  // key is then as it was before, whether it had such a row or none.
  bool Undoes(const RowTrace& before) const {
    return move == Move::kLeaves && before.move == Move::kArrives && is_of_update &&
           before.is_of_update && transaction == before.transaction && image != 0 &&
           image == before.image;
  }

  bool MayDeleteAnotherThan(const RowTrace& before) const {
    return move == Move::kLeaves && before.move == Move::kArrives &&
           transaction == before.transaction && image != 0 && image != before.image &&
           (fillers & ~before.fillers) == 0;
  }
};

struct FeedNote {
  enum class Time : uint8_t { kKnown, kStartOfLoad, kOfLoad };
  enum class Image : uint8_t {
    kWhole,
    kDeletion,
    kPartial,  // the message shows that it leaves unchanged columns out
    kMayLack,  // it is partial if it lacks a column that the source had by then
  };

  Instant utc = 0;
  LogPosition position;
  RowTrace trace;
  Time time = Time::kOfLoad;
  Image image = Image::kWhole;
  bool changes_key = false;
};

}  // namespace zipchain
