// Writes a Parquet file, for the table itself and for users alike.
#pragma once

#include <arrow/util/type_fwd.h>

#include "base/context.h"
#include "storage/file_tree.h"
#include "values/arrays.h"

namespace parquet {
class FileMetaData;
}  // namespace parquet

namespace zipchain {

struct ParquetStyle {
  arrow::Compression::type codec = arrow::Compression::ZSTD;
  bool decimals_as_integers = true;
  bool deltas = false;            // for integers, times and decimals; not every engine reads them
  int first_with_statistics = 0;  // of the fields
  bool int96_times = false;
};

class ParquetFileWriter {
 public:
  ParquetFileWriter(OutputBytes out, Schema schema, const ParquetStyle& style);
  ~ParquetFileWriter();

  // The batches, which have some rows, make one row group. Text may come as a dictionary.
  void WriteGroup(const Context& context, const std::vector<Batch>& batches);
  // The last group may be held back until this or Finish.
  void Flush();
  // Writes the footer, and leaves the output open.
  std::shared_ptr<parquet::FileMetaData> Finish(
      const std::shared_ptr<const arrow::KeyValueMetadata>& notes = nullptr);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace zipchain
