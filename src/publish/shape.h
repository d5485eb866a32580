// What a published folder looks like: its format, its columns and, for Hive, its layout.
//
// Each column is tied to one of the table's by id, which no rename or restore changes. A Hive table
// reads them by place, so there they are only ever added at the end. Iceberg's follow the table's.
#pragma once

#include <map>
#include <set>

#include "publish/readers.h"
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
  std::string comment;  // not stored
  std::string derived;  // the word of --with, if it is such a column
};

// What --columns left out stays out under any name that it has had, and whatever takes that name.
struct LeftOutColumn {
  int id = 0;
  std::set<std::string> names;
  UnknownFields unknown;
};

struct PublishedColumns {
  std::vector<PublishedColumn> columns;
  std::vector<std::string> asked;  // by --columns; if there are any, no others are published
  std::vector<LeftOutColumn> left_out;

  // Gives the words of --with.
  std::vector<std::string> derived() const;
  // Tells whether a derived column depends on a key's other versions.
  bool shows_notes() const;
  // Gives every name that a column which is left out has had.
  std::set<std::string> LeftOutNames() const;
  // Gives the columns as a table over the folder declares them.
  Schema schema() const;
};

enum class Layout : uint8_t { kPartitioned, kFlat };
inline const Words<Layout> kLayoutWords = {"partitioned", "flat"};

// Other targets leave it as it is.
struct HiveLayout {
  Layout layout = Layout::kPartitioned;
  std::string delimiter = "\1";
  std::optional<Reader> reader;
  std::string time_zone;
  bool compact_dates = false;  // of the start and the end, where those are days as text
  bool compact_partitions = false;
  std::string partition_name;  // if it is not dt

  bool partitioned() const { return layout == Layout::kPartitioned; }
  std::string partition_column() const { return partition_name.empty() ? "dt" : partition_name; }
  // Spells a day as the partitions do.
  std::string DayName(Instant day) const;
  // Gives a name such as "dt=2022-01-02". A flat folder's one day and its folder are empty.
  std::string FolderOf(const std::string& day) const {
    return day.empty() ? "" : partition_column() + "=" + day;
  }
};

struct FolderShape : PublishedColumns {
  std::string format = "orc";  // the word of --format, which names the Target too
  bool typed_dates = false;
  bool current = false;
  HiveLayout hive;
  std::string comment;  // not stored
  UnknownFields unknown;

  bool Shows(Instant end) const { return !current || end == kOpenEnd; }
  // Gives the rules by which values are written.
  EngineReader reader() const;
  // Gives the columns as the files have them.
  Schema written_schema() const;
  // Gives the shape for a table in which the ids may mean other columns.
  FolderShape ByNames() const;
};

// Takes a value that was `given` for a setting. Throws a wrong call if the folder is `known`, and
// has another.
void ChooseSetting(std::string& setting, const std::string& given, bool known,
                   std::string_view flag);

// Whether Hive takes this for the name of a partition, and spells its folders with it.
bool IsPartitionName(std::string_view name);

// The shape after a publish with these options. Throws a wrong call if they contradict `known`.
FolderShape ShapeFor(const TableDefinition& definition, const PublishOptions& options,
                     const std::optional<FolderShape>& known);

// The table's columns that a folder of this shape does not show. ShapeFor must have made it.
std::vector<std::string> LeftOutColumns(const TableDefinition& definition,
                                        const FolderShape& shape);

}  // namespace zipchain
