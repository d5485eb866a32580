#include "import/repairs.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <array>
#include <map>

#include "base/text.h"
#include "bind/columns.h"
#include "output/destination.h"

namespace zipchain {
namespace {

std::string Describe(const RowInterval& repair, const TimeModel& time_model) {
  if (repair.empty()) return "dropped";
  const auto end = time_model.ShownEnd(repair.end);
  return "changed to " + time_model.Format(repair.start) + " .. " +
         (end ? time_model.Format(*end) : "NULL");
}

}  // namespace

int64_t RepairList::Write(const HistoryInspection& inspection, const TableDefinition& definition,
                          const std::string& path) {
  rows_.Seal();
  // As text, since a date that could not be read must be shown too.
  std::vector<Column> columns = ColumnsOf(inspection.source().files());
  std::erase_if(columns, [&](const Column& column) {
    return FindName(definition.options.drop, column.name).has_value();
  });
  arrow::FieldVector fields;
  for (Column& column : columns)
    fields.push_back(arrow::field(column.name, column.type = arrow::utf8()));
  for (const char* name : {"_zc_repair", "_zc_source"})
    fields.push_back(arrow::field(name, arrow::utf8()));
  const Schema schema = arrow::schema(fields);

  const auto list = [&](const InputBatch& batch) -> Batch {
    const int64_t last = batch.first + batch.rows->num_rows() - 1;
    std::map<int32_t, std::string> repairs;
    for (const RowInterval& repair : rows_.Slice(SortKeysBetween(batch.first, last))) {
      repairs[static_cast<int32_t>(repair.row - batch.first)] =
          Describe(repair, definition.time_model);
    }
    for (const auto& [defect, row] : inspection.Read(batch).defects) {
      if (defect == kNullKey) repairs[static_cast<int32_t>(row - batch.first)] = "dropped";
    }
    if (repairs.empty()) return nullptr;
    std::vector<int32_t> picks;
    std::vector<std::string> texts;
    std::vector<std::string> places;
    for (const auto& [row, text] : repairs) {
      picks.push_back(row);
      texts.push_back(text);
      places.push_back(batch.Where(row));
    }
    std::vector<Array> arrays = Take(ValuesIn(batch, columns, {}), picks);
    Append(arrays, std::array{FromTexts(texts), FromTexts(places)});
    return MakeBatch(schema->field_names(), arrays);
  };
  const auto next = inspection.source().InOrder({"listing repairs"});
  const Tasks<Batch> tasks = [&]() -> std::function<Batch()> {
    auto batch = next();
    if (!batch) return {};
    return [&list, batch = std::move(*batch)] { return list(batch); };
  };
  return WriteStream(context_, {schema, tasks}, {.path = path});
}

}  // namespace zipchain
