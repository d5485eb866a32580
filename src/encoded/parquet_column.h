// The columns of a Parquet row group, read from their pages.
//
// It knows top-level booleans, signed numbers, decimals, dates, times and texts, in every encoding
// that Spark, Hive, DuckDB and Arrow write. A page with no wanted row is not decompressed.
#pragma once

#include <arrow/io/type_fwd.h>

#include "encoded/calendar.h"
#include "encoded/column.h"

namespace parquet {
class FileMetaData;
}  // namespace parquet

namespace zipchain {

class EncodedRowGroup {
 public:
  EncodedRowGroup(std::shared_ptr<arrow::io::RandomAccessFile> file,
                  std::shared_ptr<parquet::FileMetaData> metadata, int group,
                  WrittenTimes times = {});

  // The type in which a leaf's values are picked, or null if it is left to Arrow.
  Type TypeOf(int leaf) const;
  // Of a leaf that has a type. It may outlive this object.
  std::unique_ptr<EncodedColumn> Open(int leaf) const;

 private:
  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  int group_;
  WrittenTimes times_;
};

}  // namespace zipchain
