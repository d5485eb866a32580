#include "table/definition.h"

#include <arrow/array.h>

#include <algorithm>
#include <numeric>

#include "base/check.h"
#include "base/error.h"
#include "hashing/hashing.h"
#include "table/style.h"
#include "values/case_folding.h"
#include "values/render.h"
#include "values/time_options.h"
#include "values/widening.h"

namespace zipchain {
namespace {

void CheckNames(std::vector<std::string>& names, std::string_view flag) {
  for (size_t i = 0; i < names.size(); ++i) {
    names[i] = std::string(Trim(names[i]));
    if (names[i].empty()) WrongCall(flag, " has an empty column name");
    if (FindName(names, names[i]) != i) WrongCall(flag, " names ", Quoted(names[i]), " twice");
  }
}

// Of the columns that pass the test; none if there are none.
std::vector<uint64_t> SumOfHashes(const TableDefinition& definition,
                                  const std::vector<Array>& values, const auto& counts) {
  std::vector<uint64_t> sums;
  for (size_t i = 0; i < definition.columns.size(); ++i) {
    if (!counts(i)) continue;
    if (sums.empty()) sums.resize(values[definition.KeyColumns().at(0)]->length());
    if (values[i])
      AddHashes(*values[i], ColumnSeed(definition.seed, definition.columns[i].id), sums);
  }
  return sums;
}

void CheckRoles(TableSettings& options) {
  CheckNames(options.overwrite, "--overwrite");
  for (const std::string& name : options.overwrite) {
    if (FindName(options.key, name) || FindName(options.no_compare, name) ||
        FindName(options.drop, name))
      WrongCall("the column ", Quoted(name),
                " of --overwrite cannot be in --key, --no-compare or --drop");
  }
  const std::string& part = options.part_by;
  if (FindName(options.no_compare, part) || FindName(options.overwrite, part) ||
      FindName(options.drop, part))
    WrongCall("the column ", Quoted(part), " of --part-by must be a key column or a compared one");
}

void NoteKeyOptions(const TableSettings& options, Column& column) {
  const auto is_it = [&](const std::string& name) { return column.AnswersTo(name); };
  column.nocase = std::ranges::any_of(options.nocase, is_it);
  column.nullable = std::ranges::any_of(options.nullable, is_it);
}

}  // namespace

KeyPart KeyPart::Parse(std::string_view item) {
  KeyPart part;
  for (size_t colon = item.rfind(':'); colon != std::string_view::npos; colon = item.rfind(':')) {
    const std::string_view word = Trim(item.substr(colon + 1));
    if (!SameName(word, "nocase") && !SameName(word, "nullable")) break;
    (SameName(word, "nocase") ? part.nocase : part.nullable) = true;
    item = item.substr(0, colon);
  }
  part.name = Trim(item);
  return part;
}

std::string KeyPart::Spelled() const {
  return Cat(name, nocase ? ":nocase" : "", nullable ? ":nullable" : "");
}

std::vector<Array> FoldedKey(const std::vector<Column>& key, std::vector<Array> parts) {
  for (size_t i = 0; i < key.size(); ++i) {
    if (key[i].nocase) parts[i] = FoldCase(parts[i]);
  }
  return parts;
}

std::vector<KeyHash> HashesOfKey(const std::vector<Column>& key, std::vector<Array> parts,
                                 uint64_t seed) {
  return HashKeys(FoldedKey(key, std::move(parts)), seed);
}

std::map<std::string, std::string> CommentsIn(const std::vector<std::string>& given) {
  std::vector<std::string> names;
  for (const std::string& comment : given) {
    if (comment.find('=') == std::string::npos)
      WrongCall("--comment is COLUMN=TEXT, not ", Quoted(comment),
                "; the table's own is --table-comment");
    names.push_back(comment.substr(0, comment.find('=')));
  }
  CheckNames(names, "--comment");
  std::map<std::string, std::string> comments;
  for (size_t i = 0; i < names.size(); ++i)
    comments[names[i]] = given[i].substr(given[i].find('=') + 1);
  return comments;
}

bool Column::AnswersTo(std::string_view other) const {
  return SameName(name, other) || FindName(former_names, other);
}

TableDefinition TableDefinition::From(const TableOptions& given, uint64_t seed) {
  const TableOptions options = WithStyle(given);
  TableDefinition definition{
      .options = {options.key, options.types, options.no_compare, options.drop, options.grain,
                  options.interval, options.open_end, options.start_column, options.end_column,
                  options.version_column, CommentsIn(options.comments), options.table_comment,
                  options.overwrite, std::string(Trim(options.part_by))},
      .seed = seed};
  TableSettings& own = definition.options;
  for (std::string& item : own.key) {
    const KeyPart part = KeyPart::Parse(item);
    item = part.name;
    if (part.nocase) own.nocase.push_back(item);
    if (part.nullable) own.nullable.push_back(item);
  }
  own.time_zone = options.time_zone;
  own.style = options.style;
  const Zone checked(own.time_zone);
  definition.Normalize();
  return definition;
}

void TableDefinition::Normalize() {
  time_model = ParseTimeModel(options.grain, options.interval, options.open_end);
  const bool daily = time_model.grain == Grain::kDay;
  options.grain = kGrainWords[time_model.grain];
  options.interval =
      kIntervalWords[time_model.closed ? IntervalStyle::kClosed : IntervalStyle::kHalfOpen];
  options.open_end =
      time_model.open_end ? (daily ? FormatDate : FormatTime)(*time_model.open_end) : "null";
  if (time_model.grain == Grain::kInstant) time_model.zone = Zone(options.time_zone).OrUtc();
  if (options.start_column.empty()) options.start_column = daily ? "start_date" : "start_time";
  if (options.end_column.empty()) options.end_column = daily ? "end_date" : "end_time";

  if (options.key.empty()) WrongCall("--key must name at least one column");
  CheckNames(options.key, "--key");
  CheckNames(options.no_compare, "--no-compare");
  CheckNames(options.drop, "--drop");
  CheckRoles(options);
  std::vector<std::string> added = {options.start_column, options.end_column};
  if (!options.version_column.empty()) added.push_back(options.version_column);
  CheckNames(added, "--start-column, --end-column or --version-column");
  declared = ParseTypedColumns(options.types);
  declared_indices = NameIndex(arrow::Schema(declared).field_names());
  for (const std::string& key : options.key) {
    if (FindName(options.no_compare, key) || FindName(options.drop, key)) {
      WrongCall("the key column ", Quoted(key), " cannot be in --no-compare or --drop");
    }
    if (const auto why = WhyReserved(key)) WrongCall("the key ", Quoted(key), " ", *why);
  }
  indices = NameIndex(Names());
  for (size_t i = 0; i < columns.size(); ++i) {
    for (const std::string& name : columns[i].former_names) indices.Add(name, i);
    NoteKeyOptions(options, columns[i]);
  }
}

std::optional<size_t> TableDefinition::Find(std::string_view name) const {
  return indices.Find(name);
}

size_t TableDefinition::Require(std::string_view name, std::string_view flag) const {
  const auto found = Find(Trim(name));
  if (!found) {
    WrongCall(flag, ": the table has no column ", Quoted(name), "; it has ",
              columns.empty() ? "none yet" : EscapeControls(Join(Names())));
  }
  return *found;
}

std::string TableDefinition::CommentOn(std::string_view name) const {
  const std::optional<size_t> column = Find(name);
  for (const auto& [named, comment] : options.comments) {
    if (column ? columns[*column].AnswersTo(named) : SameName(named, name)) return comment;
  }
  return "";
}

std::vector<size_t> TableDefinition::KeyColumns() const {
  std::vector<size_t> keys;
  for (const std::string& name : options.key) keys.push_back(Require(name, "--key"));
  return keys;
}

std::vector<Column> TableDefinition::Key() const {
  std::vector<Column> key;
  for (const size_t place : KeyColumns()) key.push_back(columns[place]);
  return key;
}

std::vector<size_t> TableDefinition::AllColumns() const {
  std::vector<size_t> all(columns.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::vector<std::string> TableDefinition::Names() const {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Column::name);
  return names;
}

bool TableDefinition::IsKey(size_t column) const {
  return std::ranges::any_of(options.key,
                             [&](const auto& key) { return columns[column].AnswersTo(key); });
}

std::optional<size_t> TableDefinition::PartColumn() const {
  return options.part_by.empty() ? std::nullopt : Find(options.part_by);
}

PartId TableDefinition::PartNamed(std::string_view name) const {
  const auto found = std::ranges::find(parts, name);
  return found == parts.end() ? kNoPart : static_cast<PartId>(found - parts.begin() + 1);
}

PartId TableDefinition::AddPart(const std::string& name) {
  if (const PartId known = PartNamed(name); known != kNoPart) return known;
  if (parts.size() == kMostParts) {
    Refuse("the column ", Quoted(options.part_by), " has more than the ", Grouped(kMostParts),
           " values that parts can have; --part-by is for a shard or a region, so name another "
           "with alter");
  }
  parts.push_back(name);
  return static_cast<PartId>(parts.size());
}

std::optional<std::string> TableDefinition::WhyReserved(std::string_view name) const {
  if (Lower(name).starts_with(kReservedPrefix)) {
    return Cat("starts with ", kReservedPrefix, ", which zipchain keeps for itself");
  }
  if (SameName(name, options.start_column)) return "has the name of the table's --start-column";
  if (SameName(name, options.end_column)) return "has the name of the table's --end-column";
  if (SameName(name, options.version_column)) return "has the name of the table's --version-column";
  return std::nullopt;
}

Type TableDefinition::DeclaredType(std::string_view name) const {
  const auto place = declared_indices.Find(name);
  return place ? declared[*place]->type() : nullptr;
}

void TableDefinition::AddColumn(int id, const std::string& name, const Type& type, Instant since) {
  Invariant(indices.Add(name, columns.size()), "no name belongs to two columns");
  Column& column =
      columns.emplace_back(Column{.id = id, .name = name, .type = type, .since = since});
  column.overwritten = FindName(options.overwrite, name).has_value();
  NoteKeyOptions(options, column);
  // Another spelling of a key is the same key, and so starts a version.
  column.compared = column.nocase || (!column.overwritten && !FindName(options.no_compare, name) &&
                                      !IsKey(columns.size() - 1));
}

void TableDefinition::Rename(const std::string& from, const std::string& to) {
  const size_t index = Require(from, "rename");
  if (to.empty() || Trim(to) != to) WrongCall("a name must not be empty or have spaces around it");
  if (const auto why = WhyReserved(to)) WrongCall(Quoted(to), " ", *why);
  if (FindName(options.removed, to))
    WrongCall(Quoted(to), " was removed, and inputs may still have it");
  if (FindName(options.drop, to)) WrongCall(Quoted(to), " is in the table's --drop");
  if (const size_t owner = Find(to).value_or(index); owner != index) {
    WrongCall(Quoted(to), " is or was the name of the column ", Quoted(columns[owner].name));
  }
  indices.Add(to, index);
  Column& column = columns[index];
  column.former_names.push_back(std::exchange(column.name, to));
  std::erase_if(column.former_names, [&](const auto& name) { return SameName(name, to); });
}

void TableDefinition::Declare(const Column& column, const Type& type) {
  std::erase_if(declared, [&](const auto& other) { return column.AnswersTo(other->name()); });
  declared.push_back(arrow::field(column.name, type));
  std::vector<std::string> list;
  for (const auto& each : declared)
    list.push_back(Cat(Enclosed(each->name(), '`'), ":", TypeName(*each->type())));
  options.types = Join(list, ",");
}

std::optional<Column> KeyThatHashesOtherwise(const TableDefinition& before,
                                             const TableDefinition& after) {
  const std::vector<Column> key = after.OrDeclared().Key();
  for (size_t i = 0; const Column& column : before.OrDeclared().Key()) {
    const Type& type = key[i++].type;
    // Widening changes no value's hash.
    const Type wider = Widen(column.type, type);
    const bool widens = wider && (wider->Equals(type) || wider->Equals(column.type));
    if (!widens && !HashesAlike(*column.type, *type)) return column;
  }
  return std::nullopt;
}

TableDefinition TableDefinition::OrDeclared() const {
  if (!columns.empty()) return *this;
  TableDefinition filled = *this;
  std::vector<std::string> names;
  for (const auto& field : declared) {
    if (!FindName(options.drop, field->name())) names.push_back(field->name());
  }
  for (auto key = options.key.rbegin(); key != options.key.rend(); ++key) {
    if (!FindName(names, *key)) names.insert(names.begin(), *key);
  }
  for (const std::string& name : names) {
    const Type type = DeclaredType(name);
    filled.AddColumn(0, name, type ? type : arrow::utf8(), kMinInstant);
  }
  return filled;
}

std::vector<Array> TableDefinition::KeyOf(const std::vector<Array>& values) const {
  std::vector<Array> parts;
  for (const size_t key : KeyColumns())
    parts.push_back(columns[key].nocase ? FoldCase(values[key]) : values[key]);
  return parts;
}

std::vector<KeyHash> TableDefinition::HashKeysOf(const std::vector<Array>& values) const {
  return HashKeys(KeyOf(values), seed);
}

std::vector<uint64_t> TableDefinition::Fingerprints(const std::vector<Array>& values) const {
  std::vector<uint64_t> sums(values[KeyColumns().at(0)]->length());
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].compared && values[i])
      AddHashes(*values[i], ColumnSeed(seed, columns[i].id), sums);
  }
  return sums;
}

std::vector<uint64_t> TableDefinition::OverwrittenHashes(const std::vector<Array>& values) const {
  return SumOfHashes(*this, values, [&](size_t i) { return columns[i].overwritten; });
}

std::vector<uint64_t> TableDefinition::UncomparedHashes(const std::vector<Array>& values) const {
  return SumOfHashes(*this, values, [&](size_t i) {
    return !columns[i].compared && !columns[i].overwritten && !IsKey(i);
  });
}

std::string TableDefinition::DescribeKey(const std::vector<Array>& values, int64_t row) const {
  std::vector<std::string> parts;
  for (const size_t key : KeyColumns()) {
    parts.push_back(EscapeControls(columns[key].name) + "=" +
                    (values[key]->IsNull(row) ? "NULL" : Quoted(ValueText(values[key], row))));
  }
  return Join(parts);
}

}  // namespace zipchain
