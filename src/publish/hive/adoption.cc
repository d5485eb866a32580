#include "publish/hive/adoption.h"

#include <arrow/array.h>

#include "base/error.h"
#include "input/text/records.h"
#include "load/columns.h"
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
    shape.partition_name = name == "dt" ? "" : name;
    shape.compact_partitions = IsCompactDay(entry.substr(name.size() + 1));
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

}  // namespace

FolderShape ShapeFound(const Context& context, const std::string& location,
                       const std::vector<std::string>& entries, const TableDefinition& definition,
                       const PublishOptions& options) {
  FolderShape shape;
  FindPartitions(entries, options, shape);
  Input input{.paths = {location},
              .columns = options.columns,
              .delimiter = options.delimiter,
              .time_zone = "UTC",
              .partition_name = shape.partition_column()};
  if (options.format == "hive") input.format = "hive";
  const auto source = Guard([&] { return OpenedInput(context, input, HintsOf(definition)); });
  if (!source.ok()) {
    throw Error(KindOf(source.status()),
                source.status().message() +
                    ". To adopt Hive's text, give --format hive, --columns and --delimiter");
  }
  if (source->files().empty()) return shape;
  const InputFile& first = source->files()[0];
  shape.layout = first.day.empty() ? "flat" : "partitioned";
  shape.format = first.format;
  shape.asked = options.columns;
  shape.reader = first.reader;
  // Unless --time-zone says more, times are written as they are.
  if (!shape.reader.empty()) shape.time_zone = "UTC";
  if (shape.format == "csv" || shape.format == "jsonl")
    Refuse(first.name, " is not ORC, Parquet or Hive's text, so its folder cannot be adopted");
  if (!options.delimiter.empty()) shape.delimiter = ParseDelimiter(options.delimiter);
  for (const Column& column : ColumnsOf(source->files())) {
    if (!definition.Find(column.name) && !FindName(ShownNames(definition), column.name)) {
      Refuse(first.name, " has the column ", Quoted(column.name),
             ", which the table lacks; if the file's names are not ",
             "the Hive table's, give those in order with --columns");
    }
    shape.columns.push_back({column.name, TypeName(*column.type), first.typing == Typing::kExact});
    if (SameName(column.name, definition.options.start_column))
      shape.typed_dates = arrow::is_temporal(column.type->id());
  }
  shape.compact_dates = HasCompactStarts(*source, definition.options.start_column);
  return shape;
}

std::vector<std::string> DaysAmong(const std::vector<std::string>& entries,
                                   const FolderShape& shape) {
  const std::string prefix = shape.partition_column() + "=";
  std::vector<std::string> days;
  for (const std::string& entry : entries) {
    const auto day =
        entry.starts_with(prefix) ? ParseTime(entry.substr(prefix.size())) : std::nullopt;
    if (!day) continue;
    days.push_back(shape.DayName(day->instant));
    if (prefix + days.back() != entry) {
      Refuse("the partition ", Quoted(entry),
             " spells its day otherwise than zipchain would, so queries would break; publish to "
             "another folder");
    }
  }
  return days;
}

}  // namespace zipchain
