#include "table/rows/rows_file_writer.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "encoded/parquet_file.h"
#include "values/sizes.h"

namespace zipchain {
namespace {

constexpr int64_t kBlock = int64_t{1} << 13;

Schema SchemaOf(const std::vector<Column>& columns) {
  arrow::FieldVector fields;
  for (const Column& column : columns) {
    fields.push_back(
        arrow::field(column.name, column.type,
                     arrow::key_value_metadata({"PARQUET:field_id"}, {Cat(column.id)})));
  }
  for (const char* name : kHiddenColumns)
    fields.push_back(arrow::field(name, arrow::int64(), false));
  return arrow::schema(fields);
}

std::vector<Batch> InRowOrder(const std::vector<Batch>& versions,
                              const std::vector<RowInterval>& intervals) {
  if (std::ranges::is_sorted(intervals)) return versions;
  std::vector<int32_t> order(intervals.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int32_t i) { return intervals[i]; });
  return {Take(Concatenate(versions), order)};
}

}  // namespace

class RowsFileWriter::File {
 public:
  File(StagedFiles& staging, const std::vector<Column>& columns)
      : out_(std::make_shared<SealedWriter>(
            staging.storage(), staging.NewName(columns.empty() ? "ends" : "rows", ".parquet"),
            kBlock)),
        writer_(out_, SchemaOf(columns),
                {.deltas = true,
                 .offset_index = true,
                 .longest_bound = 64,
                 .bounds_nested_values = false}) {}

  int64_t groups() const { return groups_; }

  void WriteGroup(const Context& context, const std::vector<Batch>& versions) {
    std::vector<RowInterval> intervals;
    for (const Batch& part : versions) Append(intervals, IntervalsOf(*part));
    for (const RowInterval& interval : intervals) {
      file_.rows.Include(interval.row);
      if (interval.empty()) continue;
      file_.starts.Include(interval.start);
      file_.ends.Include(interval.end);
    }
    file_.count += std::ssize(intervals);
    ++groups_;
    writer_.WriteGroup(context, InRowOrder(versions, intervals));
  }

  RowsFile Finish() {
    writer_.Flush();
    out_->EndBody();
    writer_.Finish();
    static_cast<FileRef&>(file_) = out_->Finish();
    file_.bounded = true;
    return file_;
  }

 private:
  std::shared_ptr<SealedWriter> out_;
  ParquetFileWriter writer_;
  RowsFile file_;
  int64_t groups_ = 0;
};

RowsFileWriter::RowsFileWriter(const Context& context, StagedFiles& staging,
                               std::vector<Column> columns)
    : context_(context),
      staging_(staging),
      columns_(std::move(columns)),
      group_rows_(context.tuning().row_group_rows),
      group_bytes_(context.memory().batch()),
      file_groups_(columns_.empty() ? INT64_MAX : context.tuning().file_row_groups) {}

RowsFileWriter::RowsFileWriter(RowsFileWriter&& other) noexcept = default;
RowsFileWriter::~RowsFileWriter() = default;

void RowsFileWriter::Add(const Batch& versions) {
  for (int64_t done = 0; done < versions->num_rows();) {
    const Batch part = FirstBytes(versions->Slice(done, group_rows_ - pending_rows_), group_bytes_);
    done += part->num_rows();
    pending_.push_back(part);
    pending_rows_ += part->num_rows();
    pending_bytes_ += BytesOf(*part);
    // A batch that nearly fills a group is written as it is, so the next is not cut in two.
    if (pending_rows_ * 4 >= group_rows_ * 3 || pending_bytes_ >= group_bytes_)
      WriteGroup(context_.Alone());
  }
}

void RowsFileWriter::WriteGroup(const Context& context) {
  pending_rows_ = pending_bytes_ = 0;
  if (!file_) file_ = std::make_unique<File>(staging_, columns_);
  file_->WriteGroup(context, std::exchange(pending_, {}));
  if (file_->groups() == file_groups_) files_.push_back(std::exchange(file_, nullptr)->Finish());
}

std::vector<RowsFile> RowsFileWriter::Finish() {
  // The last group is all of a small load, and is worth every thread.
  if (!pending_.empty()) WriteGroup(columns_.empty() ? context_.Alone() : context_);
  if (file_) files_.push_back(std::exchange(file_, nullptr)->Finish());
  return std::exchange(files_, {});
}

RowsWriter::RowsWriter(const Context& context, StagedFiles& staging,
                       const std::vector<Column>& columns) {
  for (int i = 0; i < context.threads(); ++i) writers_.emplace_back(context, staging, columns);
}

std::vector<RowsFile> RowsWriter::Finish() {
  std::vector<RowsFile> files;
  for (RowsFileWriter& writer : writers_) Append(files, writer.Finish());
  std::ranges::sort(files, {}, [](const RowsFile& file) { return file.rows.least; });
  return files;
}

}  // namespace zipchain
