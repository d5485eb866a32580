// What a metastore's classes and parameters say about a table's files.
#pragma once

#include "input/servers/metastore.h"
#include "values/types.h"

namespace zipchain {

// How Hive's text is spelled. The defaults are Hive's, and what a publish writes.
struct HiveText {
  std::string delimiter = "\1";
  std::string null = "\\N";
  std::string escape;
  std::string encoding;  // empty for UTF-8
};

inline constexpr std::string_view kHiveTextFormat = "hive";

struct HiveFormat {
  std::string name;  // "orc", "parquet" or kHiveTextFormat
  HiveText text;
};

// `storage` is the table's own or a partition's. Refuses a table whose files are not plain rows,
// and any SerDe or setting under which they would be misread. `name` is the table's, for messages.
HiveFormat HiveFormatOf(const std::string& name, const HiveTable& table,
                        const HiveStorage& storage);

// Gives the classes and parameters under which Hive reads such files.
HiveStorage HiveStorageFor(const std::string& format, const std::string& delimiter);

// Refuses a type that has no counterpart.
Type TypeOfHiveColumn(const std::string& table, const HiveColumn& column);
// Spells a type as the metastore does.
std::string HiveTypeName(const arrow::DataType& type);

}  // namespace zipchain
