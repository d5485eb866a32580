#include "publish/shape_presenter.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "values/convert.h"
#include "values/json.h"

namespace zipchain {
namespace {

std::vector<std::string> SourcesOf(const FolderShape& shape) {
  std::vector<std::string> names;
  for (const PublishedColumn& column : shape.columns) {
    if (!column.source.empty()) names.push_back(column.source);
  }
  return names;
}

// A day such as 20220102, which is a number too.
Array AsDigits(const arrow::Array& days) {
  std::vector<std::string> texts;
  std::vector<int32_t> picks;
  int64_t last = INT64_MAX;
  for (const int64_t day : ToNumbers(days, INT64_MAX)) {
    if (day != INT64_MAX && std::exchange(last, day) != day)
      std::erase(texts.emplace_back(FormatDate(day * kDay)), '-');
    picks.push_back(day == INT64_MAX ? -1 : static_cast<int32_t>(texts.size() - 1));
  }
  return Take(FromTexts(texts), picks);
}

}  // namespace

ShapePresenter::ShapePresenter(const TableHandle& table, const TableState& state,
                               const FolderShape& shape)
    : schema_(shape.schema()),
      reader_(shape.reader()),
      presenter_(state.definition, SourcesOf(shape)) {
  const TableDefinition& definition = state.definition;
  presenter_.NumberBy(table, state);
  for (int next = 0; const PublishedColumn& column : shape.columns) {
    places_.push_back(column.source.empty() ? -1 : next++);
    const bool is_time = column.source == definition.options.start_column ||
                         column.source == definition.options.end_column;
    compact_.push_back(is_time && shape.hive.compact_dates && !shape.typed_dates &&
                       definition.time_model.grain == Grain::kDay);
  }
}

Batch ShapePresenter::Show(const arrow::RecordBatch& versions) const {
  const Batch shown = presenter_.Show(versions);
  std::vector<Array> arrays;
  for (const int place : places_) {
    const arrow::Field& field = *schema_->fields()[arrays.size()];
    try {
      Array values = place < 0 ? Nulls(field.type(), shown->num_rows()) : shown->column(place);
      if (place >= 0 && compact_[arrays.size()]) values = AsDigits(*values);
      arrays.push_back(reader_.Write(values, field.type()));
    } catch (const BadValue& bad) {
      Refuse("the folder's column ", Quoted(field.name()), " is a ", TypeName(*field.type()),
             ", and ", bad.what());
    }
  }
  return MakeBatch(schema_->field_names(), arrays);
}

}  // namespace zipchain
