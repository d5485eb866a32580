// The files of a mirror: a copy of the table in a lake format, which is kept up to date by adding
// data files and deleting rows by their position. They are named relative to the published folder.
#pragma once

#include "publish/record.h"

namespace zipchain {

inline constexpr const char* kDataFolder = "data";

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
  bool checksummed = false;         // whether its pages are, so that its rows may be copied
  std::vector<RowsFile> positions;  // of each version in it; named relative to kOwnFolder
  std::vector<DeadRows> deletes;

  int64_t live() const {
    int64_t count = rows;
    for (const DeadRows& dead : deletes) count -= dead.count;
    return count;
  }
};

struct DeleteFile : ContentFile {
  bool merged = false;  // has all the deletes of one data file, not those of one publish
  int carried = 0;      // the earlier publishes whose deletes it has taken over
};

struct MirroredFiles {
  std::string table;  // its identity
  CommitId commit;
  FolderShape shape;
  std::vector<DataFile> data;  // oldest first
  std::vector<DeleteFile> deletes;
};

}  // namespace zipchain
