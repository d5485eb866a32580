#include "input/text/kept_blocks.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/check.h"

namespace zipchain {

void KeptBlocks::Add(const std::shared_ptr<arrow::Buffer>& block) {
  Invariant(!is_closed_, "no block is added after the first reading");
  room_ -= block->size();
  if (room_ >= 0) return held_.push_back(block);
  const Batch bytes =
      MakeBatch({"byte"}, {std::make_shared<arrow::UInt8Array>(block->size(), block)});
  if (!spool_)
    spool_ =
        std::make_shared<Spool>(std::make_shared<StagedFiles>(context_), bytes->schema(), true);
  spool_->Add(*bytes);
}

NextBlock KeptBlocks::Read() {
  if (!is_closed_) {
    is_closed_ = true;
    if (spool_) spool_->Close();
  }
  return [held = held_, spooled = spool_ ? spool_->Read() : nullptr,
          next = size_t{0}]() mutable -> std::shared_ptr<arrow::Buffer> {
    if (next < held.size()) return held[next++];
    const Batch bytes = spooled ? spooled() : nullptr;
    return bytes ? arrow::SliceBuffer(bytes->column_data(0)->buffers[1], 0, bytes->num_rows())
                 : nullptr;
  };
}

}  // namespace zipchain
