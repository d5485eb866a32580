// Where some snapshots stand among the statements, by their parts.
#pragma once

#include <span>
#include <vector>

#include "base/check.h"
#include "history/statement.h"

namespace zipchain {

// A snapshot's position, as the deletion that it states for a key that it does not hold.
using SnapshotPosition = Statement;

class SnapshotList {
 public:
  // In position order.
  void Add(const SnapshotPosition& snapshot) {
    DebugCheck([&] { return all_.empty() || all_.back().instant <= snapshot.instant; },
               "snapshots are added in position order");
    all_.push_back(snapshot);
    if (by_part_.size() <= snapshot.tags.part) by_part_.resize(snapshot.tags.part + 1);
    by_part_[snapshot.tags.part].push_back(snapshot);
  }

  bool empty() const { return all_.empty(); }
  std::span<const SnapshotPosition> all() const { return all_; }
  // kNoPart gives the whole snapshots.
  std::span<const SnapshotPosition> Of(PartId part) const {
    return part < by_part_.size() ? by_part_[part] : std::span<const SnapshotPosition>();
  }
  // Whether one of them can delete a key of that part.
  bool Covers(PartId part) const { return !Of(kNoPart).empty() || !Of(part).empty(); }

 private:
  std::vector<SnapshotPosition> all_;
  std::vector<std::vector<SnapshotPosition>> by_part_;
};

}  // namespace zipchain
