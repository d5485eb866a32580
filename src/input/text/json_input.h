// Files of one JSON value to a line. They are read once for their columns, and then for their rows.
#pragma once

#include <map>

#include "input/input_file.h"
#include "values/json.h"

namespace zipchain {

// What one line says.
struct JsonRows {
  std::vector<JsonValue> rows;        // objects
  std::map<std::string, Type> types;  // of the columns whose type the line declares
};

// Throws a BadValue. Is called from several threads.
using LineDecoder = std::function<JsonRows(JsonValue line)>;

// With no decoder each line is a row.
InputFile OpenJsonInput(const Context& context, const FileBytes& file, const Input& input,
                        const LineDecoder& decoder);

}  // namespace zipchain
