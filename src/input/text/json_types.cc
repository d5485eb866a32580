#include "input/text/json_types.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"

namespace zipchain {
namespace {

using Id = arrow::Type;
using Kind = JsonValue::Kind;

// Among guesses, this stands for a bigint that a double would round.
Type LongInteger() { return arrow::uint64(); }

Type GuessNumber(std::string_view text) {
  if (const auto number = ParseInteger(text)) {
    if (std::in_range<int8_t>(*number)) return arrow::int8();
    if (std::in_range<int16_t>(*number)) return arrow::int16();
    if (std::in_range<int32_t>(*number)) return arrow::int32();
    return text.size() <= std::numeric_limits<double>::digits10 ? arrow::int64() : LongInteger();
  }
  if (text.find_first_of(".eE") == std::string_view::npos) return arrow::utf8();
  std::string digits(text.substr(0, text.find_first_of("eE")));
  std::erase_if(digits, [](char c) { return c == '.' || c == '-'; });
  const size_t significant = digits.find_last_not_of('0') - digits.find_first_not_of('0') + 1;
  return significant <= std::numeric_limits<double>::max_digits10 ? arrow::float64()
                                                                  : arrow::utf8();
}

Type MergeStructs(const arrow::DataType& a, const arrow::DataType& b) {
  arrow::FieldVector fields = a.fields();
  for (const auto& field : b.fields()) {
    const int known = FindChild(a, field->name());
    if (known < 0) {
      fields.push_back(field);
    } else {
      fields[known] = fields[known]->WithType(MergeGuesses(fields[known]->type(), field->type()));
    }
  }
  return fields.size() > kMaxColumns ? arrow::utf8() : arrow::struct_(fields);
}

Type GuessStruct(const JsonValue& object) {
  if (object.items.size() > kMaxColumns) return arrow::utf8();
  arrow::FieldVector fields;
  std::vector<std::string> names;
  for (const JsonValue& item : object.items) {
    if (item.name.empty() || FindName(names, item.name)) return arrow::utf8();
    names.push_back(item.name);
    fields.push_back(arrow::field(item.name, GuessType(item)));
  }
  return arrow::struct_(fields);
}

template <typename Leaf>
Type MapTypes(const Type& type, const Leaf& leaf) {
  if (type->num_fields() == 0) return leaf(type);
  arrow::DataTypeVector children = ChildTypes(*type);
  for (Type& child : children) child = MapTypes(child, leaf);
  return WithChildren(type, children);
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

Type MergeGuesses(const Type& a, const Type& b) {
  if (b->id() == Id::NA || a->Equals(*b)) return a;
  if (a->id() == Id::NA) return b;
  if (a->id() == Id::STRUCT && b->id() == Id::STRUCT) return MergeStructs(*a, *b);
  if (a->id() == Id::LIST && b->id() == Id::LIST) {
    return arrow::list(MergeGuesses(a->field(0)->type(), b->field(0)->type()));
  }
  if (!arrow::is_numeric(a->id()) || !arrow::is_numeric(b->id())) return arrow::utf8();
  const bool is_long = a == LongInteger() || b == LongInteger();
  if (a->id() == Id::DOUBLE || b->id() == Id::DOUBLE)
    return is_long ? arrow::utf8() : arrow::float64();
  return is_long ? LongInteger() : Widen(a, b);
}

Type Settle(const Type& guess) {
  return MapTypes(guess,
                  [](const Type& leaf) { return leaf == LongInteger() ? arrow::int64() : leaf; });
}

Type WithRoomToGrow(const Type& type) {
  return MapTypes(
      type, [](const Type& leaf) { return arrow::is_integer(leaf->id()) ? arrow::int64() : leaf; });
}

}  // namespace zipchain
