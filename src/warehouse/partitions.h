// Writes a table's versions as the files of a published folder.
#pragma once

#include "table/log.h"
#include "warehouse/shape.h"

namespace zipchain {

// As in a Manifest. Reads no values.
std::map<std::string, uint64_t> PartitionDigests(const Store& store, const State& state,
                                                 const Shape& shape);

// "dt=DAY", or nothing for a flat folder.
std::string FolderOf(const std::string& day);

// Writes these partitions into `folder`, durably, and returns the number of rows.
int64_t WritePartitions(const Store& store, const State& state, const Shape& shape,
                        const std::set<std::string>& days, Storage& storage,
                        const std::string& folder);

}  // namespace zipchain
