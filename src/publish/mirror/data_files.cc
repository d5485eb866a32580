#include "publish/mirror/data_files.h"

#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>

#include <numeric>

#include "output/file_writer.h"
#include "publish/mirror/positions.h"
#include "sort/batch_sorter.h"
#include "table/rows/hidden_columns.h"
#include "table/rows/rows_file_writer.h"
#include "values/sort_key.h"

namespace zipchain {
namespace {

struct ShownVersions {
  Batch rows;  // or null
  std::vector<RowInterval> intervals;
};

class DataWriter {
 public:
  DataWriter(Draft& draft, const MirrorFormat& format, Schema schema)
      : draft_(draft),
        format_(format),
        schema_(std::move(schema)),
        positions_(draft.context, draft.staged_positions, PositionColumns()) {}

  // Ends with a file of its own.
  void Write(bool open, Tasks<ShownVersions> tasks) {
    Pipeline batches(draft_.context, std::move(tasks));
    while (const auto batch = batches.Next()) {
      if (batch->rows) Add(open, *batch);
    }
    Close();
  }

  std::vector<DataFile> files() && { return std::move(files_); }

 private:
  void Add(bool open, const ShownVersions& versions) {
    constexpr int64_t kFileBytes = int64_t{256} << 20;
    if (!writer_) {
      files_.push_back(
          {{.name = draft_.staged.NewName("data", ".parquet"), .added = draft_.snapshot}, open});
      out_ = draft_.files->Create(files_.back().name);
      writer_ = format_.open_writer(draft_, out_, schema_, files_.back());
    }
    std::vector<int64_t> positions(versions.intervals.size());
    std::iota(positions.begin(), positions.end(), files_.back().rows);
    positions_.Add(WithIntervals(PositionColumns(),
                                 {FromNumbers(std::move(positions), arrow::int64())},
                                 versions.intervals));
    writer_->Add(versions.rows);
    files_.back().rows += versions.rows->num_rows();
    if (files_.back().rows >= draft_.context.tuning().published_rows ||
        Unwrap(out_->Tell()) >= kFileBytes)
      Close();
  }

  void Close() {
    if (!writer_) return;
    std::exchange(writer_, nullptr)->Finish();
    files_.back().bytes = Unwrap(out_->Tell());
    Check(out_->Close());
    files_.back().positions = positions_.Finish();
  }

  Draft& draft_;
  const MirrorFormat& format_;
  Schema schema_;
  RowsFileWriter positions_;
  OutputBytes out_;
  std::unique_ptr<FileWriter> writer_;
  std::vector<DataFile> files_;
};

}  // namespace

std::vector<DataFile> WriteDataFiles(Draft& draft, const MirrorFormat& format,
                                     const ShapePresenter& presenter, const Schema& schema,
                                     const Tasks<Batch>& versions) {
  const auto show = [&](const Batch& batch) {
    return ShownVersions{presenter.Show(*batch), IntervalsOf(*batch)};
  };
  BatchSorter closed(draft.context);
  DataWriter writer(draft, format, schema);
  writer.Write(true, Then(versions, [&](const Batch& batch) {
                 if (!batch) return ShownVersions();
                 const Array& ends = ColumnOf(*batch, HiddenColumn::kEnd);
                 std::vector<int32_t> open;
                 std::vector<int32_t> others;
                 for (int32_t i = 0; const Instant end : ToNumbers(*ends))
                   (end == kOpenEnd ? open : others).push_back(i++);
                 closed.Add(batch, others, SortKeys({Take(ends, others)}));
                 return open.empty() ? ShownVersions() : show(Take(batch, open));
               }));
  writer.Write(false, Then(Then(closed.Finish(), WithoutKeys), show));
  return std::move(writer).files();
}

}  // namespace zipchain
