// The rows of a database's table or query. They come as the text of a dump, and go to the reader of
// dumps, so that a direct read and a dump give the same value.
#pragma once

#include "input/servers/database.h"
#include "input/source.h"

namespace zipchain {

std::unique_ptr<Source> OpenDatabaseSource(const Context& context, const Input& input);

// Gives what --source-table or --query names.
ServerTable DescribeInput(Database& database, const Input& input);

// Begins to read the rows for which `condition` holds, or all. The connection serves nothing else
// until they have been read. Unless they are read only `once`, they are kept for another reading.
InputUnit OpenRowsOf(const Context& context, const std::shared_ptr<Database>& database,
                     const ServerTable& table, const std::string& condition, const Input& input,
                     const TableHints& hints, bool once);

}  // namespace zipchain
