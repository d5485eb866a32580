// Learns the shape of a zipper table that something else wrote, from its folders and its files, or
// from its metastore.
#pragma once

#include "publish/hive/folder.h"
#include "publish/hive/registration.h"

namespace zipchain {

// It has no columns if there are no rows. If zipchain wrote the files and their record is lost, the
// columns that they show are all that may be published.
FolderShape ShapeFound(const Context& context, HiveFolder& folder,
                       const TableDefinition& definition, const PublishOptions& options);

// The same for a table that the metastore has. Only its files tell who wrote them.
FolderShape ShapeRegistered(const Context& context, HiveFolder& folder,
                            const Registration& registration, const TableDefinition& definition,
                            const PublishOptions& options);

// Those of the partitions. Refuses one that is spelled otherwise than the shape has it.
std::vector<std::string> DaysAmong(const std::vector<std::string>& entries,
                                   const FolderShape& shape);

}  // namespace zipchain
