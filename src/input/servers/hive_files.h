// Opens the files of a Hive table with the columns that Hive shows for them.
#pragma once

#include "input/files/listing.h"
#include "input/servers/metastore.h"
#include "input/source.h"

namespace zipchain {

// A table with no partition keys is its own one partition.
inline HivePartition AsPartition(const HiveTable& table) { return {.storage = table.storage}; }

// `input.source_table` names the table in messages, and `input.partition_name` is its key of days.
OpenedUnits OpenHiveFiles(const Context& context, const Input& input, const TableHints& hints,
                          const HiveTable& table, const std::vector<HivePartition>& partitions);

}  // namespace zipchain
