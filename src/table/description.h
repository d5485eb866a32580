// A table's definition as users are told it, and beside what they say of it.
#pragma once

#include "table/log/state.h"
#include "zipchain/results.h"

namespace zipchain {

Description Describe(const TableState& state);

// Each flag in which the options are not the table's. Types and comments count only where they are
// given, and a column that alter has removed does not count.
std::vector<std::string> Disagreements(const TableDefinition& table, const TableOptions& options);

}  // namespace zipchain
