// The pages of one column chunk, in order, each in padded memory of its own that outlives the next.
#pragma once

#include <arrow/io/type_fwd.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>

#include "encoded/bits.h"

namespace parquet {
class FileMetaData;
}  // namespace parquet

namespace zipchain {

class ChunkPages {
 public:
  struct Page {
    std::shared_ptr<parquet::Page> header;  // null at the end
    Bytes bytes;                            // decompressed
  };

  ChunkPages(const std::shared_ptr<arrow::io::RandomAccessFile>& file,
             std::shared_ptr<parquet::FileMetaData> metadata, int group, int leaf);

  // `skips` is asked of each data page, before it is decompressed.
  Page Next(const std::function<bool(const parquet::DataPageStats&)>& skips);

 private:
  std::shared_ptr<parquet::FileMetaData> metadata_;
  const parquet::ColumnDescriptor& leaf_;
  parquet::ReaderProperties properties_;
  parquet::Compression::type codec_;
  std::shared_ptr<arrow::io::InputStream> stream_;
};

}  // namespace zipchain
