// Writes rows or a text to the file that a user names, or to standard output.
#pragma once

#include "output/row_stream.h"
#include "zipchain/output.h"

namespace zipchain {

int64_t WriteStream(const Context& context, const RowStream& stream, const Output& output);

// The file appears whole or not at all.
void WriteText(const std::string& path, std::string_view text);

// The words that Output::format takes.
std::vector<std::string> OutputFormatNames();

}  // namespace zipchain
