// Which files of an Iceberg folder are zipchain's, and which of those no snapshot needs.
//
// The folder's record holds a random tag before any file is written, and each file's name carries
// it: 0000000007-1f2e3d4c-00c0ffee00c0ffee.parquet was written for the sequence number 7.
//
// A file is needed from that number until the one at which it was retired. If the file above is
// retired by snapshot 9, it stays while snapshot 7 or 8 does. If another snapshot took the number 7
// it can never be committed, and goes at once. While the table is still at 6 it stays, since its
// commit may yet land.
#pragma once

#include "publish/iceberg/catalog.h"

namespace zipchain::iceberg {

std::string NewTag();
// Whether a folder holds an Iceberg table or what is left of one, whatever its record says.
bool LooksLikeTable(FileTree& folder);
bool HasMetadataFiles(FileTree& folder);

// The test for the folder's OwnedFiles.
bool IsRecorded(FileTree& folder, const FolderRecord& record, const std::string& name);

// What one listing of a folder shows.
class Inventory {
 public:
  explicit Inventory(FileTree& folder);

  // The greatest sequence number that zipchain has written a file for, or 0.
  int64_t LastSequence(const FolderRecord& record) const;
  // The files that are named as zipchain's are, with any tag or none.
  std::set<std::string> NamedAsOwn() const;
  // The snapshots that have a record, the newest first.
  std::vector<SnapshotId> RecordedSnapshots() const;
  // What others have put into data/, or beside it.
  std::vector<std::string> Foreign(const FolderRecord& record) const;
  // SnapshotRecord::retired for `snapshot`, which is to have this sequence number. `before` is the
  // record of its `parent`; both are empty if that is not zipchain's.
  std::map<std::string, int64_t> Retired(const FolderRecord& record, const SnapshotRecord& snapshot,
                                         int64_t sequence, const SnapshotRecord& before,
                                         SnapshotId parent) const;

 private:
  std::vector<std::string> paths_;
};

// For a catalog that points to a metadata file: removes those of zipchain that have grown old.
void SweepOldMetadata(OwnedFiles& folder, const TableMetadata& table);
// Removes the files that no snapshot of `table` needs. `head` is the record of its current one.
void SweepUnneeded(OwnedFiles& folder, const TableMetadata& table, const SnapshotRecord& head);

}  // namespace zipchain::iceberg
