// The types that a table stores, and their Hive names.
#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <string_view>

namespace zipchain {

using Type = std::shared_ptr<arrow::DataType>;

inline constexpr int kMostDigits = 38;  // of a decimal

// These three throw a wrong call. `list` is like "a:int,b:map<string,int>".
Type ParseType(std::string_view name);
arrow::FieldVector ParseTypedColumns(std::string_view list);
std::string TypeName(const arrow::DataType& type);

// The type in which values of any Arrow type are kept. Refuses what has none.
Type StoredType(const Type& type);

Type TimestampType();
// A timestamp with a zone.
Type InstantType();
bool IsZoned(const arrow::DataType& type);
bool IsUuid(const arrow::DataType& type);
// The child of a struct, whatever the case of its name, or -1. `likely` is tried first.
int FindChild(const arrow::DataType& type, std::string_view name, int likely = 0);
// The same list, map or struct around other children.
Type WithChildren(const Type& type, const arrow::DataTypeVector& children);
// For a map: its key and its value.
arrow::DataTypeVector ChildTypes(const arrow::DataType& type);

}  // namespace zipchain
