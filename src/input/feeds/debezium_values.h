// Debezium sends decimals as base64, and dates and times as counts since 1970.
#pragma once

#include <map>

#include "input/input_file.h"
#include "values/json.h"

namespace zipchain {

// `schema` is that of a whole message, or null.
std::map<std::string, Type> DeclaredTypes(const JsonValue& schema);

// Spells such values out, by the message's schema or else by the table's types.
void DecodeDebeziumRow(JsonValue& row, const JsonValue& schema, const TableHints& hints);

}  // namespace zipchain
