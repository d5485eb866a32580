#include "publish/iceberg/retention.h"

#include <algorithm>
#include <bit>

#include "base/check.h"

namespace zipchain::iceberg {
namespace {

constexpr int64_t kHourMilliseconds = 3'600'000;
constexpr int64_t kListedSnapshots = 200;
constexpr int64_t kMarksWithinKeep = 16;

}  // namespace

bool NeededFiles::Has(const std::string& path, int64_t sequence) const {
  return sequence <= up_to || sequence > after || sequences.contains(sequence) ||
         (of_data.Holds(sequence) && Parent(path) == kDataFolder) || names.contains(path);
}

Retention::Retention(const TableMetadata& table, const SnapshotRecord& head, int64_t now,
                     int64_t keep)
    : table_(table),
      head_(head),
      now_(now),
      keep_(keep / 1000),
      most_listed_(std::max(kListedSnapshots, keep_ / kHourMilliseconds)) {
  Invariant(table.head.has_value(), "a table with a record of its head has a head");
  // A mark counts until the last of the snapshots that it stands for has been superseded for
  // --keep.
  for (size_t i = 0; i < head.marks.size(); ++i) {
    const TimeMark& mark = head.marks[i];
    const auto listed = std::ranges::find_if(table.snapshots, [&](const SnapshotInfo& snapshot) {
      return snapshot.sequence > mark.sequence && !snapshot.named;
    });
    const int64_t superseded = i + 1 < head.marks.size()         ? head.marks[i + 1].time
                               : listed != table.snapshots.end() ? listed->time
                                                                 : now;
    if (mark.sequence >= head.clean_from && !IsPastKeep(superseded)) marks_.push_back(mark);
  }
}

bool Retention::MayExpire(const SnapshotInfo& snapshot) const {
  return table_.AllowsCleanUp() && !snapshot.named && snapshot.id != table_.head->id;
}

std::set<int64_t> Retention::Expired() const {
  const std::vector<SnapshotInfo>& snapshots = table_.snapshots;
  std::set<int64_t> expired;
  std::vector<const SnapshotInfo*> marked;
  for (size_t i = 0; i < snapshots.size(); ++i) {
    if (!MayExpire(snapshots[i])) continue;
    // After a rollback by another writer, the head is not the last.
    const int64_t superseded = i + 1 == snapshots.size() ? now_ : snapshots[i + 1].time;
    if (snapshots[i].sequence < head_.clean_from || IsPastKeep(superseded)) {
      expired.insert(snapshots[i].id);
    } else if (!marks_.empty() && snapshots[i].sequence >= marks_[0].sequence) {
      marked.push_back(&snapshots[i]);
    }
  }
  // An expiry is a commit of its own, so the list is left to grow by an eighth first.
  if (std::ssize(marked) < most_listed_ + (most_listed_ / 8)) return expired;
  for (int64_t i = 0; i <= std::ssize(marked) - most_listed_; ++i) expired.insert(marked[i]->id);
  return expired;
}

std::vector<TimeMark> Retention::NextMarks() const {
  std::vector<TimeMark> marks = marks_;
  const auto oldest = std::ranges::find_if(table_.snapshots, [&](const SnapshotInfo& snapshot) {
    return MayExpire(snapshot) && !snapshot.is_foreign && snapshot.sequence >= head_.clean_from;
  });
  if (std::ssize(table_.snapshots) < most_listed_ || oldest == table_.snapshots.end()) return marks;
  if (marks.empty() || (oldest->sequence > marks.back().sequence &&
                        oldest->time - marks.back().time >= keep_ / kMarksWithinKeep))
    marks.push_back({*oldest, oldest->time});
  return marks;
}

bool Retention::IsDataListingDue() const {
  constexpr int64_t kSnapshotsPerListing = 128;
  // A table that is idle stays at one sequence number, and must be listed all the same.
  if (marks_.empty() || now_ - table_.snapshots.back().time >= kHourMilliseconds) return true;
  const int64_t sequence = table_.head->sequence;
  const auto period = std::bit_floor<uint64_t>(
      std::max<int64_t>((sequence - marks_[0].sequence) / kSnapshotsPerListing, 1));
  return sequence % period == 0;
}

NeededFiles Retention::Needed(SnapshotRecords& records, bool with_data) const {
  NeededFiles needed{.after = table_.head->sequence};
  const auto add_files = [&](SnapshotId snapshot, const auto& counts) {
    const SnapshotRecord* record = records.Find(snapshot);
    if (record == nullptr) return false;
    for (const auto& [name, bytes] : record->Files()) {
      if (counts(name)) needed.names.insert(name);
    }
    return true;
  };

  const auto head = std::ranges::find(table_.snapshots, table_.head->id, &SnapshotInfo::id);
  const SnapshotInfo* previous = nullptr;
  for (const SnapshotInfo& snapshot : table_.snapshots) {
    needed.names.insert(RecordName(snapshot));
    const bool is_in_chain = previous != nullptr && snapshot.parent == previous->id;
    previous = &snapshot;
    // The records of the newest two are at hand, and tell what a rival has written in vain.
    if (is_in_chain && !snapshot.is_foreign && snapshot.id != head->id &&
        snapshot.id != head->parent) {
      needed.sequences.insert(snapshot.sequence);
    } else if (snapshot.is_foreign ||
               !add_files(snapshot, [](const std::string&) { return true; })) {
      // Another writer may have built on any earlier snapshot.
      needed.up_to = snapshot.sequence;
    }
  }

  for (const TimeMark& mark : marks_) needed.names.insert(RecordName(mark));
  if (marks_.empty() || !with_data) return needed;
  const bool is_known =
      add_files(marks_[0], [](const std::string& name) { return Parent(name) == kDataFolder; });
  needed.of_data = {is_known ? marks_[0].sequence + 1 : 0, head->sequence - 1};
  return needed;
}

}  // namespace zipchain::iceberg
