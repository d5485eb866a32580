// What zipchain knows of one Iceberg snapshot that it made, in a hidden file named after it. So the
// catalog's commit settles this too, and no manifest is ever read back.
//
// Files are named relative to the folder. Each name starts with the sequence number of the snapshot
// that it was written for.
#pragma once

#include <map>

#include "publish/record.h"

namespace zipchain::iceberg {

struct SnapshotId {
  int64_t id = 0;
  int64_t sequence = 0;
};

struct ColumnMetrics {
  int field = 0;
  int64_t nulls = 0;
  // In Iceberg's binary form; both are absent where they are not known.
  std::optional<std::string> lower;
  std::optional<std::string> upper;
};

// A file that a manifest lists.
struct ContentFile {
  std::string name;
  int64_t bytes = 0;
  int64_t rows = 0;
  SnapshotId added;
  std::vector<ColumnMetrics> metrics;
  UnknownFields unknown;
};

// Rows of one data file that are deleted: a stretch of a delete file.
struct DeadRows {
  std::string file;
  int group = 0;  // the row group that lists them
  int64_t count = 0;
};

struct DataFile : ContentFile {
  bool open = false;                // its versions are all open, or all closed
  std::vector<RowsFile> positions;  // of each version in it; named relative to kOwnFolder
  std::vector<DeadRows> deletes;

  int64_t live() const;
};

struct DeleteFile : ContentFile {
  bool merged = false;  // has all the deletes of one data file, not those of one publish
  int carried = 0;      // the earlier publishes whose deletes it has taken over
};

struct SnapshotRecord {
  std::string table;  // its identity
  CommitId commit;
  FolderShape shape;
  std::string schema;          // Iceberg's fields, as JSON, one for each of the shape's columns
  std::vector<DataFile> data;  // oldest first
  std::vector<DeleteFile> deletes;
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
