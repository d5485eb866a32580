// Which snapshots expire, and which files the others need. The work does not grow with --keep.
//
// A snapshot has its parent's files, less some, and those written for its own sequence number. So
// of a chain of snapshots 7, 8 and 9, only the record of 7 is read: any other file of the chain is
// named 8 or 9.
//
// Each commit writes the whole list of snapshots, and each engine reads it. With a publish a minute
// that would be 10,000 of them. So the list is cut to 200, or to one for each hour of --keep. A
// running query may still be reading a snapshot that was cut, so its files in data/ stay for --keep
// all the same. For that, the oldest listed snapshot becomes a mark, 16 times within --keep, and
// keeps its record:
//
//   marks     100 ........ 730 ........ 1360 ...
//   listed                                      1500 ... 1700
//
// The files of 100 and all that are named above it stay. When 730 is older than --keep, it takes
// the place of 100.
#pragma once

#include "publish/iceberg/metadata.h"

namespace zipchain::iceberg {

struct NeededFiles {
  // `sequence` is the one in the file's name.
  bool Has(const std::string& path, int64_t sequence) const;

  std::set<std::string> names;
  // The others hold for all files that are named so, whose records have not been read.
  std::set<int64_t> sequences;
  int64_t up_to = -1;
  int64_t after = INT64_MAX;
  Bounds<int64_t> of_data;
};

class Retention {
 public:
  // `head` is the record of the table's current snapshot. `now` is in milliseconds, and `keep` in
  // microseconds.
  Retention(const TableMetadata& table, const SnapshotRecord& head, int64_t now, int64_t keep);

  // The unnamed snapshots whose successor has been there for --keep, those that hold forgotten
  // values, and the oldest of too many.
  std::set<int64_t> Expired() const;
  // For the record of the snapshot that follows the head.
  std::vector<TimeMark> NextMarks() const;
  // Where data/ holds the files of thousands of snapshots, only some publishes list it. On average
  // each then lists those of about 200.
  bool IsDataListingDue() const;
  // Unless it is `with_data`, it says nothing of data/.
  NeededFiles Needed(SnapshotRecords& records, bool with_data) const;

 private:
  bool MayExpire(const SnapshotInfo& snapshot) const;
  bool IsPastKeep(int64_t time) const { return now_ - std::min(now_, time) >= keep_; }

  const TableMetadata& table_;
  const SnapshotRecord& head_;
  int64_t now_;
  int64_t keep_;  // in milliseconds
  int64_t most_listed_;
  std::vector<TimeMark> marks_;  // those of the head that still count
};

}  // namespace zipchain::iceberg
