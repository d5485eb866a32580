// What alter does to a table's definition. No I/O.
#pragma once

#include "table/definition.h"
#include "table/log/state.h"

namespace zipchain {

// Throws a wrong call. Its list of parts is empty if they must be numbered anew.
TableDefinition Altered(const TableDefinition& before, const AlterOptions& options,
                        const std::vector<Load>& loads);

// Such as "remove a; type b:string". The log keeps it.
std::string DescribeAlteration(const AlterOptions& options);

}  // namespace zipchain
