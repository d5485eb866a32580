// What a published folder knows of itself, in a hidden file: whose it is, the commit that it shows,
// and the files that it must have. docs/format.md describes each field.
#pragma once

#include <map>
#include <set>

#include "publish/shape.h"
#include "table/changes.h"

namespace zipchain {

inline constexpr const char* kOwnFolder = "_zipchain";
inline constexpr const char* kRecordName = "_zipchain/published.json";

inline constexpr int kRecordVersion = 2;

struct PublishedPartition {
  uint64_t digest = 0;                   // of its versions at the record's commit
  std::map<std::string, int64_t> files;  // with their sizes; none while it is being swapped
  UnknownFields unknown;
};

struct FolderRecord {
  std::string table;  // its identity; a record of version 1 has none, and no commit
  CommitId commit;
  FolderShape shape;
  std::map<std::string, PublishedPartition> partitions;  // by day, or "" in a flat folder
  std::set<std::string> retired;                         // days that had a partition once
  bool adopting = false;  // what is in the folder may still be the user's
  bool due = false;       // a change to the partitions that no run has reported
  UnknownFields unknown;
};

std::optional<FolderRecord> ReadRecord(FileTree& storage, const std::string& name);
// Replaces the file in one step.
void WriteRecord(FileTree& storage, const std::string& name, const FolderRecord& record);

}  // namespace zipchain
