#include "input/text/json_types.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <array>

#include "base/limits.h"
#include "base/name_index.h"
#include "base/text.h"
#include "values/floats.h"
#include "values/widening.h"

namespace zipchain {
namespace {

using Id = arrow::Type;
using Kind = JsonValue::Kind;

enum GuessedClass : uint8_t {
  kNested,
  kNull,
  kBoolean,
  kText,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kLong,
  kDouble
};

GuessedClass ClassOfNumber(std::string_view text) {
  if (const auto number = ParseInteger(text)) {
    if (std::in_range<int8_t>(*number)) return kInt8;
    if (std::in_range<int16_t>(*number)) return kInt16;
    if (std::in_range<int32_t>(*number)) return kInt32;
    return text.size() <= std::numeric_limits<double>::digits10 ? kInt64 : kLong;
  }
  const bool is_whole =
      std::ranges::none_of(text, [](char c) { return c == '.' || c == 'e' || c == 'E'; });
  return !is_whole && PrintsBackAsDouble(text) ? kDouble : kText;
}

Type GuessStruct(const JsonValue& object) {
  if (object.items.size() > kMaxColumns) return arrow::utf8();
  arrow::FieldVector fields;
  NameIndex names;
  for (const JsonValue& item : object.items) {
    if (item.name.empty() || !names.Add(item.name)) return arrow::utf8();

    fields.push_back(arrow::field(std::string(item.name), GuessType(item)));
  }
  return arrow::struct_(fields);
}

}  // namespace

int GuessClass(const JsonValue& value) {
  switch (value.kind) {
    case Kind::kNull:
      return kNull;
    case Kind::kBoolean:
      return kBoolean;
    case Kind::kNumber:
      return ClassOfNumber(value.text);
    case Kind::kString:
      return kText;
    default:
      return kNested;
  }
}

Type GuessType(const JsonValue& value) {
  static const std::array<Type, 10> types = {
      nullptr,        arrow::null(),  arrow::boolean(), arrow::utf8(),      arrow::int8(),
      arrow::int16(), arrow::int32(), arrow::int64(),   LongIntegerGuess(), arrow::float64()};
  if (!value.is_nested()) return types[GuessClass(value)];
  if (value.kind == Kind::kObject) return GuessStruct(value);
  Type item_type = arrow::null();
  for (const JsonValue& item : value.items) item_type = MergeGuesses(item_type, GuessType(item));
  return arrow::list(item_type);
}

}  // namespace zipchain
