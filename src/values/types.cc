#include "values/types.h"

#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/decimal.h>

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "base/limits.h"

namespace zipchain {
namespace {

using Id = arrow::Type;
constexpr int kMostDigits = 38;

Type StoredAt(const Type& type, int depth);

Type StoredStruct(const arrow::DataType& type, int depth) {
  const bool is_union = arrow::is_union(type.id());
  arrow::FieldVector fields;
  if (is_union) fields.push_back(arrow::field("tag", arrow::int8()));
  for (int i = 0; i < type.num_fields(); ++i) {
    const std::string name = is_union ? Cat("field", i) : type.field(i)->name();
    if (!is_union && FindChild(type, name) != i) Refuse("its field ", Quoted(name), " is repeated");
    fields.push_back(arrow::field(name, StoredAt(type.field(i)->type(), depth + 1)));
  }
  return fields.empty() ? arrow::utf8() : arrow::struct_(fields);
}

Type StoredAt(const Type& type, int depth) {
  if (depth > kMaxNesting) Refuse("it nests deeper than the limit of ", kMaxNesting, " levels");
  const Id::type id = type->id();
  const auto child = [&](size_t i) { return StoredAt(ChildTypes(*type)[i], depth + 1); };
  if (arrow::is_signed_integer(id) || id == Id::BOOL || id == Id::DOUBLE) return type;
  if (arrow::is_floating(id)) return arrow::float32();
  if (arrow::is_string(id) || arrow::is_time(id) || id == Id::STRING_VIEW || id == Id::NA) {
    return arrow::utf8();
  }
  if (arrow::is_binary(id) || id == Id::BINARY_VIEW || id == Id::FIXED_SIZE_BINARY) {
    return arrow::binary();
  }
  if (arrow::is_decimal(id)) {
    const auto& decimal = static_cast<const arrow::DecimalType&>(*type);
    const int scale = std::clamp(decimal.scale(), 0, kMostDigits);
    const int whole = std::max(0, decimal.precision() - decimal.scale());
    return arrow::decimal128(std::min(whole + scale, kMostDigits), scale);
  }
  switch (id) {
    case Id::UINT8:
      return arrow::int16();
    case Id::UINT16:
      return arrow::int32();
    case Id::UINT32:
      return arrow::int64();
    case Id::UINT64:
      return arrow::decimal128(20, 0);
    case Id::DATE32:
    case Id::DATE64:
      return arrow::date32();
    case Id::TIMESTAMP:
      return arrow::timestamp(arrow::TimeUnit::MICRO, IsZoned(*type) ? "UTC" : "");
    case Id::DICTIONARY:
      return StoredAt(static_cast<const arrow::DictionaryType&>(*type).value_type(), depth);
    case Id::EXTENSION:
      return StoredAt(static_cast<const arrow::ExtensionType&>(*type).storage_type(), depth);
    case Id::LIST:
    case Id::LARGE_LIST:
    case Id::FIXED_SIZE_LIST:
      return arrow::list(child(0));
    case Id::MAP:
      return arrow::map(child(0), child(1));
    case Id::STRUCT:
    case Id::SPARSE_UNION:
    case Id::DENSE_UNION:
      return StoredStruct(*type, depth);
    default:
      Refuse("its type ", type->ToString(), " is none of Hive's; cast it, or leave it out with ",
             "init --drop");
  }
}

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

Type WidenStruct(const arrow::DataType& a, const arrow::DataType& b) {
  arrow::FieldVector fields = a.fields();
  for (const auto& field : b.fields()) {
    const int known = FindChild(a, field->name());
    if (known < 0) {
      fields.push_back(field);
    } else if (const Type wider = Widen(fields[known]->type(), field->type())) {
      fields[known] = fields[known]->WithType(wider);
    } else {
      return nullptr;
    }
  }
  return arrow::struct_(fields);
}

bool FitsDouble(const arrow::DataType& type) {
  return arrow::is_floating(type.id()) || (arrow::is_integer(type.id()) && type.bit_width() <= 32);
}

}  // namespace

Type StoredType(const Type& type) { return StoredAt(type, 0); }

Type Widen(const Type& a, const Type& b) {
  if (a->Equals(*b)) return a;
  if (arrow::is_integer(a->id()) && arrow::is_integer(b->id())) {
    return a->bit_width() > b->bit_width() ? a : b;
  }
  if (const auto x = DigitsOf(*a), y = DigitsOf(*b); x && y) {
    const int scale = std::max(x->fraction, y->fraction);
    const int precision = std::max(x->whole, y->whole) + scale;
    return precision <= kMostDigits ? arrow::decimal128(precision, scale) : nullptr;
  }
  if (FitsDouble(*a) && FitsDouble(*b)) return arrow::float64();
  if (a->id() == Id::DATE32 && b->Equals(*TimestampType())) return b;
  if (b->id() == Id::DATE32 && a->Equals(*TimestampType())) return a;
  if (a->id() != b->id() || !arrow::is_nested(a->id())) return nullptr;
  if (a->id() == Id::STRUCT) return WidenStruct(*a, *b);
  arrow::DataTypeVector children = ChildTypes(*a);
  for (size_t i = 0; i < children.size(); ++i) {
    children[i] = Widen(children[i], ChildTypes(*b)[i]);
    if (!children[i]) return nullptr;
  }
  return WithChildren(a, children);
}

Type TimestampType() { return arrow::timestamp(arrow::TimeUnit::MICRO); }

bool IsZoned(const arrow::DataType& type) {
  return type.id() == Id::TIMESTAMP &&
         !static_cast<const arrow::TimestampType&>(type).timezone().empty();
}

int FindChild(const arrow::DataType& type, std::string_view name) {
  for (int i = 0; i < type.num_fields(); ++i) {
    if (SameName(type.field(i)->name(), name)) return i;
  }
  return -1;
}

Type WithChildren(const Type& type, const arrow::DataTypeVector& children) {
  if (type->id() == Id::LIST) return arrow::list(children[0]);
  if (type->id() == Id::MAP) return arrow::map(children[0], children[1]);
  arrow::FieldVector fields = type->fields();
  for (size_t i = 0; i < fields.size(); ++i) fields[i] = fields[i]->WithType(children[i]);
  return arrow::struct_(fields);
}

arrow::DataTypeVector ChildTypes(const arrow::DataType& type) {
  arrow::DataTypeVector children;
  for (const auto& field : (type.id() == Id::MAP ? *type.field(0)->type() : type).fields()) {
    children.push_back(field->type());
  }
  return children;
}

}  // namespace zipchain
