// Batches of one schema in a temporary file, which goes with the last pointer to the spool.
#pragma once

#include "storage/staged_files.h"
#include "values/arrays.h"

namespace arrow::ipc {
class RecordBatchWriter;
}  // namespace arrow::ipc

namespace zipchain {

class Spool : public std::enable_shared_from_this<Spool> {
 public:
  Spool(std::shared_ptr<StagedFiles> scratch, const Schema& schema, bool compress);
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  void Add(const arrow::RecordBatch& batch);
  // Of the largest batch, decoded. A reader holds one batch at a time.
  int64_t largest_bytes() const { return largest_bytes_; }
  // Ends the adding.
  void Close();
  // Each call of the result gives the next batch, and null at the end.
  std::function<Batch()> Read() const;

 private:
  std::shared_ptr<StagedFiles> scratch_;
  std::string name_;
  int64_t largest_bytes_ = 0;
  OutputBytes out_;
  std::shared_ptr<arrow::ipc::RecordBatchWriter> writer_;
};

}  // namespace zipchain
