#include "input/stream_source.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>

#include "base/error.h"
#include "input/formats.h"
#include "input/input_unit.h"
#include "sort/spool.h"
#include "values/sizes.h"

namespace zipchain {
namespace {

using NextBatch = std::function<Batch()>;

// Cuts the batches of a stream to size, and leaves out the empty ones.
NextBatch Sliced(const Context& context, std::shared_ptr<arrow::RecordBatchReader> stream) {
  return
      [context, stream = std::move(stream), rest = Batch(), rows = int64_t{0}]() mutable -> Batch {
        context.CheckInterrupt();
        while (!rest || rest->num_rows() == 0) {
          rest = Unwrap(stream->Next());
          if (!rest) return nullptr;
          const int64_t row_bytes = 1 + (BytesOf(*rest) / std::max<int64_t>(rest->num_rows(), 1));
          rows = std::clamp<int64_t>(context.memory().batch() / row_bytes, 1,
                                     context.tuning().row_group_rows);
        }
        const int64_t taken = std::min(rows, rest->num_rows());
        return std::exchange(rest, rest->Slice(taken))->Slice(0, taken);
      };
}

NextBatch Chained(std::shared_ptr<const std::vector<Batch>> first, NextBatch then) {
  return [first = std::move(first), then = std::move(then), i = size_t{0}]() mutable {
    if (i < first->size()) return (*first)[i++];
    return then ? then() : nullptr;
  };
}

InputUnit OpenStream(const Context& context, const Input& input, bool once) {
  InputUnit opened{.name = "the stream"};
  const NextBatch next = [shared = std::make_shared<NextBatch>(Sliced(context, input.stream))] {
    return (*shared)();
  };
  const auto held = std::make_shared<std::vector<Batch>>(1, next());
  opened.columns = input.stream->schema()->fields();
  if (!held->front()) return opened;
  NameColumns(opened, input.columns);

  std::shared_ptr<Spool> spool;
  int64_t bytes = 0;
  while (const Batch rows = once ? nullptr : next()) {
    bytes += BytesOf(*rows);
    if (bytes <= context.memory().kept_stream()) {
      held->push_back(rows);
      continue;
    }
    if (!spool)
      spool = std::make_shared<Spool>(std::make_shared<StagedFiles>(context), rows->schema(), true);
    spool->Add(*rows);
  }
  if (spool) spool->Close();

  opened.read = [=, names = arrow::Schema(opened.columns).field_names()](
                    const ColumnChoice& /*choice*/) -> InputPieces {
    const NextBatch rest = spool ? spool->Read() : NextBatch();
    return [names, batches = Chained(held, once ? next : rest)]() -> std::optional<InputPiece> {
      const Batch rows = batches();
      if (!rows) return std::nullopt;
      return InputPiece{rows->num_rows(), 0, [named = MakeBatch(names, rows->columns())]() mutable {
                          return DecodedRows{std::exchange(named, nullptr)};
                        }};
    };
  };
  return opened;
}

class StreamSource final : public Source {
 public:
  StreamSource(Context context, Input input)
      : context_(std::move(context)), input_(std::move(input)) {}

  SourceTraits traits() const override {
    return LayerOf(input_) ? TraitsOfFormat(input_) : SourceTraits();
  }
  OpenedUnits Open(const TableHints& /*hints*/, bool once) override {
    RequireOptionsTaken(input_, {});
    InputUnit unit = OpenStream(context_, input_, once);
    return {unit.name, {unit}};
  }

 private:
  Context context_;
  Input input_;
};

}  // namespace

std::unique_ptr<Source> OpenStreamSource(const Context& context, const Input& input) {
  return std::make_unique<StreamSource>(context, input);
}

}  // namespace zipchain
