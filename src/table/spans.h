// Batches of versions: some of a table's columns, and then the three columns of a Span. No other
// file knows where those three are.
#pragma once

#include <array>
#include <span>

#include "history/fold.h"
#include "table/definition.h"

namespace zipchain {

enum class SpanPart : uint8_t { kRow, kStart, kEnd };
inline constexpr std::array<const char*, 3> kSpanColumns = {"_zc_row", "_zc_start", "_zc_end"};

// Where a part is among `count` columns, fields or leaves, which end with the spans.
constexpr int PositionOf(SpanPart part, int count) {
  return count - static_cast<int>(kSpanColumns.size()) + static_cast<int>(part);
}
const Array& ColumnOf(const arrow::RecordBatch& versions, SpanPart part);

// `values` has an array for each of `columns`.
Batch WithSpans(const std::vector<Column>& columns, std::vector<Array> values,
                std::span<const Span> spans);
std::vector<Span> SpansOf(const arrow::RecordBatch& versions);
std::vector<Array> ValuesOf(const arrow::RecordBatch& versions);

// Sums of these compare two sets of spans in any order.
uint64_t DigestOf(const Span& span);

}  // namespace zipchain
