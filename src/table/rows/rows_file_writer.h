// Writes batches of versions as the table's Parquet files: rows/ with columns, ends/ with none.
#pragma once

#include "storage/staged_files.h"
#include "table/log/state.h"
#include "table/rows/hidden_columns.h"

namespace zipchain {

class RowsFileWriter {
 public:
  RowsFileWriter(const Context& context, StagedFiles& staging, std::vector<Column> columns);
  RowsFileWriter(RowsFileWriter&& other) noexcept;
  ~RowsFileWriter();

  // Each row group is put in order of row id. Ends must come in that order, and make one file.
  void Add(const Batch& versions);
  std::vector<RowsFile> Finish();

 private:
  class File;
  void WriteGroup(const Context& context);

  Context context_;
  StagedFiles& staging_;
  std::vector<Column> columns_;
  int64_t group_rows_;
  int64_t group_bytes_;
  int64_t file_groups_;
  std::vector<Batch> pending_;
  int64_t pending_rows_ = 0;
  int64_t pending_bytes_ = 0;
  std::unique_ptr<File> file_;
  std::vector<RowsFile> files_;
};

// A writer for each thread.
class RowsWriter {
 public:
  RowsWriter(const Context& context, StagedFiles& staging, const std::vector<Column>& columns);

  void Add(int worker, const Batch& versions) { writers_[worker].Add(versions); }
  std::vector<RowsFile> Finish();

 private:
  std::vector<RowsFileWriter> writers_;
};

}  // namespace zipchain
