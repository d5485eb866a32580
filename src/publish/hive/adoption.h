// Learns the shape of a zipper table that something else wrote, from its folders and its files.
#pragma once

#include "publish/hive/folder.h"

namespace zipchain {

// It has no columns if there are no rows. If zipchain wrote the files and their record is lost, the
// columns that they show are all that may be published.
FolderShape ShapeFound(const Context& context, HiveFolder& folder,
                       const TableDefinition& definition, const PublishOptions& options);

// Those of the partitions. Refuses one that is spelled otherwise than the shape has it.
std::vector<std::string> DaysAmong(const std::vector<std::string>& entries,
                                   const FolderShape& shape);

}  // namespace zipchain
