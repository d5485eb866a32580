// Turns the files of one snapshot into those of the next.
//
// A version that opens, closes or otherwise changes is appended as it is now, and its old copy is
// deleted by position. Upkeep is more of the same: the live versions that move out of a file are
// appended too. Values come from the table, but closed versions that move are copied.
#pragma once

#include "publish/mirror/data_files.h"
#include "table/rows/row_store.h"

namespace zipchain {

class Revision {
 public:
  // Finds what differs between the record and `state`, and writes nothing. A record with no
  // commit has no files.
  Revision(Draft& draft, const MirrorFormat& format, const TableHandle& table,
           const TableState& state, MirroredFiles record);

  bool empty() const { return changed_ == 0 && record_.commit.number >= 0; }
  int64_t deleted() const { return deleted_; }

  // Writes the new files, with the columns of `shape` and the ids of `schema`.
  MirroredFiles Write(const FolderShape& shape, const Schema& schema) &&;

 private:
  void Note(std::span<const VersionChange> changes);
  void CompareAllVersions();
  std::vector<int64_t> NewlyDead(size_t file) const;
  std::vector<int64_t> AllDead(size_t file) const;
  bool HoldsForgotten(const DataFile& file) const;
  // Does the upkeep and writes the deletes. Gives the number of rows that `writer` has copied.
  int64_t MoveAndDelete(DataFilesWriter& writer);
  Tasks<FoundVersions> AppendedVersions();

  Draft& draft_;
  const MirrorFormat& format_;
  const TableHandle& table_;
  const TableState& state_;
  RowStore rows_;
  MirroredFiles record_;
  RecordSorter<RowInterval> appended_;
  RecordSorter<RowAddress> dead_;
  int64_t deleted_ = 0;
  int64_t changed_ = 0;
};

}  // namespace zipchain
