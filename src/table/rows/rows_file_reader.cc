#include "table/rows/rows_file_reader.h"

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/exception.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <map>

#include "base/check.h"
#include "base/error.h"
#include "base/memory_plan.h"
#include "encoded/parquet_column.h"
#include "encoded/parquet_pages.h"
#include "encoded/parquet_reader.h"
#include "values/convert.h"
#include "values/widening.h"

namespace zipchain {

RowsFileReader::RowsFileReader(FileTree& storage, const RowsFile& file)
    : file_(file),
      request_bytes_(storage.Locate(file.name).find("://") == std::string::npos ? 8 << 10
                                                                                : 1 << 20),
      bytes_(SealedFile::AsBytes(std::make_shared<SealedFile>(storage, file, Access::kBulk))),
      metadata_(parquet::ReadMetaData(bytes_)),
      first_leaves_(FirstLeaves(*metadata_->schema())) {
  const parquet::schema::GroupNode& root = *metadata_->schema()->group_node();
  for (int i = 0; i + std::ssize(kHiddenColumns) < root.field_count(); ++i) {
    field_ids_.push_back(root.field(i)->field_id());
    field_of_id_[field_ids_.back()] = i;
  }

  for (int i = 0; i < metadata_->num_row_groups(); ++i) {
    const auto group = metadata_->RowGroup(i);
    const auto bounds = [&](HiddenColumn hidden) {
      const auto statistics = std::static_pointer_cast<parquet::Int64Statistics>(
          group->ColumnChunk(PositionOf(hidden, group->num_columns()))->statistics());
      return Bounds<int64_t>{statistics->min(), statistics->max()};
    };
    groups_.push_back({group->num_rows(), bounds(HiddenColumn::kRow), bounds(HiddenColumn::kStart),
                       bounds(HiddenColumn::kEnd)});
  }
}

Array RowsFileReader::ReadHidden(int group, HiddenColumn hidden) const {
  const int field = PositionOf(hidden, static_cast<int>(first_leaves_.size()));
  return RowGroupReader(bytes_, metadata_, group, {field}, groups_[group].count, false)
      .Next()
      ->column(0);
}

std::vector<RowInterval> RowsFileReader::ReadIntervals(int group) const {
  const Group& info = groups_[group];
  std::vector<RowInterval> intervals(info.count);
  // Most groups have one start and one end, which their statistics tell.
  const auto fill = [&](HiddenColumn hidden, Bounds<int64_t> bounds,
                        int64_t RowInterval::* member) {
    const Array column = bounds.least == bounds.most ? nullptr : ReadHidden(group, hidden);
    const int64_t* values = column ? column->data()->GetValues<int64_t>(1) : nullptr;
    for (size_t i = 0; i < intervals.size(); ++i)
      intervals[i].*member = values != nullptr ? values[i] : bounds.least;
  };
  fill(HiddenColumn::kRow, info.rows, &RowInterval::row);
  fill(HiddenColumn::kStart, info.starts, &RowInterval::start);
  fill(HiddenColumn::kEnd, info.ends, &RowInterval::end);
  return intervals;
}

std::vector<RowInterval> RowsFileReader::ReadIntervals(int group,
                                                       std::span<const int32_t> places) const {
  const Group& info = groups_[group];
  const bool reads = !info.is_regular() && !places.empty();
  const std::vector<RowInterval> all = reads ? ReadIntervals(group) : std::vector<RowInterval>();
  std::vector<RowInterval> intervals(places.size());
  std::ranges::transform(places, intervals.begin(), [&](int32_t place) {
    return reads ? all[place]
                 : RowInterval{info.rows.least + place, info.starts.least, info.ends.least};
  });
  return intervals;
}

RowsFileReader::Statistics RowsFileReader::StatisticsOf(int group, const Column& column) const {
  const auto field = field_of_id_.find(column.id);
  if (field == field_of_id_.end()) return {.may_have_value = false};
  const Type& stored = StoredSchema()->field(field->second)->type();
  // Only a widening keeps the order of values.
  const Type wider = Widen(stored, column.type);
  if (stored->num_fields() > 0 || !wider || !wider->Equals(column.type)) return {};
  const auto found =
      metadata_->RowGroup(group)->ColumnChunk(first_leaves_[field->second])->statistics();
  if (!found) return {};
  Statistics statistics;
  if (found->HasNullCount()) {
    statistics.may_have_null = found->null_count() > 0;
    statistics.may_have_value = found->null_count() < groups_[group].count;
  }
  std::shared_ptr<arrow::Scalar> least;
  std::shared_ptr<arrow::Scalar> most;
  if (!found->HasMinMax() || !parquet::arrow::StatisticsAsScalars(*found, &least, &most).ok())
    return statistics;
  const Array bounds = Unwrap(arrow::Concatenate({Unwrap(arrow::MakeArrayFromScalar(*least, 1)),
                                                  Unwrap(arrow::MakeArrayFromScalar(*most, 1))}));
  if (bounds->type()->Equals(stored)) statistics.bounds = Convert(bounds, column.type);
  return statistics;
}

Array RowsFileReader::ReadColumn(int group, const Column& column) const {
  const int64_t count = groups_[group].count;
  const auto field = field_of_id_.find(column.id);
  if (field == field_of_id_.end()) return Nulls(column.type, count);
  const Batch stored =
      RowGroupReader(bytes_, metadata_, group, {field->second}, count, true).Next();
  return ConvertLazily(stored->column(0), column.type);
}

std::vector<RowInterval> RowsFileReader::FindRows(int group, std::span<const RowId> rows,
                                                  std::vector<int32_t>& places) const {
  DebugCheckSorted(rows);
  const Group& info = groups_[group];
  rows = {std::ranges::lower_bound(rows, info.rows.least),
          std::ranges::upper_bound(rows, info.rows.most)};
  std::vector<RowInterval> found;
  if (info.is_regular()) {
    for (const RowId row : rows) {
      places.push_back(static_cast<int32_t>(row - info.rows.least));
      found.push_back({row, info.starts.least, info.ends.least});
    }
    return found;
  }
  if (rows.empty()) return found;
  const Array column = ReadHidden(group, HiddenColumn::kRow);
  const std::span ids(column->data()->GetValues<RowId>(1), column->length());
  const size_t before = places.size();
  for (auto id = ids.begin(); const RowId row : rows) {
    // The next is near as a rule, so the search gallops.
    int64_t step = 1;
    for (; step < ids.end() - id && id[step] < row; step *= 2) id += step;
    id = std::lower_bound(id, id + std::min<int64_t>(step, ids.end() - id), row);
    for (; id != ids.end() && *id == row; ++id) {
      places.push_back(static_cast<int32_t>(id - ids.begin()));
      found.push_back({row, info.starts.least, info.ends.least});
    }
  }
  const auto fill = [&](HiddenColumn hidden, Bounds<int64_t> bounds,
                        int64_t RowInterval::* member) {
    if (found.empty() || bounds.least == bounds.most) return;
    const Array values = ReadHidden(group, hidden);
    for (size_t i = 0; i < found.size(); ++i)
      found[i].*member = values->data()->GetValues<int64_t>(1)[places[before + i]];
  };
  fill(HiddenColumn::kStart, info.starts, &RowInterval::start);
  fill(HiddenColumn::kEnd, info.ends, &RowInterval::end);
  return found;
}

int64_t RowsFileReader::Stretches(int group, const std::vector<Column>& columns) const {
  if (file_.bounded || columns.empty()) return 1;
  return (DecodedBytes(bytes_, metadata_, group) / (4 * MemoryPlan::kLargestBatch)) + 1;
}

const Schema& RowsFileReader::StoredSchema() const {
  std::call_once(has_schema_,
                 [&] { Check(parquet::arrow::FromParquetSchema(metadata_->schema(), &schema_)); });
  return schema_;
}

Array RowsFileReader::Pick(int group, int field, std::span<const int32_t> places) const {
  const int leaf = first_leaves_[field];
  const auto row_group = metadata_->RowGroup(group);
  if (const auto chunk = row_group->ColumnChunk(leaf); chunk->GetOffsetIndexLocation()) {
    return PickFromPages(*bytes_, *chunk, *metadata_->schema()->Column(leaf),
                         StoredSchema()->field(field)->type(), places, request_bytes_);
  }
  const EncodedRowGroup pages(bytes_, metadata_, group);
  return pages.TypeOf(leaf) ? pages.Open(leaf)->Pick(0, places) : nullptr;
}

std::vector<Array> RowsFileReader::ReadColumns(int group, const std::vector<Column>& columns,
                                               std::span<const int32_t> places) const {
  DebugCheckSorted(places);
  // Arrow decodes a value several times faster than it can be picked.
  constexpr int64_t kSparse = 16;
  const bool picks = !columns.empty() && std::ssize(places) * kSparse <= groups_[group].count;

  std::vector<Array> values(columns.size());
  std::map<int, size_t> left;  // fields for Arrow, and their columns
  for (size_t i = 0; i < columns.size(); ++i) {
    const auto field = field_of_id_.find(columns[i].id);
    if (field == field_of_id_.end()) {
      values[i] = Nulls(columns[i].type, std::ssize(places));
    } else if (const Array picked = picks ? Pick(group, field->second, places) : nullptr) {
      values[i] = Convert(picked, columns[i].type);
    } else {
      left[field->second] = i;
    }
  }
  if (left.empty()) return values;
  std::vector<int> fields;
  for (const auto& [field, column] : left) fields.push_back(field);
  const Batch stored =
      RowGroupReader(bytes_, metadata_, group, fields, places.back() + 1, true).Next();
  std::vector<Array> decoded = stored->columns();
  for (size_t i = 0; const auto& [field, column] : left) {
    decoded[i] = ConvertLazily(decoded[i], columns[column].type);
    ++i;
  }
  decoded = Take(std::move(decoded), places);
  for (size_t i = 0; const auto& [field, column] : left) values[column] = decoded[i++];
  return values;
}

std::vector<Column> RowsFileReader::StoredColumns() const {
  const Schema& schema = StoredSchema();
  std::vector<Column> columns;
  for (int i = 0; i < std::ssize(field_ids_); ++i) {
    columns.push_back(
        {.id = field_ids_[i], .name = schema->field(i)->name(), .type = schema->field(i)->type()});
  }
  return columns;
}

}  // namespace zipchain
