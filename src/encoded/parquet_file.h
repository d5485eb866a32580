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
  // For integers, times, decimals and the lengths of texts. Not every engine reads them.
  bool deltas = false;
  // Small pages and their offset index, so that a few rows are cheap to read.
  bool offset_index = false;
  bool page_checksums = false;
  // Bounds that are longer are left out, since every reader of the file pays for its footer.
  size_t longest_bound = 4096;
  bool bounds_nested_values = true;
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
  // Writes the offset index and the footer, and leaves the output open.
  std::shared_ptr<parquet::FileMetaData> Finish(
      const std::shared_ptr<const arrow::KeyValueMetadata>& notes = nullptr);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace zipchain
