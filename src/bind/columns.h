// Which columns a table has after a load.
#pragma once

#include "input/opened_input.h"
#include "table/log/log.h"

namespace zipchain {

// Refuses a name in --source-types that seems misspelt, and a key whose letter case counts in the
// table and not in the source.
void CheckSourceTypes(const TableDefinition& definition, const Input& input);

// Names the columns that a load has added and widened. A table's first load adds none.
void ReportColumns(const TableDefinition& before, const TableDefinition& after,
                   CommitResult& result);

// The columns that the table had by `date`, and that none of the files has.
std::vector<std::string> OmittedColumns(const TableDefinition& definition,
                                        const std::vector<InputUnit>& files, Instant date);

struct ColumnAdmission {
  Instant date = kMinInstant;
  bool evolve = false;
  std::vector<std::string> unstored;  // beside the table's --drop, unless the table has them
  bool named_by_position = false;
};

// Adds and widens the columns of the state as the files ask, or refuses them. Missing columns other
// than the key's are left to whoever meets a row that needs them.
void AdmitColumns(const std::vector<InputUnit>& files, const ColumnAdmission& admission,
                  TableState& state);

// Refuses `after` if a value that is stored under `before` would be another in its column's new
// type. Only a bigint that becomes a double can be, and only then are rows read.
void RequireSameValues(const TableHandle& table, const TableState& before,
                       const TableDefinition& after);

// The file's field, and its name, for a column of the table, if it has it.
const arrow::Field* FieldIn(const InputUnit& file, const Column& column);
std::optional<std::string> NameIn(const InputUnit& file, const Column& column);

// Refuses a file that lacks the column, which `flag` names.
void RequireColumn(const std::vector<InputUnit>& files, const Column& column,
                   std::string_view flag);

// Every column of the files, in a type that holds the values of all. One for which `keeps` gives a
// type has that.
std::vector<Column> ColumnsOf(const std::vector<InputUnit>& files,
                              const std::function<Type(const Column&)>& keeps = {});

// The type of a column that may not be stored, such as that of --order-by. Refuses a file without
// it.
Type TypeInInput(const std::vector<InputUnit>& files, const TableDefinition& definition,
                 const std::string& name, std::string_view flag);

// A stand-in for a column that the table may lack, for NameIn.
Column ColumnNamed(const TableDefinition& definition, const std::string& name);

// The batch's values for each of the columns, NULL where its file lacks one.
std::vector<Array> ValuesIn(const InputBatch& batch, const std::vector<Column>& columns,
                            const Zone& zone);

// Gives the first column of the key that is NULL in that row and may not be, or null.
const Column* NullInKey(const std::vector<Column>& key, const std::vector<Array>& parts,
                        int64_t row);

// pandas makes integers floating point as soon as one is missing, and those would be other keys.
void RequireExactKey(const std::vector<InputUnit>& files, const Column& key);

}  // namespace zipchain
