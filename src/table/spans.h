// Batches of versions: some of a table's columns, and then the three columns of a Span.
#pragma once

#include <array>
#include <span>

#include "history/fold.h"
#include "table/definition.h"

namespace zipchain {

inline constexpr std::array<const char*, 3> kSpanColumns = {"_zc_row", "_zc_start", "_zc_end"};

// `values` has an array for each of `columns`.
Batch WithSpans(const std::vector<Column>& columns, std::vector<Array> values,
                std::span<const Span> spans);
std::vector<Span> SpansOf(const arrow::RecordBatch& versions);
std::vector<Array> ValuesOf(const arrow::RecordBatch& versions);

// Sums of these compare two sets of spans in any order.
uint64_t DigestOf(const Span& span);

}  // namespace zipchain
