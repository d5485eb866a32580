#include "publish/iceberg/schema.h"

#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include "base/error.h"

namespace zipchain::iceberg {
namespace {

using Id = arrow::Type;

Type IcebergType(const Type& type) {
  if (type->id() == Id::INT8 || type->id() == Id::INT16) return arrow::int32();
  // Version 2 has no nanoseconds, so a value that has some is refused as it is written.
  if (type->id() == Id::TIMESTAMP) return StoredType(type);
  if (type->num_fields() == 0) return type;
  arrow::DataTypeVector children = ChildTypes(*type);
  std::ranges::transform(children, children.begin(), IcebergType);
  return WithChildren(type, children);
}

std::string PrimitiveName(const arrow::DataType& type) {
  if (type.id() == Id::INT64) return "long";
  return IsZoned(type) ? "timestamptz" : TypeName(type);
}

// Whether readers take files of the first type as the second.
bool IsPromotion(const std::string& from, const arrow::DataType& to) {
  if (to.id() == Id::DECIMAL128 && from.starts_with("decimal")) {
    const Type old = ParseType(from);
    const auto& narrow = static_cast<const arrow::DecimalType&>(*old);
    const auto& wide = static_cast<const arrow::DecimalType&>(to);
    return narrow.scale() == wide.scale() && narrow.precision() <= wide.precision();
  }
  return from == PrimitiveName(to) || (from == "int" && to.id() == Id::INT64) ||
         (from == "float" && to.id() == Id::DOUBLE);
}

// Whether a column can go from one type to the other and keep its id.
bool Follows(const Json& from, const arrow::DataType& to) {
  if (from.is_string()) return to.num_fields() == 0 && IsPromotion(from, to);
  const arrow::DataTypeVector children = ChildTypes(to);
  if (from.at("type") == "list")
    return to.id() == Id::LIST && Follows(from.at("element"), *children[0]);
  if (from.at("type") == "map") {
    const Json& key = from.at("key");
    // A struct that is a key cannot gain a field.
    return to.id() == Id::MAP && Follows(key, *children[0]) &&
           Follows(from.at("value"), *children[1]) &&
           (!key.contains("fields") || std::ssize(key["fields"]) == children[0]->num_fields());
  }
  const Json& fields = from.at("fields");
  if (to.id() != Id::STRUCT || fields.size() > children.size()) return false;
  for (int i = 0; i < std::ssize(fields); ++i) {
    if (fields[i].at("name") != to.field(i)->name() || !Follows(fields[i].at("type"), *children[i]))
      return false;
  }
  return true;
}

// Gives ids in the order of Iceberg's own library, so that a catalog that numbers a new table's
// fields itself arrives at the same.
class Numberer {
 public:
  explicit Numberer(int last_id) : last_id_(last_id) {}

  int last_id() const { return last_id_; }

  // `before` has, at the place of each field, the one that it follows or null.
  Json Fields(const arrow::FieldVector& fields, Json before) {
    Json numbered = Json::array();
    for (size_t i = 0; i < fields.size(); ++i)
      numbered.push_back(
          {{"id", IdOr(before[i]["id"])}, {"name", fields[i]->name()}, {"required", false}});
    for (size_t i = 0; i < fields.size(); ++i)
      numbered[i]["type"] = Described(*fields[i]->type(), before[i]["type"]);
    return numbered;
  }

 private:
  int IdOr(const Json& id) { return id.is_null() ? ++last_id_ : id.get<int>(); }

  Json Described(const arrow::DataType& type, Json before) {
    if (type.num_fields() == 0) return PrimitiveName(type);
    if (type.id() == Id::STRUCT)
      return {{"type", "struct"}, {"fields", Fields(type.fields(), before["fields"])}};
    const bool is_list = type.id() == Id::LIST;
    const auto parts =
        is_list ? std::vector<std::string>{"element"} : std::vector<std::string>{"key", "value"};
    Json described = {{"type", is_list ? "list" : "map"}, {parts.back() + "-required", false}};
    for (const std::string& part : parts) described[part + "-id"] = IdOr(before[part + "-id"]);
    for (size_t i = 0; i < parts.size(); ++i)
      described[parts[i]] = Described(*ChildTypes(type)[i], before[parts[i]]);
    return described;
  }

  int last_id_;
};

Type TypeWithIds(const Type& type, const Json& described);

arrow::FieldVector FieldsWithIds(arrow::FieldVector fields, const Json& described) {
  for (size_t i = 0; i < fields.size(); ++i) {
    fields[i] =
        FieldWithId(fields[i]->name(), TypeWithIds(fields[i]->type(), described[i].at("type")),
                    described[i].at("id"));
  }
  return fields;
}

Type TypeWithIds(const Type& type, const Json& described) {
  const auto part = [&](size_t child, const std::string& name) {
    return FieldWithId(name, TypeWithIds(ChildTypes(*type)[child], described.at(name)),
                       described.at(name + "-id"), name != "key");
  };
  if (type->id() == Id::LIST) return arrow::list(part(0, "element"));
  if (type->id() == Id::MAP)
    return std::make_shared<arrow::MapType>(part(0, "key"), part(1, "value"));
  return type->id() == Id::STRUCT
             ? arrow::struct_(FieldsWithIds(type->fields(), described.at("fields")))
             : type;
}

// The start, the end and the version have no id in the table, and are never renamed.
std::string KeyOf(const PublishedColumn& column) {
  return column.id != 0 ? Cat(column.id) : "=" + column.name;
}

}  // namespace

void UseIcebergTypes(FolderShape& shape) {
  for (PublishedColumn& column : shape.columns)
    column.type = TypeName(*IcebergType(ParseType(column.type)));
}

EvolvedSchema Evolve(const SnapshotRecord* before, const FolderShape& shape, int last_id) {
  std::map<std::string, Json> old_fields;
  for (size_t i = 0; const Json& field : before != nullptr ? Json::parse(before->schema) : Json())
    old_fields[KeyOf(before->shape.columns.at(i++))] = field;

  EvolvedSchema evolved;
  const arrow::FieldVector fields = shape.schema()->fields();
  Json followed;
  for (size_t i = 0; i < fields.size(); ++i) {
    const auto old = old_fields.extract(KeyOf(shape.columns[i]));
    if (!old) {
      if (before != nullptr) evolved.added.push_back(fields[i]->name());
    } else if (Follows(old.mapped().at("type"), *fields[i]->type())) {
      followed[i] = old.mapped();
    } else {
      evolved.rewrite_reason = Cat("Iceberg cannot widen the column ", Quoted(fields[i]->name()),
                                   " to ", shape.columns[i].type);
    }
  }
  // The old files lack the values of a column that was left out then.
  if (before != nullptr && before->shape.asked != shape.asked && !evolved.added.empty())
    evolved.rewrite_reason = "--columns names other columns than before";

  Numberer numberer(last_id);
  evolved.fields = numberer.Fields(fields, followed);
  for (size_t i = 0; i < fields.size(); ++i) {
    if (!shape.columns[i].comment.empty()) evolved.fields[i]["doc"] = shape.columns[i].comment;
  }
  evolved.last_id = numberer.last_id();
  return evolved;
}

std::shared_ptr<arrow::Field> FieldWithId(const std::string& name, const Type& type, int id,
                                          bool nullable) {
  return arrow::field(name, type, nullable,
                      arrow::key_value_metadata({"PARQUET:field_id"}, {Cat(id)}));
}

Schema SchemaWithIds(const FolderShape& shape, const Json& fields) {
  return arrow::schema(FieldsWithIds(shape.schema()->fields(), fields));
}

}  // namespace zipchain::iceberg
