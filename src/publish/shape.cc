#include "publish/shape.h"

#include <arrow/type.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "input/text/records.h"
#include "query/presenter.h"

namespace zipchain {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PublishedColumn, name, type, fixed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FolderShape, layout, format, delimiter, typed_dates, columns,
                                   asked, left_out)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FolderRecord, shape, partitions, retired, adopting, due)

namespace {

void Choose(std::string& setting, const std::string& given, bool known, std::string_view flag,
            const std::vector<std::string>& choices) {
  if (given.empty()) return;
  if (!choices.empty() && std::ranges::count(choices, given) == 0) {
    WrongCall(flag, " is one of ", Join(choices), ", not ", Quoted(given));
  }
  if (known && given != setting) {
    WrongCall("the folder has ", flag, " ", Quoted(setting),
              ", and a table over it would not read ", Quoted(given),
              "; publish to another folder");
  }
  setting = given;
}

// The name under which a read shows the column that a folder knows as `name`.
std::string PresentName(const TableDefinition& definition, const std::string& name) {
  const auto column = definition.Find(name);
  return column ? definition.columns[*column].name : name;
}

void ChooseColumns(const TableDefinition& definition, const std::vector<std::string>& asked,
                   FolderShape& shape) {
  std::vector<std::string> names = asked;
  for (const std::string& name : {definition.options.start_column, definition.options.end_column}) {
    if (!FindName(names, name)) names.push_back(name);
  }
  const std::vector<std::string> chosen =
      VersionPresenter(definition, names).schema()->field_names();
  std::vector<PublishedColumn> columns;
  for (const std::string& name : names) {
    const auto same = std::ranges::find_if(
        shape.columns, [&](const auto& column) { return SameName(column.name, name); });
    columns.push_back(same != shape.columns.end() ? *same : PublishedColumn{name});
  }
  const auto name = &PublishedColumn::name;
  if (std::ranges::mismatch(shape.columns, columns, {}, name, name).in1 != shape.columns.end()) {
    WrongCall("the folder has the columns ", EscapeControls(Join(shape.schema()->field_names())),
              ", and a table over it would misread others; let --columns begin with these, or "
              "publish to another folder");
  }
  shape.columns = std::move(columns);
  shape.asked = asked;
  shape.left_out = ShownNames(definition);
  std::erase_if(shape.left_out,
                [&](const std::string& name) { return FindName(chosen, name).has_value(); });
}

}  // namespace

Schema FolderShape::schema() const {
  arrow::FieldVector fields;
  for (const PublishedColumn& column : columns)
    fields.push_back(arrow::field(column.name, ParseType(column.type)));
  return arrow::schema(fields);
}

std::optional<FolderRecord> ReadRecord(FileTree& storage, const std::string& name) {
  if (!storage.Stat(name)) return std::nullopt;
  const std::string text = storage.Read(name);
  try {
    const FolderRecord record = nlohmann::json::parse(text);
    // Days become paths and SQL.
    const auto is_day = [](const std::string& day) {
      return day.find_first_not_of("0123456789-") == std::string::npos;
    };
    if (std::ranges::all_of(record.retired, is_day) &&
        std::ranges::all_of(record.partitions,
                            [&](const auto& entry) { return is_day(entry.first); })) {
      return record;
    }
  } catch (const nlohmann::json::exception& error) {
    Fail(storage.Locate(name), " is damaged: ", EscapeControls(error.what()),
         "; remove it, and publish with --adopt");
  }
  Fail(storage.Locate(name),
       " is damaged: a partition is not a day; remove it, and publish with --adopt");
}

void WriteRecord(FileTree& storage, const std::string& name, const FolderRecord& record) {
  storage.Write(name + ".new", nlohmann::json(record).dump() + "\n");
  storage.Rename(name + ".new", name);
  storage.SyncFolder(Parent(name));
}

FolderShape ShapeFor(const TableDefinition& definition, const PublishOptions& options,
                     const std::optional<FolderShape>& known) {
  FolderShape shape = known.value_or(FolderShape());
  Choose(shape.layout, options.layout, known.has_value(), "--layout", {"partitioned", "flat"});
  Choose(shape.format, options.format, known.has_value(), "--format", {"orc", "parquet", "hive"});
  Choose(shape.delimiter, ParseDelimiter(options.delimiter), known.has_value(), "--delimiter", {});
  if (!options.delimiter.empty() && shape.format != "hive")
    WrongCall("--delimiter is for --format hive");
  if (known && options.typed_dates && !shape.typed_dates) {
    WrongCall(
        "the folder has its start and end as text; for --typed-dates, publish to another folder");
  }
  shape.typed_dates |= options.typed_dates;
  if (!options.columns.empty() && options.columns != shape.asked)
    ChooseColumns(definition, options.columns, shape);

  std::vector<std::string> placed;
  for (const PublishedColumn& column : shape.columns)
    placed.push_back(PresentName(definition, column.name));
  for (const std::string& name : shape.left_out) placed.push_back(PresentName(definition, name));
  const Schema shown = VersionPresenter(definition, ShownNames(definition)).schema();
  for (int i = 0; i < shown->num_fields(); ++i) {
    const std::string& name = shown->field(i)->name();
    const size_t place = FindName(placed, name).value_or(placed.size());
    if (place == placed.size()) {
      placed.insert(placed.begin() + std::ssize(shape.columns), name);
      shape.columns.push_back({name});
    } else if (place >= shape.columns.size()) {
      continue;
    }
    PublishedColumn& column = shape.columns[FindName(placed, name).value_or(0)];
    const bool is_text = i + 2 >= shown->num_fields() && !shape.typed_dates;
    if (!column.fixed) column.type = is_text ? "string" : TypeName(*shown->field(i)->type());
  }
  if (shape.partitioned() && FindName(shape.schema()->field_names(), "dt")) {
    WrongCall(
        "the column dt has the name of the partitions; rename it, leave it out with --columns, or "
        "use --layout flat");
  }
  return shape;
}

}  // namespace zipchain
