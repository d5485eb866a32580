// What a published folder looks like. The folder keeps this in a hidden file.
#pragma once

#include <map>
#include <set>

#include "formats/file_writer.h"
#include "table/definition.h"

namespace zipchain {

inline constexpr const char* kOwnFolder = "_zipchain";
inline constexpr const char* kManifest = "_zipchain/published.json";

struct PublishedColumn {
  std::string name;
  std::string type;
  bool fixed = false;  // by an adopted table; otherwise it follows the table's
};

struct Shape {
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

struct Manifest {
  Shape shape;
  // For each day, or for "" in a flat folder, a digest of its versions; 0 while it is being
  // swapped.
  std::map<std::string, uint64_t> partitions;
  std::set<std::string> retired;  // days that had a partition once
  bool adopting = false;          // what is in the folder may still be the user's
  bool due = false;               // a change to the partitions that no run has reported
};

std::optional<Manifest> ReadManifest(Storage& storage, const std::string& name);
// Replaces the file in one step.
void WriteManifest(Storage& storage, const std::string& name, const Manifest& manifest);

// The shape after a publish with these options. Throws a wrong call if they contradict `known`.
Shape ShapeFor(const Definition& definition, const PublishOptions& options,
               const std::optional<Shape>& known);

// The day in the name of the partition of a version with this end.
Instant PartitionOf(Instant end, const Timeline& timeline);

}  // namespace zipchain
