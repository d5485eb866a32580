// Encodes the rows that one column has in a row group, in memory and apart from any file.
//
// Pages are of version 1, and plain or of a dictionary unless deltas are asked for, so every engine
// reads them. Flat columns are encoded here, a whole column at a step; any other by Arrow.
#pragma once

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
};

struct ChunkStyle {
  std::shared_ptr<parquet::WriterProperties> properties;  // of the file
  std::shared_ptr<parquet::ArrowWriterProperties> of_arrow;
  bool deltas = false;  // for integers, times and decimals
  bool statistics = false;
  int64_t page_rows = 0;
};

// A chunk for each leaf of the field, of which `first_leaf` describes the first.
std::vector<ParquetChunk> EncodeField(const std::shared_ptr<arrow::Field>& field,
                                      const parquet::ColumnDescriptor& first_leaf,
                                      std::vector<Array> parts, const ChunkStyle& style);

}  // namespace zipchain
