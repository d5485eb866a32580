// What zipchain knows of one Iceberg snapshot that it made, in a hidden file named after it. So the
// catalog's commit settles this too, and no manifest is ever read back.
//
// Files are named relative to the folder. Each name starts with the sequence number of the snapshot
// that it was written for.
#pragma once

#include <map>

#include "publish/mirror/files.h"
#include "publish/record.h"

namespace zipchain::iceberg {

struct SnapshotRecord : MirroredFiles {
  std::string schema;  // Iceberg's fields, as JSON, one for each of the shape's columns
  std::map<std::string, int64_t> manifests;  // and their list, with their sizes
  // Files that earlier snapshots may need, each with the first sequence number that does not.
  std::map<std::string, int64_t> retired;
  // Snapshots below this sequence number hold values that are forgotten or left out by now.
  int64_t clean_from = 0;
  // These three are copies from the folder's record. With the shape, they stand in for one that is
  // lost, or was put back from a backup.
  IcebergSettings settings;
  CommitId forgot;
  int64_t revision = 0;  // 0 if release 2 made the snapshot
  UnknownFields unknown;

  // All that the snapshot needs but this record, with their sizes.
  std::map<std::string, int64_t> Files() const;
};

std::string RecordName(SnapshotId snapshot);
// Nothing if the snapshot is another writer's, or its record is lost or damaged.
std::optional<SnapshotRecord> ReadSnapshotRecord(FileTree& folder, SnapshotId snapshot);
std::string EncodeSnapshotRecord(const SnapshotRecord& record);

}  // namespace zipchain::iceberg
