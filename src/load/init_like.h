// A new table that takes its columns, key, comments and zone from a table of a database.
#pragma once

#include "table/log/log.h"

namespace zipchain {

// Gives the options, with what they leave out taken from the source table that --like names.
TableOptions CompletedOptions(const Context& context, TableOptions options);

// Creates the table with the completed options. One that exists is compared only with the given
// ones, and no server is asked.
CommitResult InitTable(const TableHandle& table, TableOptions options);

}  // namespace zipchain
