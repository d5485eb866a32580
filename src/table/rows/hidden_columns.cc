#include "table/rows/hidden_columns.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "base/check.h"
#include "hashing/hashing.h"

namespace zipchain {

Batch WithIntervals(const std::vector<Column>& columns, std::vector<Array> values,
                    std::span<const RowInterval> intervals) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Column::name);
  names.insert(names.end(), kHiddenColumns.begin(), kHiddenColumns.end());
  for (const auto field : {&RowInterval::row, &RowInterval::start, &RowInterval::end}) {
    std::vector<int64_t> numbers(intervals.size());
    std::ranges::transform(intervals, numbers.begin(), field);
    values.push_back(FromNumbers(std::move(numbers), arrow::int64()));
  }
  return MakeBatch(names, values);
}

const Array& ColumnOf(const arrow::RecordBatch& versions, HiddenColumn column) {
  const int place = PositionOf(column, versions.num_columns());
  Invariant(
      place >= 0 && versions.column_name(place) == kHiddenColumns[static_cast<size_t>(column)],
      "a batch of versions ends with their spans");
  return versions.columns()[place];
}

std::vector<RowInterval> IntervalsOf(const arrow::RecordBatch& versions) {
  const auto numbers = [&](HiddenColumn column) {
    return ColumnOf(versions, column)->data()->GetValues<int64_t>(1);
  };
  const int64_t* rows = numbers(HiddenColumn::kRow);
  const int64_t* starts = numbers(HiddenColumn::kStart);
  const int64_t* ends = numbers(HiddenColumn::kEnd);
  std::vector<RowInterval> intervals(versions.num_rows());
  for (size_t i = 0; i < intervals.size(); ++i) intervals[i] = {rows[i], starts[i], ends[i]};
  return intervals;
}

std::vector<Array> ValuesOf(const arrow::RecordBatch& versions) {
  return {versions.columns().begin(), versions.columns().end() - kHiddenColumns.size()};
}

uint64_t DigestOf(const RowInterval& interval) {
  return Combine(Combine(interval.row, interval.start), interval.end);
}

}  // namespace zipchain
