#include "sort/spool.h"

#include <arrow/io/buffered.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/util/compression.h>

#include "base/error.h"
#include "values/sizes.h"

namespace zipchain {

Spool::Spool(std::shared_ptr<StagedFiles> scratch, const Schema& schema, bool compress)
    : scratch_(std::move(scratch)),
      name_(scratch_->NewName("", ".arrows")),
      out_(Unwrap(arrow::io::BufferedOutputStream::Create(1 << 18, arrow::default_memory_pool(),
                                                          scratch_->storage().Create(name_)))) {
  auto options = arrow::ipc::IpcWriteOptions::Defaults();
  options.use_threads = false;
  if (compress) options.codec = Unwrap(arrow::util::Codec::Create(arrow::Compression::LZ4_FRAME));
  writer_ = Unwrap(arrow::ipc::MakeStreamWriter(out_, schema, options));
}

Spool::~Spool() {
  BestEffort([&] { Check(out_->Abort()); });
  BestEffort([&] { scratch_->storage().Remove(name_); });
}

void Spool::Add(const arrow::RecordBatch& batch) {
  largest_bytes_ = std::max(largest_bytes_, BytesOf(batch));
  Check(writer_->WriteRecordBatch(batch));
}

void Spool::Close() {
  Check(writer_->Close());
  Check(out_->Close());
}

std::function<Batch()> Spool::Read() const {
  auto options = arrow::ipc::IpcReadOptions::Defaults();
  options.use_threads = false;
  const auto reader = Unwrap(arrow::ipc::RecordBatchStreamReader::Open(
      scratch_->storage().Open(name_, Access::kBulk), options));
  return [self = shared_from_this(), reader] { return Unwrap(reader->Next()); };
}

}  // namespace zipchain
