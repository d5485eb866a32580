#include "input/text/json_types.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>

#include "base/limits.h"
#include "base/name_index.h"
#include "base/text.h"
#include "values/floats.h"
#include "values/widening.h"

namespace zipchain {
namespace {

using Id = arrow::Type;
using Kind = JsonValue::Kind;

Type GuessNumber(std::string_view text) {
  if (const auto number = ParseInteger(text)) {
    if (std::in_range<int8_t>(*number)) return arrow::int8();
    if (std::in_range<int16_t>(*number)) return arrow::int16();
    if (std::in_range<int32_t>(*number)) return arrow::int32();
    return text.size() <= std::numeric_limits<double>::digits10 ? arrow::int64()
                                                                : LongIntegerGuess();
  }
  if (text.find_first_of(".eE") == std::string_view::npos) return arrow::utf8();
  return PrintsBackAsDouble(text) ? arrow::float64() : arrow::utf8();
}

Type GuessStruct(const JsonValue& object) {
  if (object.items.size() > kMaxColumns) return arrow::utf8();
  arrow::FieldVector fields;
  NameIndex names;
  for (const JsonValue& item : object.items) {
    if (item.name.empty() || !names.Add(item.name)) return arrow::utf8();

    fields.push_back(arrow::field(item.name, GuessType(item)));
  }
  return arrow::struct_(fields);
}

}  // namespace

Type GuessType(const JsonValue& value) {
  switch (value.kind) {
    case Kind::kNull:
      return arrow::null();
    case Kind::kBoolean:
      return arrow::boolean();
    case Kind::kNumber:
      return GuessNumber(value.text);
    case Kind::kString:
      return arrow::utf8();
    case Kind::kObject:
      return GuessStruct(value);
    case Kind::kArray:
      break;
  }
  Type item_type = arrow::null();
  for (const JsonValue& item : value.items) item_type = MergeGuesses(item_type, GuessType(item));
  return arrow::list(item_type);
}

}  // namespace zipchain
