// What rows take in memory. Batches, row groups and merges are bounded by this and never by a count
// of rows alone. A dictionary counts as decoded, since any later step may decode it.
#pragma once

#include "values/arrays.h"

namespace zipchain {

int64_t BytesOf(const arrow::Array& array);
int64_t BytesOf(const arrow::RecordBatch& batch);
// Of each row.
std::vector<int64_t> BytesOfRows(const arrow::RecordBatch& batch);

// The first rows that take about `bytes` at most, and one at least.
Batch FirstBytes(const Batch& batch, int64_t bytes);

}  // namespace zipchain
