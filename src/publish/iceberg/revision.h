// Turns the files of one snapshot into those of the next.
//
// A version that opens, closes or otherwise changes is appended as it is now, and its old copy is
// deleted by position. Upkeep is more of the same: the live versions of a file that goes are
// appended too. All values come from the table.
#pragma once

#include "publish/iceberg/positions.h"

namespace zipchain::iceberg {

class Revision {
 public:
  // Finds what differs between the record and `state`, and writes nothing. A record with no
  // commit has no files.
  Revision(Draft& draft, const TableHandle& table, const TableState& state, SnapshotRecord record);

  bool empty() const { return changed_ == 0 && record_.commit.number >= 0; }
  int64_t deleted() const { return deleted_; }

  // Writes the new files, with the columns of `shape` and the ids of `schema`.
  SnapshotRecord Write(const FolderShape& shape, const Schema& schema) &&;

 private:
  void Note(std::span<const VersionChange> changes);
  void CompareAllVersions();
  std::vector<int64_t> NewlyDead(size_t file) const;
  // Those, and the positions that the `earlier` deletes list.
  std::vector<int64_t> DeadWith(size_t file, std::span<const DeadRows> earlier) const;
  std::set<std::string> DanglingDeletes(const std::set<size_t>& leaving) const;
  bool HoldsForgotten(const DataFile& file) const;
  void WriteDeletes(const std::set<size_t>& leaving);
  Tasks<Batch> AppendedVersions(const std::vector<Column>& columns);

  Draft& draft_;
  const TableHandle& table_;
  const TableState& state_;
  SnapshotRecord record_;
  RecordSorter<RowInterval> appended_;
  RecordSorter<RowAddress> dead_;
  int64_t deleted_ = 0;
  int64_t changed_ = 0;
};

}  // namespace zipchain::iceberg
