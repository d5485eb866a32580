// Learns the shape of a zipper table that something else wrote, from its folders and its files.
#pragma once

#include "publish/shape.h"

namespace zipchain {

// `entries` are the names in the folder at `location`. It has no columns if there are no rows.
FolderShape ShapeFound(const Context& context, const std::string& location,
                       const std::vector<std::string>& entries, const TableDefinition& definition,
                       const PublishOptions& options);

// Those of the partitions. Refuses one that is spelled otherwise than the shape has it.
std::vector<std::string> DaysAmong(const std::vector<std::string>& entries,
                                   const FolderShape& shape);

}  // namespace zipchain
