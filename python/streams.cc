#include "streams.h"

#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

namespace zipchain::python {
namespace {

constexpr const char* kStreamName = "arrow_array_stream";

void ReleaseStream(void* pointer) noexcept {
  const std::unique_ptr<ArrowArrayStream> stream(static_cast<ArrowArrayStream*>(pointer));
  if (stream->release != nullptr) stream->release(stream.get());
}

}  // namespace

Rows ImportStream(const nb::capsule& capsule) {
  void* stream = PyCapsule_GetPointer(capsule.ptr(), kStreamName);
  if (stream == nullptr) throw nb::python_error();
  const nb::gil_scoped_release release;
  const auto rows = arrow::ImportRecordBatchReader(static_cast<ArrowArrayStream*>(stream));
  if (!rows.ok()) throw nb::type_error(rows.status().message().c_str());
  return *rows;
}

std::vector<std::pair<std::string, std::string>> MetadataOf(const nb::capsule& capsule) {
  void* exported = PyCapsule_GetPointer(capsule.ptr(), "arrow_schema");
  if (exported == nullptr) throw nb::python_error();
  const auto schema = arrow::ImportSchema(static_cast<ArrowSchema*>(exported));
  if (!schema.ok()) throw nb::type_error(schema.status().message().c_str());
  std::vector<std::pair<std::string, std::string>> pairs;
  for (int64_t i = 0; (*schema)->HasMetadata() && i < (*schema)->metadata()->size(); ++i)
    pairs.emplace_back((*schema)->metadata()->key(i), (*schema)->metadata()->value(i));
  return pairs;
}

class Query::Reader final : public arrow::RecordBatchReader {
 public:
  explicit Reader(std::shared_ptr<Query> query) : query_(std::move(query)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return query_->schema_; }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    arrow::Status status = rows_ ? arrow::Status::OK() : query_->Take().Value(&rows_);
    if (status.ok()) status = rows_->ReadNext(batch);
    const std::scoped_lock lock(query_->mutex_);
    return query_->failure_ = status;
  }

 private:
  std::shared_ptr<Query> query_;
  Rows rows_;
};

Query::Query(std::shared_ptr<Watch> watch, const Reply& reply)
    : watch_(std::move(watch)),
      schema_(reply.rows->schema()),
      again_(reply.again),
      runtime_(reply.runtime),
      first_(reply.rows) {}

arrow::Result<Rows> Query::Take() {
  if (const std::scoped_lock lock(mutex_); first_) return std::exchange(first_, nullptr);
  if (!again_)
    return arrow::Status::Invalid("these rows can be read only once; keep them with to_arrow()");
  return again_();
}

nb::capsule Query::ExportStream() {
  auto stream = std::make_unique<ArrowArrayStream>();
  watch_->Run([&] {
    return arrow::ExportRecordBatchReader(std::make_shared<Reader>(shared_from_this()),
                                          stream.get());
  });
  return {stream.release(), kStreamName, ReleaseStream};
}

void Query::RaiseFailure() {
  watch_->Run([&] {
    const std::scoped_lock lock(mutex_);
    return failure_;
  });
}

}  // namespace zipchain::python
