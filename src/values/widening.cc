#include "values/widening.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/decimal.h>

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "base/limits.h"
#include "base/name_index.h"

namespace zipchain {
namespace {

using Id = arrow::Type;

struct Digits {
  int whole;
  int fraction;
};

std::optional<Digits> DigitsOf(const arrow::DataType& type) {
  if (type.id() == Id::DECIMAL128) {
    const auto& decimal = static_cast<const arrow::DecimalType&>(type);
    return Digits{decimal.precision() - decimal.scale(), decimal.scale()};
  }
  if (!arrow::is_integer(type.id())) return std::nullopt;
  return Digits{Unwrap(arrow::MaxDecimalDigitsForInteger(type.id())), 0};
}

bool FitsDouble(const arrow::DataType& type) {
  return arrow::is_floating(type.id()) || (arrow::is_integer(type.id()) && type.bit_width() <= 32);
}

struct MergeRule {
  Type (*plain)(const Type& a, const Type& b);  // null if there is none
  Type (*new_field)(const Type& type) = [](const Type& type) { return type; };
};

Type Merge(const Type& a, const Type& b, const MergeRule& rule) {
  if (a->Equals(*b)) return a;
  if (a->id() != b->id() || !arrow::is_nested(a->id())) return rule.plain(a, b);
  if (a->id() != Id::STRUCT) {
    arrow::DataTypeVector children = ChildTypes(*a);
    for (size_t i = 0; i < children.size(); ++i) {
      children[i] = Merge(children[i], ChildTypes(*b)[i], rule);
      if (!children[i]) return nullptr;
    }
    return WithChildren(a, children);
  }
  arrow::FieldVector fields = a->fields();
  const NameIndex known(arrow::Schema(fields).field_names());
  for (const auto& field : b->fields()) {
    const auto place = known.Find(field->name());
    const Type type =
        place ? Merge(fields[*place]->type(), field->type(), rule) : rule.new_field(field->type());
    if (!type) return nullptr;
    (place ? fields[*place] : fields.emplace_back()) =
        (place ? a->fields()[*place] : field)->WithType(type);
  }
  return fields.size() > kMaxColumns ? rule.plain(a, b) : arrow::struct_(fields);
}

Type WidenPlain(const Type& a, const Type& b) {
  if (arrow::is_integer(a->id()) && arrow::is_integer(b->id()))
    return a->bit_width() > b->bit_width() ? a : b;
  if (const auto x = DigitsOf(*a), y = DigitsOf(*b); x && y) {
    const int scale = std::max(x->fraction, y->fraction);
    const int precision = std::max(x->whole, y->whole) + scale;
    return precision <= kMostDigits ? arrow::decimal128(precision, scale) : nullptr;
  }
  if (FitsDouble(*a) && FitsDouble(*b)) return arrow::float64();
  if (a->id() == Id::DATE32 && b->Equals(*TimestampType())) return b;
  if (b->id() == Id::DATE32 && a->Equals(*TimestampType())) return a;
  return nullptr;
}

Type MergePlainGuesses(const Type& a, const Type& b) {
  if (a->id() == Id::NA || b->id() == Id::NA) return a->id() == Id::NA ? b : a;
  const bool is_long = a == LongIntegerGuess() || b == LongIntegerGuess();
  if (!arrow::is_numeric(a->id()) || !arrow::is_numeric(b->id())) return arrow::utf8();
  if (a->id() == Id::DOUBLE || b->id() == Id::DOUBLE)
    return is_long ? arrow::utf8() : arrow::float64();
  return is_long ? LongIntegerGuess() : WidenPlain(a, b);
}

Type GrowPlain(const Type& have, const Type& guess) {
  const bool stays = arrow::is_floating(have->id()) ||
                     (arrow::is_decimal(have->id()) && !arrow::is_decimal(guess->id()));
  const Type wider =
      stays ? nullptr : WidenPlain(have, guess == LongIntegerGuess() ? arrow::int64() : guess);
  return wider ? wider : have;
}

Type WithBigints(const Type& type) {
  if (type->num_fields() == 0) return arrow::is_integer(type->id()) ? arrow::int64() : type;
  arrow::DataTypeVector children = ChildTypes(*type);
  std::ranges::transform(children, children.begin(), WithBigints);
  return WithChildren(type, children);
}

}  // namespace

Type Widen(const Type& a, const Type& b) { return Merge(a, b, {WidenPlain}); }

Type MergeGuesses(const Type& a, const Type& b) { return Merge(a, b, {MergePlainGuesses}); }

Type LongIntegerGuess() { return arrow::uint64(); }

Type StoredGuess(const Type& guess) { return StoredType(WithBigints(guess)); }

Type GuessAgain(const Type& have, const Type& guess) {
  const auto plain = [](const Type& a, const Type& b) {
    return a->id() == Id::INT64 && b->id() == Id::DOUBLE ? b : GrowPlain(a, b);
  };
  return Merge(have, guess, {plain, StoredGuess});
}

Type GrowByGuess(const Type& have, const Type& guess) {
  return Merge(have, guess, {GrowPlain, StoredGuess});
}

}  // namespace zipchain
