// What reading Parquet needs, for the table's own files and for users' alike.
#pragma once

#include <parquet/arrow/reader.h>
#include <parquet/properties.h>

#include "values/arrays.h"

namespace zipchain {

// Reads the chosen top-level fields of one row group, in the order of the file.
class RowGroupReader {
 public:
  // With `dictionaries`, text of few distinct values comes as dictionary arrays.
  RowGroupReader(std::shared_ptr<arrow::io::RandomAccessFile> file,
                 std::shared_ptr<parquet::FileMetaData> metadata, int group,
                 const std::vector<int>& fields, int64_t batch_rows, bool dictionaries,
                 arrow::TimeUnit::type int96_unit = arrow::TimeUnit::MICRO);

  // Null at the end.
  Batch Next();

 private:
  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
};

std::unique_ptr<parquet::arrow::FileReader> OpenParquet(
    std::shared_ptr<arrow::io::RandomAccessFile> file);

// For the pages of one row group.
std::unique_ptr<parquet::ParquetFileReader> OpenPages(
    std::shared_ptr<arrow::io::RandomAccessFile> file,
    std::shared_ptr<parquet::FileMetaData> metadata, int group);

// The first leaf of each top-level field.
std::vector<int> FirstLeaves(const parquet::SchemaDescriptor& schema);

// About what a row group takes once it is decoded, and not much less. A page may stand for any
// number of copies of a dictionary's entry, so this may read the dictionaries.
int64_t DecodedBytes(const std::shared_ptr<arrow::io::RandomAccessFile>& file,
                     const std::shared_ptr<parquet::FileMetaData>& metadata, int group);

}  // namespace zipchain
