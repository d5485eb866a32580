#include "cpp/helpers.h"

#include <arrow/array/builder_binary.h>
#include <arrow/json/from_string.h>
#include <arrow/record_batch.h>

#include "load/apply.h"
#include "query/query.h"
#include "spread/spread_job.h"

namespace zipchain::test {

TableHandle TableOn(std::shared_ptr<FileTree> storage, int threads, const Tuning& tuning) {
  return {std::move(storage), Context({.threads = threads}, tuning)};
}

Input InputOf(const Lines& lines) {
  const auto header = Split(lines.at(0), ",");
  std::vector<Array> columns;
  for (size_t column = 0; column < header.size(); ++column) {
    arrow::StringBuilder texts;
    for (size_t line = 1; line < lines.size(); ++line) {
      const std::string_view field = Split(lines[line], ",").at(column);
      Check(field.empty() ? texts.AppendNull() : texts.Append(field));
    }
    columns.push_back(Unwrap(texts.Finish()));
  }
  return {.stream = Unwrap(arrow::RecordBatchReader::Make(
              {MakeBatch({header.begin(), header.end()}, columns)}))};
}

Lines LinesOf(const Context& context, const RowStream& stream) {
  return LinesOf(context, stream, stream.schema->field_names());
}

Lines LinesOf(const Context& context, const RowStream& stream, const Lines& names) {
  Lines lines;
  for (const Batch& rows : Unwrap(AsReader(context, stream)->ToRecordBatches())) {
    for (int64_t row = 0; row < rows->num_rows(); ++row) {
      Lines fields;
      for (const std::string& name : names) {
        const Array column = rows->GetColumnByName(name);
        fields.push_back(column ? ValueText(column, row) : "");
      }
      lines.push_back(Join(fields, ","));
    }
  }
  return lines;
}

Lines History(const TableHandle& table, ReadOptions options) {
  options.sort = true;
  return LinesOf(table.context, PlannedScan(TableSnapshot(table, options.commit), options).Open());
}

CommitResult LoadLines(const TableHandle& table, const std::string& date, const Lines& lines,
                       const LoadOptions& options) {
  return Apply(table, {InputOf(lines), date, options});
}

CommitResult SpreadLines(const TableHandle& table, const std::string& date, const Lines& lines,
                         const LoadOptions& options, int parts) {
  const auto rows_of = [&](int part) {
    Lines own = {lines[0]};
    const int64_t count = std::ssize(lines) - 1;
    own.insert(own.end(), lines.begin() + 1 + (count * part / parts),
               lines.begin() + 1 + (count * (part + 1) / parts));
    return InputOf(own).stream;
  };
  const auto driver = SpreadJob::Begin(table, *rows_of(0)->schema(), {{}, date, options});
  const auto on_each_worker = [&](const auto& step) {
    const std::string ticket = driver->Ticket();
    for (int part = 0; part < parts; ++part) {
      driver->Add(
          step(*SpreadJob::Resume(ticket, [&](const std::string& /*location*/) { return table; }),
               part));
    }
  };
  on_each_worker(
      [&](const SpreadJob& worker, int part) { return worker.Scan(part, rows_of(part)); });
  on_each_worker([&](const SpreadJob& worker, int part) { return worker.Refold(part, parts); });
  if (driver->NeedsFetch())
    on_each_worker(
        [&](const SpreadJob& worker, int part) { return worker.Fetch(part, rows_of(part)); });
  return driver->Commit().value();
}

Array ArrayOf(const Type& type, const std::string& json) {
  return Unwrap(arrow::json::ArrayFromJSONString(type, json));
}

}  // namespace zipchain::test
