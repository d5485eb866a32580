#include "values/types.h"

#include <arrow/extension_type.h>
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

Type StoredAt(const Type& type, int depth);

Type StoredStruct(const arrow::DataType& type, int depth) {
  const bool is_union = arrow::is_union(type.id());
  arrow::FieldVector fields;
  NameIndex names;
  if (is_union) fields.push_back(arrow::field("tag", arrow::int8()));
  for (int i = 0; i < type.num_fields(); ++i) {
    const std::string name = is_union ? Cat("field", i) : type.field(i)->name();
    if (!names.Add(name)) Refuse("its field ", Quoted(name), " is repeated");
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
  if (arrow::is_string(id) || arrow::is_time(id) || id == Id::STRING_VIEW || id == Id::NA ||
      IsUuid(*type)) {
    return arrow::utf8();
  }
  if (arrow::is_binary(id) || id == Id::BINARY_VIEW || id == Id::FIXED_SIZE_BINARY) {
    return arrow::binary();
  }
  if (arrow::is_decimal(id)) {
    const auto& decimal = static_cast<const arrow::DecimalType&>(*type);
    const int whole = std::max(0, decimal.precision() - decimal.scale());
    // One that has too many digits keeps room for any 64-bit number before its point.
    const int room = decimal.precision() > kMostDigits ? std::min(whole, 20) : 0;
    const int scale = std::clamp(decimal.scale(), 0, kMostDigits - room);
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

}  // namespace

Type StoredType(const Type& type) { return StoredAt(type, 0); }

Type TimestampType() { return arrow::timestamp(arrow::TimeUnit::MICRO); }

Type InstantType() { return arrow::timestamp(arrow::TimeUnit::MICRO, "UTC"); }

bool IsZoned(const arrow::DataType& type) {
  return type.id() == Id::TIMESTAMP &&
         !static_cast<const arrow::TimestampType&>(type).timezone().empty();
}

bool IsUuid(const arrow::DataType& type) {
  return type.id() == Id::EXTENSION &&
         static_cast<const arrow::ExtensionType&>(type).extension_name() == "arrow.uuid";
}

int FindChild(const arrow::DataType& type, std::string_view name, int likely) {
  if (likely < type.num_fields() && SameName(type.field(likely)->name(), name)) return likely;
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
