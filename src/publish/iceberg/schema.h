// A folder's columns as an Iceberg schema, and how that follows the table.
//
// A field keeps its id through a rename and through each widening that Iceberg allows. No id is
// used twice.
#pragma once

#include "base/fields.h"
#include "publish/iceberg/snapshot_record.h"

namespace zipchain::iceberg {

inline constexpr const char* kFormatName = "iceberg";

// Gives the columns the types in which Iceberg can hold them.
void UseIcebergTypes(FolderShape& shape);

struct EvolvedSchema {
  Json fields = Json::array();
  int last_id = 0;
  std::vector<std::string> added;
  std::string rewrite_reason;  // why the files of `before` cannot stay, if they cannot
};

// `before` may be null. New ids follow `last_id`.
EvolvedSchema Evolve(const SnapshotRecord* before, const FolderShape& shape, int last_id);

std::shared_ptr<arrow::Field> FieldWithId(const std::string& name, const Type& type, int id,
                                          bool nullable = true);
// The shape's schema, with the id of every field at every depth.
Schema SchemaWithIds(const FolderShape& shape, const Json& fields);

}  // namespace zipchain::iceberg
