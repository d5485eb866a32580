#include "table/span_reader.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <parquet/exception.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include <algorithm>

#include "base/error.h"
#include "values/convert.h"
#include "values/parquet.h"

namespace zipchain {

SpanReader::SpanReader(FileTree& storage, const SpanFile& file)
    : bytes_(SealedFile::AsBytes(std::make_shared<SealedFile>(storage, file, Access::kBulk))),
      metadata_(parquet::ReadMetaData(bytes_)) {
  const parquet::schema::GroupNode& root = *metadata_->schema()->group_node();
  for (int i = 0; i + std::ssize(kSpanColumns) < root.field_count(); ++i) {
    field_ids_.push_back(root.field(i)->field_id());
  }
  for (int i = 0; i < metadata_->num_row_groups(); ++i) {
    const auto group = metadata_->RowGroup(i);
    const auto bounds = [&](int from_end) {
      const auto statistics = std::static_pointer_cast<parquet::Int64Statistics>(
          group->ColumnChunk(group->num_columns() - from_end)->statistics());
      return Bounds<int64_t>{statistics->min(), statistics->max()};
    };
    groups_.push_back({group->num_rows(), bounds(3), bounds(2), bounds(1)});
  }
}

std::vector<Span> SpanReader::ReadSpans(int group) const {
  const auto first = static_cast<int>(field_ids_.size());
  return SpansOf(*RowGroupReader(bytes_, metadata_, group, {first, first + 1, first + 2},
                                 groups_[group].count, false)
                      .Next());
}

std::vector<Array> SpanReader::ReadColumns(int group, const std::vector<Column>& columns,
                                           int64_t count) const {
  std::vector<int> fields;
  for (int i = 0; i < std::ssize(field_ids_); ++i) {
    if (std::ranges::count(columns, field_ids_[i], &Column::id) > 0) fields.push_back(i);
  }
  const Batch stored = fields.empty()
                           ? nullptr
                           : RowGroupReader(bytes_, metadata_, group, fields, count, true).Next();
  std::vector<Array> values;
  for (const Column& column : columns) {
    const auto field = std::ranges::find(fields, column.id, [&](int i) { return field_ids_[i]; });
    values.push_back(field == fields.end()
                         ? Nulls(column.type, count)
                         : ConvertLazily(stored->columns()[field - fields.begin()], column.type));
  }
  return values;
}

std::vector<Column> SpanReader::StoredColumns() const {
  Schema schema;
  Check(OpenParquet(bytes_)->GetSchema(&schema));
  std::vector<Column> columns;
  for (int i = 0; i < std::ssize(field_ids_); ++i) {
    columns.push_back({.id = field_ids_[i],
                       .name = schema->field(i)->name(),
                       .type = StoredType(schema->field(i)->type())});
  }
  return columns;
}

}  // namespace zipchain
