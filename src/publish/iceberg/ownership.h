// Which files of an Iceberg folder are zipchain's, and which of those no snapshot needs.
//
// The folder's record holds a random tag before any file is written, and each file's name carries
// it: 0000000007-1f2e3d4c-00c0ffee00c0ffee.parquet was written for the sequence number 7.
//
// It stays while a snapshot needs it, as retention.h tells. If another snapshot took the number 7
// it can never be committed, and goes. While the table is still at 6 it stays, since its commit may
// yet land.
#pragma once

#include "publish/iceberg/catalog.h"
#include "publish/iceberg/retention.h"

namespace zipchain::iceberg {

std::string NewTag();
// A table bucket takes a manifest only under a name like those of Iceberg's own library,
// UUID-mN.avro. So the tag begins the UUID, and N is the sequence number.
std::string NewManifestName(const std::string& tag, int64_t sequence);
// Whether a folder holds an Iceberg table or what is left of one, whatever its record says.
bool LooksLikeTable(FileTree& folder);
bool HasMetadataFiles(FileTree& folder);

// The test for the folder's OwnedFiles.
bool IsRecorded(FileTree& folder, const FolderRecord& record, const std::string& name);

// What one listing of a folder shows.
class Inventory {
 public:
  explicit Inventory(FileTree& folder, bool with_data = true);

  // Whether the listing would have shown a file of this name.
  bool Covers(const std::string& path) const { return with_data_ || Parent(path) != kDataFolder; }

  // The greatest sequence number that zipchain has written a file for, or 0.
  int64_t LastSequence(const FolderRecord& record) const;
  // The files that are named as zipchain's are, with any tag or none.
  std::set<std::string> NamedAsOwn() const;
  // The snapshots that have a record, the newest first.
  std::vector<SnapshotId> RecordedSnapshots() const;
  // What others have put into data/, or beside it.
  std::vector<std::string> Foreign(const FolderRecord& record) const;

 private:
  bool with_data_;
  std::vector<std::string> paths_;
};

// For a catalog that points to a metadata file: removes those of zipchain that have grown old.
void SweepOldMetadata(OwnedFiles& folder, const TableMetadata& table);
// Removes zipchain's files that are not needed.
void SweepUnneeded(OwnedFiles& folder, const NeededFiles& needed, bool with_data);

}  // namespace zipchain::iceberg
