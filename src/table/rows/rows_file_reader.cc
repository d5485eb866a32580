#include "table/rows/rows_file_reader.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <parquet/exception.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <map>

#include "base/check.h"
#include "base/error.h"
#include "base/memory_plan.h"
#include "encoded/parquet_column.h"
#include "encoded/parquet_reader.h"
#include "values/convert.h"

namespace zipchain {

RowsFileReader::RowsFileReader(FileTree& storage, const RowsFile& file)
    : bounded_(file.bounded),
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

std::vector<RowInterval> RowsFileReader::FindRows(int group, std::span<const RowId> rows,
                                                  std::vector<int32_t>& places) const {
  DebugCheckSorted(rows);
  const Group& info = groups_[group];
  rows = {std::ranges::lower_bound(rows, info.rows.least),
          std::ranges::upper_bound(rows, info.rows.most)};
  const bool is_regular = info.rows.most - info.rows.least + 1 == info.count &&
                          info.starts.least == info.starts.most &&
                          info.ends.least == info.ends.most;
  std::vector<RowInterval> found;
  if (is_regular) {
    for (const RowId row : rows) {
      places.push_back(static_cast<int32_t>(row - info.rows.least));
      found.push_back({row, info.starts.least, info.ends.least});
    }
    return found;
  }
  const std::vector<RowInterval> stored = ReadIntervals(group);
  for (int32_t i = 0; i < std::ssize(stored) && !rows.empty(); ++i) {
    if (rows[0] < stored[i].row) rows = {std::ranges::lower_bound(rows, stored[i].row), rows.end()};
    if (rows.empty() || rows[0] != stored[i].row) continue;
    places.push_back(i);
    found.push_back(stored[i]);
  }
  return found;
}

int64_t RowsFileReader::Stretches(int group, const std::vector<Column>& columns) const {
  if (bounded_ || columns.empty()) return 1;
  return (DecodedBytes(bytes_, metadata_, group) / (4 * MemoryPlan::kLargestBatch)) + 1;
}

std::vector<Array> RowsFileReader::ReadColumns(int group, const std::vector<Column>& columns,
                                               std::span<const int32_t> places) const {
  DebugCheckSorted(places);
  // Arrow decodes a value several times faster than it can be picked.
  constexpr int64_t kSparse = 16;
  const bool picks = !columns.empty() && std::ssize(places) * kSparse <= places.back() + 1;
  const auto pages = picks ? std::make_unique<EncodedRowGroup>(bytes_, metadata_, group) : nullptr;

  std::vector<Array> values(columns.size());
  std::map<int, size_t> left;  // fields for Arrow, and their columns
  for (size_t i = 0; i < columns.size(); ++i) {
    const auto field = field_of_id_.find(columns[i].id);
    if (field == field_of_id_.end()) {
      values[i] = Nulls(columns[i].type, std::ssize(places));
    } else if (const int leaf = first_leaves_[field->second]; pages && pages->TypeOf(leaf)) {
      values[i] = Convert(pages->Open(leaf)->Pick(0, places), columns[i].type);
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
  Schema schema;
  Check(OpenParquet(bytes_)->GetSchema(&schema));
  std::vector<Column> columns;
  for (int i = 0; i < std::ssize(field_ids_); ++i) {
    columns.push_back(
        {.id = field_ids_[i], .name = schema->field(i)->name(), .type = schema->field(i)->type()});
  }
  return columns;
}

}  // namespace zipchain
