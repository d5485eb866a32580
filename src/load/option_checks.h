// Refuses the options of a load that cannot go together, before any input is read.
#pragma once

#include "input/source.h"
#include "table/definition.h"

namespace zipchain {

// Throws a wrong call if the options contradict each other.
void CheckLoadOptions(const LoadOptions& options, const SourceTraits& source);

// Throws a wrong call if --part or --batch cannot name loads of this table.
void CheckLoadNames(const TableDefinition& definition, bool by_parts, const std::string& batch);

}  // namespace zipchain
