#include "input/servers/hive_files.h"

#include <arrow/record_batch.h>

#include "base/error.h"
#include "input/files/partition_columns.h"
#include "input/formats.h"
#include "input/servers/hive_storage.h"

namespace zipchain {
namespace {

std::vector<std::string> NamesOfColumns(const std::vector<HiveColumn>& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const HiveColumn& column : columns) names.push_back(column.name);
  return names;
}

// Gives the table's names for the first `count` places, and made-up ones beyond its last column.
std::vector<std::string> NamesByPlace(const HiveTable& table, size_t count) {
  std::vector<std::string> names = NamesOfColumns(table.storage.columns);
  while (names.size() < count) names.push_back(Cat("_col", names.size()));
  names.resize(count);
  return names;
}

class PartitionOpener {
 public:
  PartitionOpener(const Context& context, const Input& input, const TableHints& hints,
                  const HiveTable& table, const HivePartition& partition)
      : context_(context), input_(input), hints_(hints), table_(table) {
    const auto [format, text] = HiveFormatOf(input.source_table, table, partition.storage);
    input_.format = format;
    input_.columns.clear();
    input_.source_types.clear();
    if (format != kHiveTextFormat) return;
    // A partition keeps the list of columns that the table had when it was made.
    input_.columns = NamesByPlace(table, partition.storage.columns.size());
    input_.delimiter = text.delimiter;
    input_.nulls.push_back(text.null);
    input_.escape = text.escape;
    input_.encoding = text.encoding;
  }

  InputUnit Open(const ListedFile& listed) const {
    const PartitionColumns folders(input_, hints_, "", listed);
    InputUnit file = OpenAs(input_, listed, folders.hints());
    // Before version 2, and still under some settings, Hive puts no names into its ORC files.
    if (file.indices.Has("_col0") && !FindName(NamesOfColumns(table_.storage.columns), "_col0")) {
      Input by_place = input_;
      by_place.columns = NamesByPlace(table_, file.columns.size());
      file = OpenAs(by_place, listed, folders.hints());
    }
    file.format = input_.format;
    file.day = folders.day();
    file.is_from_server = true;
    if (file.read) FitToTable(file);
    folders.AddTo(file);
    return file;
  }

 private:
  InputUnit OpenAs(const Input& input, const ListedFile& listed, const TableHints& hints) const {
    int64_t room = 0;
    const FileReading reading{context_, input, hints_, room};
    return InputFormatNamed(input.format)->reader(reading).open(listed.bytes, hints);
  }

  // A column that the table has lost is left out, and one that it has gained is NULL.
  void FitToTable(InputUnit& file) const {
    const NameIndex of_table(NamesOfColumns(table_.storage.columns));
    std::vector<std::string> lost;
    for (size_t i = 0; i < file.columns.size(); ++i) {
      if (of_table.Has(file.columns[i]->name())) continue;
      RequireNoRename(file, i);
      lost.push_back(file.columns[i]->name());
    }
    arrow::FieldVector shown;
    arrow::FieldVector gained;
    for (const HiveColumn& column : table_.storage.columns) {
      const Type type = TypeOfHiveColumn(input_.source_table, column);
      const std::optional<size_t> place = file.indices.Find(column.name);
      const Type of_nulls = file.typing == Typing::kExact ? type : arrow::utf8();
      shown.push_back(place ? file.columns[*place]
                            : gained.emplace_back(arrow::field(column.name, of_nulls)));
      file.source_types[Lower(column.name)] = type;
    }
    file.columns = shown;
    NameColumns(file, {});
    if (lost.empty() && gained.empty()) return;
    const auto fit = [lost, gained](Batch rows) {
      for (const auto& field : gained) {
        rows = Unwrap(
            rows->AddColumn(rows->num_columns(), field, Nulls(field->type(), rows->num_rows())));
      }
      for (const std::string& name : lost)
        rows = Unwrap(rows->RemoveColumn(rows->schema()->GetFieldIndex(name)));
      return rows;
    };
    MapRows(file, fit, lost);
  }

  // Some engines would show the old column's values under the new name, and others NULL.
  void RequireNoRename(const InputUnit& file, size_t place) const {
    const std::vector<HiveColumn>& columns = table_.storage.columns;
    if (place >= columns.size() || file.indices.Has(columns[place].name)) return;
    Refuse(file.name, " has the column ", Quoted(file.columns[place]->name()), " where ",
           Quoted(input_.source_table), " has ", Quoted(columns[place].name),
           ", and engines differ on whether those are one; write the partition again, or give its "
           "folder as the input and name its columns with --columns");
  }

  const Context& context_;
  Input input_;
  const TableHints& hints_;
  const HiveTable& table_;
};

}  // namespace

OpenedUnits OpenHiveFiles(const Context& context, const Input& input, const TableHints& hints,
                          const HiveTable& table, const std::vector<HivePartition>& partitions) {
  OpenedUnits opened{.name = EscapeControls(input.source_table)};
  std::vector<ListedFile> all;
  for (const HivePartition& partition : partitions) {
    const PartitionOpener opener(context, input, hints, table, partition);
    for (ListedFile& listed : ListInput(context, partition.storage.location)) {
      // A partition may lie anywhere, so its values count and the names of its folders do not.
      listed.folders.clear();
      for (size_t i = 0; i < table.partition_keys.size(); ++i)
        listed.folders.push_back({table.partition_keys[i].name, partition.values.at(i)});
      InputUnit& file = opened.units.emplace_back(opener.Open(listed));
      for (const HiveColumn& key : table.partition_keys)
        file.source_types[Lower(key.name)] = TypeOfHiveColumn(input.source_table, key);
      all.push_back(listed);
    }
  }
  opened.require_unchanged = std::bind_front(RequireUnchanged, std::move(all));
  return opened;
}

}  // namespace zipchain
