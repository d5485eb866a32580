// A few values of a flat column of the table's Parquet files, taken from its pages.
//
// At 0.15% every page holds a wanted row, so the cost is in what is decoded beside it. A page with
// none is not even decompressed, NULLs are counted a word at a time, plain and dictionary values
// are stepped over, and only deltas must be summed.
#pragma once

#include <span>

#include "values/arrays.h"

namespace parquet {
class RowGroupReader;
}  // namespace parquet

namespace zipchain {

// Null if the column's type is none that it knows. `places` ascend within the row group.
Array PickFromPages(parquet::RowGroupReader& group, int leaf, std::span<const int32_t> places);

}  // namespace zipchain
