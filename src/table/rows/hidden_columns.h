// Batches of versions: some of a table's columns, and then the three columns of a RowInterval. No
// other file knows where those three are.
#pragma once

#include <array>
#include <span>

#include "history/fold.h"
#include "table/definition.h"

namespace zipchain {

enum class HiddenColumn : uint8_t { kRow, kStart, kEnd };
inline constexpr std::array<const char*, 3> kHiddenColumns = {"_zc_row", "_zc_start", "_zc_end"};

// Where a column is among `count` columns, fields or leaves, which end with the intervals.
constexpr int PositionOf(HiddenColumn column, int count) {
  return count - static_cast<int>(kHiddenColumns.size()) + static_cast<int>(column);
}
const Array& ColumnOf(const arrow::RecordBatch& versions, HiddenColumn column);

// `values` has an array for each of `columns`.
Batch WithIntervals(const std::vector<Column>& columns, std::vector<Array> values,
                    std::span<const RowInterval> intervals);
std::vector<RowInterval> IntervalsOf(const arrow::RecordBatch& versions);
std::vector<Array> ValuesOf(const arrow::RecordBatch& versions);

// Sums of these compare two sets of intervals in any order.
uint64_t DigestOf(const RowInterval& interval);

}  // namespace zipchain
