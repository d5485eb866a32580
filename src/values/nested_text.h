// Nested values as Hive and PostgreSQL write them, read into the trees that JSON gives.
// Both functions throw a BadValue.
#pragma once

#include "values/json.h"
#include "values/types.h"

namespace zipchain {

// Between \002, \003 and so on. The columns are at depth 0.
JsonValue SplitHive(std::string_view text, const arrow::DataType& type, int depth,
                    JsonDocument& document);

// Such as {a,"b c",NULL} or {{1,2},{3,4}}.
JsonValue SplitPostgresArray(std::string_view text, JsonDocument& document);
// The other way. Items are taken as their text.
std::string PostgresArrayText(const JsonValue& array);

}  // namespace zipchain
