#include "publish/hive/adoption.h"

#include <arrow/array.h>

#include "base/error.h"
#include "bind/columns.h"
#include "bind/hints.h"
#include "history/time_text.h"
#include "input/servers/hive_files.h"
#include "input/servers/hive_storage.h"
#include "input/text/records.h"
#include "publish/hive/publication.h"
#include "publish/target.h"
#include "query/presenter.h"
#include "values/render.h"

namespace zipchain {
namespace {

bool IsCompactDay(std::string_view text) {
  return text.size() == 8 && ParseInteger(text) && ParseTime(text);
}

void FindPartitions(const std::vector<std::string>& entries, const PublishOptions& options,
                    FolderShape& shape) {
  for (const std::string& entry : entries) {
    const std::string name = entry.substr(0, entry.find('='));
    if (name == entry || !IsPartitionName(name) || !ParseTime(entry.substr(name.size() + 1)))
      continue;
    if (!options.partition_name.empty() && name != options.partition_name)
      WrongCall("the folder has the partition ", Quoted(entry),
                ", which is not of --partition-name");
    shape.hive.partition_name = name == "dt" ? "" : name;
    shape.hive.compact_partitions = IsCompactDay(entry.substr(name.size() + 1));
    return;
  }
}

bool HasCompactStarts(const OpenedInput& source, const std::string& start) {
  const auto batch = source.InOrder(
      {.columns = {[&](const std::string& name) { return SameName(name, start); }}})();
  const Array starts = batch ? batch->Column(start) : nullptr;
  for (int64_t row = 0; starts && row < starts->length(); ++row) {
    if (starts->IsValid(row)) return IsCompactDay(ValueText(Decode(starts), row));
  }
  return false;
}

// The name of one of the folder's files, if zipchain wrote it.
std::optional<std::string> OwnFileIn(HiveFolder& folder) {
  for (const std::string& entry : folder.listing().Entries()) {
    if (IsPartFileName(entry)) return entry;
    for (const std::string& name : folder.listing().Entries(entry)) {
      if (IsPartFileName(name)) return name;
    }
  }
  return std::nullopt;
}

// The names of the files' columns, by position. Our own --columns leaves some out, and only our
// text needs any.
std::vector<std::string> NamesByPosition(const std::optional<std::string>& own_file,
                                         const TableDefinition& definition,
                                         const PublishOptions& options) {
  std::vector<std::string> names = options.columns;
  if (!own_file || names.empty()) return names;
  if (!own_file->ends_with(".txt")) return {};
  for (const std::string& name : {definition.options.start_column, definition.options.end_column}) {
    if (!FindName(names, name)) names.push_back(name);
  }
  for (const std::string& word : options.with) names.push_back(DerivedColumn::Named(word).name);
  return names;
}

// Without the column's source, which ShapeFor finds. zipchain's own files may also have derived
// columns, and those that alter has removed.
PublishedColumn ColumnFound(const Column& column, const InputUnit& file, bool is_own,
                            const TableDefinition& definition, const PublishOptions& options) {
  const bool is_known =
      definition.Find(column.name) || FindName(ShownNames(definition), column.name);
  const std::string word = column.name.substr(column.name.starts_with("zc_") ? 3 : 0);
  const auto derived = Guard([&] { return DerivedColumn::Named(word); });
  if (is_own && !is_known && derived.ok())
    return {.name = column.name, .type = TypeName(*derived->type), .derived = derived->name};
  const bool stays_null =
      is_own && (FindName(definition.options.removed, column.name) || !options.columns.empty());
  if (!is_known && !stays_null) {
    Refuse(
        file.name, " has the column ", Quoted(column.name), ", which the table lacks; ",
        is_own ? "name the columns that it may publish with --columns"
        : file.is_from_server
            ? "import that table first, or add the column with alter --type"
            : "if the file's names are not the Hive table's, give those in order with --columns");
  }
  return {column.name, TypeName(*column.type), file.typing == Typing::kExact};
}

void FindReader(const InputUnit& file, bool is_own, FolderShape& shape) {
  shape.hive.reader = kReaderWords.ParseIfGiven(file.reader, "--reader");
  // Unless --time-zone says more, times are written as they are.
  if (shape.hive.reader) shape.hive.time_zone = "UTC";
  // A writer with no habits of its own follows the specification, so the table's readers do too.
  if (!shape.hive.reader && !is_own && file.typing == Typing::kExact)
    shape.hive.reader = Reader::kStandard;
}

void FindColumns(const std::vector<Column>& columns, const InputUnit& file, bool is_own,
                 const TableDefinition& definition, const PublishOptions& options,
                 FolderShape& shape) {
  shape.current = is_own && options.current;
  shape.asked = options.columns;
  for (const Column& column : columns) {
    shape.columns.push_back(ColumnFound(column, file, is_own, definition, options));
    if (is_own && options.columns.empty() && shape.columns.back().derived.empty())
      shape.asked.push_back(column.name);
    if (SameName(column.name, definition.options.start_column))
      shape.typed_dates = arrow::is_temporal(column.type->id());
  }
}

}  // namespace

FolderShape ShapeFound(const Context& context, HiveFolder& folder,
                       const TableDefinition& definition, const PublishOptions& options) {
  FolderShape shape;
  FindPartitions(folder.listing().Entries(), options, shape);
  const std::optional<std::string> own_file = OwnFileIn(folder);
  Input input{.paths = {folder.location()},
              .columns = NamesByPosition(own_file, definition, options),
              .delimiter = options.delimiter,
              .time_zone = "UTC",
              .partition_name = shape.hive.partition_column()};
  if (options.format == kFileTypeWords[FileType::kHiveText]) input.format = options.format;
  const auto source = Guard([&] { return OpenedInput(context, input, HintsOf(definition)); });
  if (!source.ok()) {
    const bool may_be_text = !own_file || own_file->ends_with(".txt");
    throw Error(
        KindOf(source.status()),
        source.status().message() +
            (may_be_text ? ". To adopt Hive's text, give --format hive, --columns and --delimiter"
                         : ". Remove that file, and publish with --adopt again"));
  }
  if (source->files().empty() && own_file && (options.format.empty() || options.columns.empty())) {
    Refuse(folder.location(),
           " has no rows, so nothing tells which columns it showed; give --adopt ",
           "with --columns, --format and the other flags of its first publish");
  }
  if (source->files().empty()) return shape;
  const InputUnit& first = source->files()[0];
  shape.hive.layout = first.day.empty() ? Layout::kFlat : Layout::kPartitioned;
  shape.format = first.format;
  FindReader(first, own_file.has_value(), shape);
  if (!FindName(HiveTarget()->formats(), shape.format))
    Refuse(first.name, " is not ORC, Parquet or Hive's text, so its folder cannot be adopted");
  if (!options.delimiter.empty()) shape.hive.delimiter = ParseDelimiter(options.delimiter);
  FindColumns(ColumnsOf(source->files()), first, own_file.has_value(), definition, options, shape);
  shape.hive.compact_dates = HasCompactStarts(*source, definition.options.start_column);
  return shape;
}

FolderShape ShapeRegistered(const Context& context, HiveFolder& folder,
                            const Registration& registration, const TableDefinition& definition,
                            const PublishOptions& options) {
  const std::string& name = registration.name();
  const HiveTable& table = registration.table().value();
  const HiveFormat format = HiveFormatOf(name, table, table.storage);
  FolderShape shape;
  shape.format = format.name;
  shape.hive = {.layout = table.partition_keys.empty() ? Layout::kFlat : Layout::kPartitioned,
                .delimiter = format.text.delimiter,
                .compact_dates = options.compact_dates,
                .compact_partitions = options.compact_dates};
  if (!table.partition_keys.empty() && table.partition_keys[0].name != "dt")
    shape.hive.partition_name = table.partition_keys[0].name;
  registration.RequireFit(shape);

  const bool is_own = registration.ShowsVersions() || OwnFileIn(folder);
  std::vector<Column> columns;
  for (const HiveColumn& column : table.storage.columns)
    columns.push_back({.name = column.name, .type = TypeOfHiveColumn(name, column)});
  FindColumns(columns, {.name = Quoted(name), .is_from_server = true}, is_own, definition, options,
              shape);

  std::vector<HivePartition> partitions = registration.partitions();
  std::vector<std::string> names;
  for (const HivePartition& partition : partitions) {
    names.push_back(shape.hive.FolderOf(partition.values.at(0)));
    shape.hive.compact_partitions = IsCompactDay(partitions[0].values[0]);
  }
  if (DaysAmong(names, shape).size() < names.size())
    Refuse(Quoted(name), " has partitions that are not days; publish under another --name");
  if (table.partition_keys.empty()) partitions = {AsPartition(table)};
  const Input input{
      .source_table = name, .time_zone = "UTC", .partition_name = shape.hive.partition_column()};
  const TableHints hints = HintsOf(definition);
  for (const HivePartition& partition : partitions) {
    if (!OpenFileTree(partition.storage.location)->Stat("")) continue;
    const OpenedInput source(context, input, hints,
                             OpenHiveFiles(context, input, hints, table, {partition}));
    if (source.files().empty()) continue;
    FindReader(source.files()[0], is_own, shape);
    shape.hive.compact_dates = HasCompactStarts(source, definition.options.start_column);
    break;
  }
  return shape;
}

std::vector<std::string> DaysAmong(const std::vector<std::string>& entries,
                                   const FolderShape& shape) {
  const std::string prefix = shape.hive.partition_column() + "=";
  std::vector<std::string> days;
  for (const std::string& entry : entries) {
    const auto day =
        entry.starts_with(prefix) ? ParseTime(entry.substr(prefix.size())) : std::nullopt;
    if (!day) continue;
    days.push_back(shape.hive.DayName(day->instant));
    if (prefix + days.back() != entry) {
      Refuse("the partition ", Quoted(entry),
             " spells its day otherwise than zipchain would, so queries would break; publish to "
             "another folder");
    }
  }
  return days;
}

}  // namespace zipchain
