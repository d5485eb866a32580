// How a file of delimited text is written, and where its rows begin: told from its first lines.
#pragma once

#include "input/input_unit.h"
#include "input/text/delimited_input.h"
#include "input/text/records.h"

namespace zipchain {

struct Header {
  TextDialect dialect;
  std::vector<std::string> names;  // empty where a column has none
  size_t bytes = 0;                // from the start of the file to the first row
};

// From --columns, or else from the first line that holds the key. Refuses a text with neither.
Header HeaderOf(const std::string& file, std::string_view head, const TextFormat& format,
                const Input& input, const TableHints& hints);

}  // namespace zipchain
