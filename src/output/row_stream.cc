#include "output/row_stream.h"

#include <arrow/record_batch.h>

#include "base/error.h"

namespace zipchain {
namespace {

class StreamReader final : public arrow::RecordBatchReader {
 public:
  StreamReader(Context context, RowStream stream)
      : context_(std::move(context)), stream_(std::move(stream)) {}

  Schema schema() const override { return stream_.schema; }

  arrow::Status ReadNext(Batch* batch) override {
    *batch = nullptr;
    // After an error the rest must not pass for the whole.
    if (status_.ok()) status_ = Guard([&] { *batch = Next(); });
    return status_;
  }

  Tasks<Batch> TakeTasks() { return std::exchange(stream_.tasks, nullptr); }

 private:
  Batch Next() {
    if (Tasks<Batch> tasks = TakeTasks()) {
      batches_.emplace(
          context_, Then(std::move(tasks), [schema = stream_.schema](const Batch& rows) {
            return rows
                       ? arrow::RecordBatch::Make(schema, rows->num_rows(), Decode(rows)->columns())
                       : rows;
          }));
    }
    while (const auto rows = batches_ ? batches_->Next() : std::nullopt) {
      if (*rows && (*rows)->num_rows() > 0) return *rows;
    }
    batches_.reset();
    return nullptr;
  }

  Context context_;
  RowStream stream_;
  std::optional<Pipeline<Batch>> batches_;
  arrow::Status status_;
};

}  // namespace

std::shared_ptr<arrow::RecordBatchReader> AsReader(const Context& context, RowStream stream) {
  return std::make_shared<StreamReader>(context, std::move(stream));
}

RowStream AsStream(arrow::RecordBatchReader& reader) {
  auto* ours = dynamic_cast<StreamReader*>(&reader);
  if (Tasks<Batch> tasks = ours != nullptr ? ours->TakeTasks() : nullptr)
    return {reader.schema(), std::move(tasks)};
  return {reader.schema(), [&reader]() -> std::function<Batch()> {
            const Batch rows = Unwrap(reader.Next());
            if (!rows) return {};
            return [rows] { return Batch(rows); };
          }};
}

}  // namespace zipchain
