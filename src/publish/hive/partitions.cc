#include "publish/hive/partitions.h"

#include <arrow/array.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "base/error.h"
#include "hashing/hashing.h"
#include "history/time_text.h"
#include "publish/shape_presenter.h"
#include "sort/batch_sorter.h"
#include "table/rows/hidden_columns.h"
#include "table/rows/scan.h"
#include "values/sort_key.h"

namespace zipchain {
namespace {

// A flat folder is one partition, which counts as the open one.
class Partitioner {
 public:
  Partitioner(const TimeModel& time_model, const FolderShape& shape)
      : time_model_(time_model), shape_(shape), flat_(!shape.hive.partitioned()) {}

  Instant open() const { return time_model_.PartitionDay(kOpenEnd); }
  Instant Of(Instant end) const { return time_model_.PartitionDay(flat_ ? kOpenEnd : end); }
  std::string Name(Instant day) const { return flat_ ? "" : shape_.hive.DayName(day); }

 private:
  TimeModel time_model_;
  const FolderShape& shape_;
  bool flat_;
};

// One thread's files.
class PartitionFileWriter {
 public:
  PartitionFileWriter(Context context, const FolderShape& shape, HiveFolder& folder)
      : context_(std::move(context)), shape_(shape), folder_(folder) {}

  const std::map<std::string, int64_t>& rows() const { return rows_; }

  void Add(const std::string& partition, const Batch& rows) {
    constexpr int64_t kFileBytes = int64_t{256} << 20;
    if (partition != partition_ || (out_ && Unwrap(out_->Tell()) > kFileBytes)) Close();
    if (!writer_) {
      partition_ = partition;
      out_ = folder_.StageFile(partition,
                               FileTypeOf(shape_) == FileType::kHiveText ? "txt" : shape_.format);
      writer_ = OpenWriter(context_, out_, shape_.written_schema(),
                           shape_.reader().Format(shape_.hive.delimiter));
    }
    if (rows) writer_->Add(rows);
    rows_[partition] += rows ? rows->num_rows() : 0;
  }

  void Close() {
    if (!writer_) return;
    std::exchange(writer_, nullptr)->Finish();
    Check(std::exchange(out_, nullptr)->Close());
  }

 private:
  Context context_;
  const FolderShape& shape_;
  HiveFolder& folder_;
  std::string partition_;
  OutputBytes out_;
  std::unique_ptr<FileWriter> writer_;
  std::map<std::string, int64_t> rows_;  // by partition
};

}  // namespace

std::string PartitionOf(const TimeModel& time_model, const FolderShape& shape, Instant end) {
  const Partitioner partitioner(time_model, shape);
  return partitioner.Name(partitioner.Of(end));
}

std::map<std::string, uint64_t> PartitionDigests(const TableHandle& table, const TableState& state,
                                                 const FolderShape& shape,
                                                 const FolderRecord* since) {
  const Partitioner partitioner(state.time_model(), shape);
  std::vector<std::map<Instant, uint64_t>> gains(table.context.threads());
  const auto count = [&](int worker, const RowInterval& interval, int sign) {
    if (!interval.empty() && shape.Shows(interval.end))
      gains[worker][partitioner.Of(interval.end)] += sign * DigestOf(interval);
  };
  const auto follow = [&](std::span<const VersionChange> changes) {
    for (const VersionChange& change : changes) {
      count(0, change.before, -1);
      count(0, change.after, 1);
    }
  };
  std::map<std::string, uint64_t> digests;
  if (since != nullptr && ForEachChange(table, since->commit.number, state, follow)) {
    for (const auto& [day, partition] : since->partitions) digests[day] = partition.digest;
  } else {
    ForEachBatch(table.context, Scan(table, state, {}, "finding what changed"),
                 [&](int worker, const Batch& versions) {
                   for (const RowInterval& interval : IntervalsOf(*versions))
                     count(worker, interval, 1);
                 });
  }
  for (const auto& part : gains) {
    for (const auto& [day, gain] : part) digests[partitioner.Name(day)] += gain;
  }
  std::erase_if(digests, [](const auto& entry) { return entry.second == 0; });
  digests.emplace(partitioner.Name(partitioner.open()), 0);
  return digests;
}

std::map<std::string, int64_t> WritePartitions(const TableHandle& table, const TableState& state,
                                               const FolderShape& shape,
                                               const std::set<std::string>& days,
                                               HiveFolder& folder) {
  const bool is_wide = WriterBytes(*shape.schema(), FileTypeOf(shape)) * table.context.threads() >
                       table.context.memory().output_columns();
  const Context context = is_wide ? table.context.OnOneThread() : table.context;
  const Partitioner partitioner(state.time_model(), shape);
  const ShapePresenter publisher(table, state, shape);
  const auto path = [&](Instant day) { return shape.hive.FolderOf(partitioner.Name(day)); };
  std::set<Instant> wanted;
  for (const std::string& day : days)
    wanted.insert(ParseTime(day).value_or(WrittenTime{partitioner.open()}).instant);

  std::vector<PartitionFileWriter> writers;
  writers.reserve(context.threads());
  for (int i = 0; i < context.threads(); ++i) writers.emplace_back(context.Alone(), shape, folder);
  BatchSorter closed(context);
  const ScanSelection selection{.columns = publisher.columns(),
                                .period = shape.current ? Period::Present() : Period(),
                                .keep = KeepIf([&](const RowInterval& interval) {
                                  return shape.Shows(interval.end) &&
                                         wanted.contains(partitioner.Of(interval.end));
                                })};
  ForEachBatch(
      context, Scan(table, state, selection, "publishing"), [&](int worker, const Batch& versions) {
        const std::vector<int64_t> ends = ToNumbers(*ColumnOf(*versions, HiddenColumn::kEnd));
        std::vector<int32_t> open;
        std::vector<int32_t> others;
        for (int32_t i = 0; i < std::ssize(ends); ++i)
          (partitioner.Of(ends[i]) == partitioner.open() ? open : others).push_back(i);
        if (!open.empty())
          writers[worker].Add(path(partitioner.open()), publisher.Show(*Take(versions, open)));
        closed.Add(versions, others,
                   SortKeys({Take(ColumnOf(*versions, HiddenColumn::kEnd), others)}));
      });
  // Engines expect a file even where nothing is open.
  const bool wrote = std::ranges::any_of(
      writers, [](const PartitionFileWriter& writer) { return !writer.rows().empty(); });
  if (!wrote && wanted.contains(partitioner.open()))
    writers[0].Add(path(partitioner.open()), nullptr);

  // Each thread meets the days in order, so a partition has a file for each thread at most.
  ForEachBatch(context, Then(closed.Finish(), WithoutKeys), [&](int worker, const Batch& versions) {
    const std::vector<int64_t> ends = ToNumbers(*ColumnOf(*versions, HiddenColumn::kEnd));
    const Batch rows = publisher.Show(*versions);
    for (int64_t first = 0, end = 0; first < std::ssize(ends); first = end) {
      while (end < std::ssize(ends) && partitioner.Of(ends[end]) == partitioner.Of(ends[first]))
        ++end;
      writers[worker].Add(path(partitioner.Of(ends[first])), rows->Slice(first, end - first));
    }
  });
  std::map<std::string, int64_t> rows;
  for (PartitionFileWriter& writer : writers) {
    writer.Close();
    for (const auto& [partition, count] : writer.rows()) rows[partition] += count;
  }
  return rows;
}

}  // namespace zipchain
