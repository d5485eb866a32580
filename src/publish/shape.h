// What a published folder looks like. The folder keeps this in a hidden file.
#pragma once

#include <map>
#include <set>

#include "output/file_writer.h"
#include "table/definition.h"

namespace zipchain {

inline constexpr const char* kOwnFolder = "_zipchain";
inline constexpr const char* kRecordName = "_zipchain/published.json";

struct PublishedColumn {
  std::string name;
  std::string type;
  bool fixed = false;  // by an adopted table; otherwise it follows the table's
};

struct FolderShape {
  std::string layout = "partitioned";
  std::string format = "orc";
  std::string delimiter = "\1";
  bool typed_dates = false;
  std::vector<PublishedColumn> columns;
  std::vector<std::string> asked;     // by --columns
  std::vector<std::string> left_out;  // by --columns

  bool partitioned() const { return layout == "partitioned"; }
  Schema schema() const;
};

struct FolderRecord {
  FolderShape shape;
  // For each day, or for "" in a flat folder, a digest of its versions; 0 while it is being
  // swapped.
  std::map<std::string, uint64_t> partitions;
  std::set<std::string> retired;  // days that had a partition once
  bool adopting = false;          // what is in the folder may still be the user's
  bool due = false;               // a change to the partitions that no run has reported
};

std::optional<FolderRecord> ReadRecord(FileTree& storage, const std::string& name);
// Replaces the file in one step.
void WriteRecord(FileTree& storage, const std::string& name, const FolderRecord& record);

// The shape after a publish with these options. Throws a wrong call if they contradict `known`.
FolderShape ShapeFor(const TableDefinition& definition, const PublishOptions& options,
                     const std::optional<FolderShape>& known);

}  // namespace zipchain
