// Takes a few rows from a column chunk that has an offset index, and reads only their pages.
//
// It knows the pages that parquet_chunk.h writes, which are the only ones that we give an index.
#pragma once

#include <arrow/io/type_fwd.h>

#include <span>

#include "values/arrays.h"

namespace parquet {
class ColumnChunkMetaData;
class ColumnDescriptor;
}  // namespace parquet

namespace zipchain {

// `type` is the one that Arrow would decode the leaf as, and `rows` ascend and may repeat. Pages
// that are at most `gap` bytes apart are read in one request. Throws if anything is out of place.
Array PickFromPages(arrow::io::RandomAccessFile& file, const parquet::ColumnChunkMetaData& chunk,
                    const parquet::ColumnDescriptor& leaf, const Type& type,
                    std::span<const int32_t> rows, int64_t gap);

}  // namespace zipchain
