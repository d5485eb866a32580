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

// As in PublishOptions.
struct IcebergSettings {
  std::string catalog;
  std::string name;
  std::string keep = "7d";
  std::string location;

  bool operator==(const IcebergSettings&) const = default;
};

struct FolderRecord {
  std::string table;  // its identity; a record of version 1 has none, and no commit
  CommitId commit;
  FolderShape shape;
  std::map<std::string, PublishedPartition> partitions;  // by day, or "" in a flat folder
  std::set<std::string> retired;                         // days that had a partition once
  bool adopting = false;  // what is in the folder may still be the user's
  bool due = false;       // a change to the partitions that no run has reported
  IcebergSettings iceberg;
  UnknownFields unknown;
};

std::optional<FolderRecord> ReadRecord(FileTree& storage, const std::string& name);
std::string EncodeRecord(const FolderRecord& record);
// Replaces the file in one step.
void WriteRecord(FileTree& storage, const std::string& name, const FolderRecord& record);

// A row id means nothing in another table.
std::string IdentityOf(const TableDefinition& definition);
// The record as this table may use it. Refuses another table's, unless it is to be adopted.
FolderRecord Claimed(FolderRecord record, const TableDefinition& definition, bool adopt,
                     const std::string& location);
// The record's shape, without its ids if a backup has been put back since, after which they may be
// of other columns.
std::optional<FolderShape> KnownShape(const std::optional<FolderRecord>& record, FileTree& table,
                                      const TableState& state);

}  // namespace zipchain
