#include "bind/columns.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "hashing/hashing.h"
#include "input/source_types.h"
#include "table/rows/scan.h"
#include "values/convert.h"
#include "values/widening.h"

namespace zipchain {
namespace {

using Id = arrow::Type;

Type StoredTypeIn(const InputUnit& file, const std::string& name, const Type& type) {
  const auto stored = Guard([&] { return StoredType(type); });
  if (!stored.ok()) Refuse(file.name, ", column ", Quoted(name), ": ", stored.status().message());
  return *stored;
}

// What a feed's message or --source-types says of a column of text, or null.
Type SourceTypeIn(const InputUnit& file, const arrow::Field& field) {
  const auto found = file.source_types.find(Lower(field.name()));
  return found == file.source_types.end() ? nullptr : found->second;
}

// Whether any file has the column and passes the test.
template <typename Test>
bool AnyField(const std::vector<InputUnit>& files, const Column& column, const Test& test) {
  return std::ranges::any_of(files, [&](const InputUnit& file) {
    const arrow::Field* field = FieldIn(file, column);
    return field != nullptr && test(file, *field);
  });
}

bool TellsType(const InputUnit& file, const arrow::Field& field) {
  return field.type()->id() != Id::NA || SourceTypeIn(file, field);
}

bool StatesType(const InputUnit& file, const arrow::Field& field) {
  return TellsType(file, field) && (file.typing != Typing::kInferred || SourceTypeIn(file, field));
}

// What the files together claim for a column that the table does not have.
Type ClaimedType(const std::vector<InputUnit>& files, const Column& column) {
  Type exact;
  Type inferred = arrow::null();
  for (const InputUnit& file : files) {
    const arrow::Field* field = FieldIn(file, column);
    if (field == nullptr || !TellsType(file, *field)) continue;
    if (const Type stated = SourceTypeIn(file, *field); stated || file.typing == Typing::kExact) {
      const Type type = stated ? stated : StoredTypeIn(file, column.name, field->type());
      const Type wider = exact ? Widen(exact, type) : type;
      if (wider) exact = wider;
    } else {
      inferred = MergeGuesses(inferred, field->type());
      StoredTypeIn(file, column.name, inferred);
    }
  }
  return exact ? exact : StoredGuess(inferred);
}

// Gives the column the type that the files claim, and notes how sure that is.
void TakeType(const std::vector<InputUnit>& files, Column& column) {
  column.type = ClaimedType(files, column);
  column.guessed = !AnyField(files, column, StatesType);
  column.untyped = !AnyField(files, column, TellsType);
}

void Evolve(const InputUnit& file, const arrow::Field& field, bool may_change_kind,
            Column& column) {
  const Type stated = SourceTypeIn(file, field);
  if (stated && !arrow::is_integer(stated->id())) {
    column.type = GrowByGuess(column.type, stated);
  } else if (file.typing == Typing::kInferred) {
    column.type = (may_change_kind ? GuessAgain : GrowByGuess)(column.type, field.type());
  } else if (const Type wider =
                 Widen(column.type, stated && file.notation == Notation::kHive
                                        ? stated
                                        : StoredTypeIn(file, field.name(), field.type()))) {
    column.type = wider;
  }
}

std::string ListOf(const InputUnit& file) {
  return EscapeControls(Join(arrow::Schema(file.columns).field_names()).substr(0, 400));
}

// A writer that does not mark its text, as Impala by default, makes a column binary.
void RequireNoTextForBytes(const InputUnit& file, const arrow::Field& field, const Column& column) {
  if (file.typing != Typing::kExact || column.type->id() != Id::BINARY ||
      field.type()->id() == Id::NA || IsUuid(*field.type()) ||
      StoredTypeIn(file, field.name(), field.type())->id() != Id::STRING)
    return;
  Refuse(file.name, " has the column ", Quoted(field.name()),
         " as text, which may be the table's bytes themselves or their base64; ",
         "if the column is text, alter the table with --type ", EscapeControls(column.name),
         ":string, and for base64 with --type ", EscapeControls(column.name), ":binary");
}

// Otherwise a slip in init's flags would go unnoticed.
void CheckDeclared(const TableDefinition& definition, const InputUnit& file,
                   const ColumnAdmission& admission) {
  const auto require = [&](const std::string& name, std::string_view flag) {
    if (definition.Find(name) || FindName(definition.options.drop, name) ||
        FindName(admission.unstored, name))
      return;
    Refuse(file.name, " has no column ", Quoted(name), ", which the table's ", flag,
           " names; it has ", ListOf(file), ". If the column comes only later, add --evolve");
  };
  for (const std::string& name : definition.options.no_compare) require(name, "--no-compare");
  for (const std::string& name : definition.options.overwrite) require(name, "--overwrite");
  for (const auto& field : definition.declared) require(field->name(), "--types");
}

// A name that the table lacks may be of a column that comes later, or of one that is not stored. It
// is taken for a slip only if it is nearly that of a column which has been given no type.
void RequireNoSlip(const std::string& name, const std::map<std::string, SourceType>& types,
                   const TableDefinition& definition) {
  // Any two short names are near each other.
  constexpr size_t kShortest = 4;
  std::vector<std::string> untyped;
  for (const Column& column : definition.columns) {
    if (!types.contains(Lower(column.name))) untyped.push_back(Lower(column.name));
  }
  const std::string near = name.size() < kShortest ? "" : Suggestion(name, untyped);
  if (!near.empty())
    Refuse("--source-types names ", Quoted(name), ", which is no column", EscapeControls(near),
           " If those are two columns, give the types of both");
}

}  // namespace

Column ColumnNamed(const TableDefinition& definition, const std::string& name) {
  const auto found = definition.Find(name);
  return found ? definition.columns[*found] : Column{.name = name};
}

const Column* NullInKey(const std::vector<Column>& key, const std::vector<Array>& parts,
                        int64_t row) {
  for (size_t i = 0; i < key.size(); ++i) {
    if (!key[i].nullable && parts[i]->IsNull(row)) return &key[i];
  }
  return nullptr;
}

void CheckSourceTypes(const TableDefinition& definition, const Input& input) {
  const std::map<std::string, SourceType> types = ParseSourceTypes(input.source_types);
  for (const auto& [name, type] : types) {
    const auto place = definition.Find(name);
    if (!place && !FindName(definition.options.drop, name)) RequireNoSlip(name, types, definition);
    if (!type.ignores_case || !place || !definition.IsKey(*place) ||
        definition.columns[*place].nocase)
      continue;
    Refuse("--source-types says that the key ", Quoted(name),
           " ignores case, but the table's does not, so one row could be current twice; ",
           "build the table with --key ", EscapeControls(name),
           ":nocase, or if its spelling never changes, give the type as text");
  }
}

void ReportColumns(const TableDefinition& before, const TableDefinition& after,
                   CommitResult& result) {
  if (before.columns.empty()) return;
  for (size_t i = 0; i < after.columns.size(); ++i) {
    const Column& column = after.columns[i];
    if (i >= before.columns.size()) {
      result.added_columns.push_back(column.name);
    } else if (!before.columns[i].untyped && !column.type->Equals(before.columns[i].type)) {
      result.widened_columns.push_back(column.name);
    }
  }
}

std::vector<std::string> OmittedColumns(const TableDefinition& definition,
                                        const std::vector<InputUnit>& files, Instant date) {
  std::vector<std::string> omitted;
  for (const Column& column : definition.columns) {
    const auto has_it = [&](const InputUnit& file) { return FieldIn(file, column) != nullptr; };
    if (!files.empty() && column.since <= date && std::ranges::none_of(files, has_it))
      omitted.push_back(column.name);
  }
  return omitted;
}

const arrow::Field* FieldIn(const InputUnit& file, const Column& column) {
  std::optional<size_t> place = file.indices.Find(column.name);
  for (const std::string& name : column.former_names) {
    const auto other = file.indices.Find(name);
    if (place && other) {
      Refuse(file.name, " has both ", Quoted(file.columns[*other]->name()), " and ",
             Quoted(file.columns[*place]->name()),
             ", which are names of one column since a rename; leave one out");
    }
    if (other) place = other;
  }
  return place ? file.columns[*place].get() : nullptr;
}

std::optional<std::string> NameIn(const InputUnit& file, const Column& column) {
  const arrow::Field* field = FieldIn(file, column);
  return field != nullptr ? std::optional(field->name()) : std::nullopt;
}

void RequireExactKey(const std::vector<InputUnit>& files, const Column& key) {
  if (!key.type || key.type->id() != Id::STRING) return;
  for (const InputUnit& file : files) {
    for (const auto& field : file.columns) {
      if (file.typing != Typing::kExact || !key.AnswersTo(field->name()) ||
          !arrow::is_floating(field->type()->id()))
        continue;
      Refuse(file.name, " has the key ", Quoted(field->name()),
             " as floating point, but the table has it as text, where 1.0 is not 1; cast it to "
             "text or to an integer");
    }
  }
}

void AdmitColumns(const std::vector<InputUnit>& files, const ColumnAdmission& admission,
                  TableState& state) {
  TableDefinition& definition = state.definition;
  const size_t old_columns = definition.columns.size();
  for (const std::string& key : definition.options.key)
    RequireExactKey(files, ColumnNamed(definition.OrDeclared(), key));
  for (const InputUnit& file : files) {
    for (const std::string& key : definition.options.key) {
      if (NameIn(file, ColumnNamed(definition, key))) continue;
      Refuse(file.name, " lacks the key column ", Quoted(key), "; it has ", ListOf(file),
             admission.named_by_position ? "" : ". To name its columns by position, use --columns");
    }
    // A JSON file may lack what its rows do not have, so no one file of a first load is the rule.
    const bool may_add =
        admission.evolve ||
        (old_columns == 0 && (&file == files.data() || file.typing == Typing::kInferred));
    for (const auto& field : file.columns) {
      const std::string& name = field->name();
      if (const auto known = definition.Find(name)) {
        Column& column = definition.columns[*known];
        if (column.untyped && TellsType(file, *field)) TakeType(files, column);
        const bool may_change_kind = !definition.IsKey(*known) && !definition.DeclaredType(name);
        if (admission.evolve && *known < old_columns) Evolve(file, *field, may_change_kind, column);
        if (!definition.DeclaredType(column.name)) RequireNoTextForBytes(file, *field, column);
        continue;
      }
      const bool is_used_up = FindName(admission.unstored, name) || FindName(file.used_up, name);
      if (FindName(definition.options.drop, name) ||
          (is_used_up && !FindName(definition.options.key, name)))
        continue;
      if (const auto why = definition.WhyReserved(name)) {
        Refuse(file.name, ": the column ", Quoted(name), " ", *why, "; rename it ",
               WhereToName(file),
               ", or init the table with "
               "other names or with --drop. To take over a zipper table, use import");
      }
      if (!may_add) {
        Refuse(file.name, " has the column ", Quoted(name),
               ", which the table lacks; add it with --evolve, ",
               "pass it over with alter --drop, or use rename if it is a new name for another");
      }
      if (definition.columns.size() == kMaxColumns)
        Refuse(file.name, " adds columns beyond the limit of ", kMaxColumns);
      const Type declared = definition.DeclaredType(name);
      definition.AddColumn(state.next_column++, name, declared,
                           old_columns == 0 ? kMinInstant : admission.date);
      if (!declared) TakeType(files, definition.columns.back());
    }
  }
  if (const std::string& part = definition.options.part_by;
      !part.empty() && !files.empty() && !definition.PartColumn())
    Refuse(files[0].name, " has no column ", Quoted(part),
           ", which the table's --part-by names; it has ", ListOf(files[0]));
  if (old_columns == 0 && !files.empty() && !admission.evolve)
    CheckDeclared(definition, files[0], admission);
}

void RequireSameValues(const TableHandle& table, const TableState& before,
                       const TableDefinition& after) {
  for (size_t i = 0; i < before.definition.columns.size(); ++i) {
    const Column& old = before.definition.columns[i];
    const Type& type = after.columns[i].type;
    if (old.untyped || Widen(old.type, type)) continue;
    ForEachBatch(table.context,
                 Scan(table, before, {.columns = {old}, .dormant = true}, "checking a wider type"),
                 [&](int /*worker*/, const Batch& rows) {
                   const auto widened = Guard([&] { return Convert(rows->column(0), type); });
                   if (widened.ok() && HashesOf(**widened, 0) == HashesOf(*rows->column(0), 0))
                     return;
                   Refuse("the column ", Quoted(old.name),
                          " gets a fraction, but holds whole numbers that a double would round; "
                          "build the table with a decimal in --types");
                 });
  }
}

void RequireColumn(const std::vector<InputUnit>& files, const Column& column,
                   std::string_view flag) {
  const auto has_it = [&](const InputUnit& file) { return NameIn(file, column).has_value(); };
  for (const InputUnit& file : files) {
    if (has_it(file) || (file.typing == Typing::kInferred && std::ranges::any_of(files, has_it)))
      continue;
    Refuse(file.name, " has no column ", Quoted(column.name), ", which ", flag, " names; it has ",
           ListOf(file));
  }
}

std::vector<Column> ColumnsOf(const std::vector<InputUnit>& files,
                              const std::function<Type(const Column&)>& keeps) {
  TableDefinition all;
  for (const InputUnit& file : files) {
    for (const auto& field : file.columns) {
      if (all.Find(field->name())) continue;
      const Column column{.name = field->name()};
      const Type kept = keeps ? keeps(column) : nullptr;
      all.AddColumn(0, column.name, kept ? kept : ClaimedType(files, column), kMinInstant);
    }
  }
  return all.columns;
}

Type TypeInInput(const std::vector<InputUnit>& files, const TableDefinition& definition,
                 const std::string& name, std::string_view flag) {
  const Column column = ColumnNamed(definition, name);
  RequireColumn(files, column, flag);
  if (column.type) return column.type;
  const Type declared = definition.DeclaredType(name);
  return declared ? declared : ClaimedType(files, column);
}

std::vector<Array> ValuesIn(const InputBatch& batch, const std::vector<Column>& columns,
                            const Zone& zone) {
  std::vector<Array> values;
  for (const Column& column : columns) {
    const auto name = NameIn(*batch.file, column);
    values.push_back(name ? batch.Convert(batch.Column(*name), *name, column.type, zone)
                          : Nulls(column.type, batch.rows->num_rows()));
  }
  return values;
}

}  // namespace zipchain
