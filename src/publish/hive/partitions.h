// Writes a table's versions as the files of a published folder.
#pragma once

#include "publish/hive/folder.h"
#include "table/log/log.h"

namespace zipchain {

inline FileType FileTypeOf(const FolderShape& shape) {
  return kFileTypeWords.Parse(shape.format, "--format");
}

// The name of the one that holds a version with this end.
std::string PartitionOf(const TimeModel& time_model, const FolderShape& shape, Instant end);

// Of each partition that the table has, a digest of its versions. It follows from those in `since`
// and the changes after that, or else from a scan. Reads no values.
std::map<std::string, uint64_t> PartitionDigests(const TableHandle& table, const TableState& state,
                                                 const FolderShape& shape,
                                                 const FolderRecord* since);

// Stages these partitions in `folder`, and gives the number of rows by the name of each one's
// folder.
std::map<std::string, int64_t> WritePartitions(const TableHandle& table, const TableState& state,
                                               const FolderShape& shape,
                                               const std::set<std::string>& days,
                                               HiveFolder& folder);

}  // namespace zipchain
