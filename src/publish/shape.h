// What a published folder looks like: its layout, its format and its columns.
//
// Each column is tied to one of the table's by id, which no rename or restore changes. A Hive table
// reads them by place, so there they are only ever added at the end. Iceberg's follow the table's.
#pragma once

#include <map>
#include <set>

#include "output/file_writer.h"
#include "table/definition.h"

namespace zipchain {

struct PublishedColumn {
  std::string name;
  std::string type;
  bool fixed = false;  // by an adopted table; otherwise it follows the table's
  int id = 0;          // of the table's column; 0 where it goes by its name
  std::string
      source;  // the name that a read gives it now, or none if the table has lost it; not stored
  UnknownFields unknown;
};

// What --columns left out stays out under any name that it has had, and whatever takes that name.
struct LeftOutColumn {
  int id = 0;
  std::set<std::string> names;
  UnknownFields unknown;
};

struct FolderShape {
  std::string layout = "partitioned";
  std::string format = "orc";
  std::string delimiter = "\1";
  bool typed_dates = false;
  std::vector<PublishedColumn> columns;
  std::vector<std::string> asked;  // by --columns
  std::vector<LeftOutColumn> left_out;
  bool current = false;
  UnknownFields unknown;

  bool partitioned() const { return layout == "partitioned" && !is_iceberg(); }
  bool is_iceberg() const { return format == "iceberg"; }
  bool Shows(Instant end) const { return !current || end == kForever; }
  Schema schema() const;
  // For a table in which the ids may mean other columns.
  FolderShape ByNames() const;
};

// The shape after a publish with these options. Throws a wrong call if they contradict `known`.
FolderShape ShapeFor(const TableDefinition& definition, const PublishOptions& options,
                     const std::optional<FolderShape>& known);

}  // namespace zipchain
