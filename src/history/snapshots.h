// Where some snapshots stand among the statements, by their parts.
#pragma once

#include <span>
#include <vector>

#include "history/statement.h"

namespace zipchain {

// A snapshot's position, as the deletion that it states for a key that it does not hold.
using SnapshotMark = Statement;

class SnapshotList {
 public:
  // In position order.
  void Add(const SnapshotMark& mark) {
    all_.push_back(mark);
    if (by_part_.size() <= mark.marks.part) by_part_.resize(mark.marks.part + 1);
    by_part_[mark.marks.part].push_back(mark);
  }

  bool empty() const { return all_.empty(); }
  std::span<const SnapshotMark> all() const { return all_; }
  // kNoPart gives the whole snapshots.
  std::span<const SnapshotMark> Of(PartId part) const {
    return part < by_part_.size() ? by_part_[part] : std::span<const SnapshotMark>();
  }
  // Whether one of them can delete a key of that part.
  bool Covers(PartId part) const { return !Of(kNoPart).empty() || !Of(part).empty(); }

 private:
  std::vector<SnapshotMark> all_;
  std::vector<std::vector<SnapshotMark>> by_part_;
};

}  // namespace zipchain
