// Encodes the rows that one column has in a row group, in memory and apart from any file.
//
// Pages are of version 1, and plain or of a dictionary unless deltas are asked for, so every engine
// reads them. Flat columns are encoded here, a whole column at a step; any other by Arrow.
#pragma once

#include <parquet/page_index.h>
#include <parquet/statistics.h>

#include <map>

#include "encoded/bits.h"

namespace parquet {
class ArrowWriterProperties;
class WriterProperties;
}  // namespace parquet

namespace zipchain {

// One leaf's pages, with their headers.
struct ParquetChunk {
  Bytes bytes;
  int64_t values = 0;
  int64_t dictionary_bytes = 0;  // of its first page, if that is a dictionary
  int64_t uncompressed_bytes = 0;
  std::map<parquet::Encoding::type, int32_t> data_pages;
  parquet::EncodedStatistics statistics;
  bool is_compressed = true;
  // Of its data pages, with offsets from its own start; none if Arrow encoded it.
  std::vector<parquet::PageLocation> locations;
};

// How a column's pages are cut and whether they are compressed, as a trial on some rows has shown.
// It is kept from one row group to the next, since a trial costs a part of a chunk.
struct PagePlan {
  int64_t rows = 0;
  bool compresses = true;
  bool has_dictionary = false;  // whether the chunk of the trial had one
  int chunks_left = 0;          // until the next trial
};

struct ChunkStyle {
  std::shared_ptr<parquet::WriterProperties> properties;  // of the file
  std::shared_ptr<parquet::ArrowWriterProperties> of_arrow;
  bool deltas = false;  // for integers, times, decimals and the lengths of texts
  bool small_pages = false;
  bool statistics = false;
  int64_t page_rows = 0;  // at most
};

// A chunk for each leaf of the field, of which `first_leaf` describes the first.
std::vector<ParquetChunk> EncodeField(const std::shared_ptr<arrow::Field>& field,
                                      const parquet::ColumnDescriptor& first_leaf,
                                      std::vector<Array> parts, const ChunkStyle& style,
                                      PagePlan& plan);

}  // namespace zipchain
