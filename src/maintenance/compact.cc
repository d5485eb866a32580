// Compaction folds the ends into the rows, parts open versions from closed ones, and moves the
// statements that a new day does not need to the cold run. Row ids stay. Loads that land meanwhile
// are put on top of the result.

#include <arrow/record_batch.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "maintenance/maintenance.h"
#include "sort/batch_sorter.h"
#include "table/changes.h"
#include "table/index/index_rewrite.h"
#include "table/log/ledger.h"
#include "table/rows/column_mask.h"
#include "table/rows/ends.h"
#include "table/rows/merge_rows.h"
#include "table/rows/rows_file_writer.h"
#include "table/rows/scan.h"
#include "values/sort_key.h"

namespace zipchain {
namespace {

struct Rewritten {
  std::vector<RowsFile> rows;
  std::vector<RowsFile> ends;
  RewrittenIndex index;
};

// Whether a file would come out of compaction as it went in.
bool IsCompacted(const TableHandle& table, const EndsReader& ends, const RowsFile& file) {
  if (file.ends.empty() || !file.bounded) return false;
  const Tuning& tuning = table.context.tuning();
  const RowsFileReader reader(*table.storage, file);
  const bool is_large = file.count * 4 >= tuning.row_group_rows * tuning.file_row_groups ||
                        file.bytes * 4 >= MemoryPlan::kLargestBatch * tuning.file_row_groups;
  if (!is_large) return false;
  // An import writes open and closed versions side by side, which no read can skip apart.
  Instant last_end = file.ends.most == kOpenEnd ? kOpenEnd : kMinInstant;
  for (const RowsFileReader::Group& group : reader.groups()) {
    if (group.ends.least < std::exchange(last_end, group.ends.most)) return false;
  }
  for (int group = 0; group < std::ssize(reader.groups()); ++group) {
    const std::vector<RowInterval> intervals = reader.ReadIntervals(group);
    if (std::ranges::any_of(intervals, &RowInterval::empty) || !ends.Of(intervals).empty())
      return false;
  }
  return true;
}

class RowSplit {
 public:
  RowSplit(const Context& context, const TableState& state, StagedFiles& staging,
           const NeededRows& needed)
      : context_(context),
        needed_(needed),
        open_(context, staging, StoredColumnsOf(state)),
        dormant_(context, staging, StoredColumnsOf(state)),
        closed_writer_(context, staging, StoredColumnsOf(state)),
        closed_(context),
        ends_(context, staging) {}

  // A row is stored once, with its last version. The others stay in the ends.
  void KeepLast(std::vector<RowInterval>& versions) {
    if (versions.size() == 1) return;
    const std::scoped_lock lock(mutex_);
    ends_.Add(std::span(versions).first(versions.size() - 1));
    versions.erase(versions.begin(), versions.end() - 1);
  }

  void Add(int worker, const Batch& versions) {
    const std::vector<RowInterval> intervals = IntervalsOf(*versions);
    std::vector<int32_t> open;
    std::vector<int32_t> closed;
    std::vector<int32_t> dormant;
    for (const int32_t i : needed_.Among(intervals)) {
      if (intervals[i].end == kOpenEnd) {
        open.push_back(i);
      } else {
        (intervals[i].empty() ? dormant : closed).push_back(i);
      }
    }

    dormant_.Add(worker, Take(versions, dormant));
    open_.Add(worker, Take(versions, open));
    closed_.Add(versions, closed,
                SortKeys({Take(ColumnOf(*versions, HiddenColumn::kEnd), closed)}));
  }

  void Finish(Rewritten& out) {
    Append(out.rows, open_.Finish());
    Append(out.rows, dormant_.Finish());
    Pipeline by_end(context_, Then(closed_.Finish(), WithoutKeys));
    while (const auto versions = by_end.Next()) closed_writer_.Add(*versions);
    Append(out.rows, closed_writer_.Finish());
    out.ends = ends_.Finish();
  }

 private:
  Context context_;
  const NeededRows& needed_;
  RowsWriter open_;
  RowsWriter dormant_;
  RowsFileWriter closed_writer_;
  BatchSorter closed_;
  std::mutex mutex_;
  EndsWriter ends_;
};

Rewritten RewriteFiles(const TableHandle& table, const TableState& state, StagedFiles& staging) {
  NeededRows needed(table.context);
  Rewritten out{.index = RewriteIndex(table, state, state.definition, {}, staging, needed)};

  std::vector<RowsFile> uncompacted;
  {
    const EndsReader ends(table, state.ends);
    for (const RowsFile& file : ReadRowsFiles(*table.storage, state)) {
      (IsCompacted(table, ends, file) ? out.rows : uncompacted).push_back(file);
    }
  }
  RowSplit split(table.context, state, staging, needed);
  const ScanSelection selection{
      .columns = StoredColumnsOf(state),
      .keep = [&](std::vector<RowInterval>& versions) { split.KeepLast(versions); },
      .dormant = true,
      .files = uncompacted};
  ForEachBatch(table.context, Scan(table, state, selection, "compacting rows"),
               [&](int worker, const Batch& versions) { split.Add(worker, versions); });
  split.Finish(out);
  return out;
}

std::set<std::string> NamesOfFiles(FileTree& storage, const TableState& state) {
  std::set<std::string> names;
  for (const FileRef& file : FilesOf(storage, state)) names.insert(file.name);
  return names;
}

// Puts what was committed since `base` on top of its rewritten form.
void Rebase(const TableHandle& table, const TableState& base, const Rewritten& rewritten,
            TableState& head, StagedFiles& staging) {
  const std::set<std::string> replaced = NamesOfFiles(*table.storage, base);
  const auto is_replaced = [&](const FileRef& file) { return replaced.contains(file.name); };
  const auto put_below = [&](std::vector<RowsFile>& files, const std::vector<RowsFile>& older) {
    std::erase_if(files, is_replaced);
    files.insert(files.begin(), older.begin(), older.end());
  };
  // The archives must lose the dropped loads before the list of those does.
  (base.dropped.empty() ? UnarchiveRowsFiles : Unarchive)(*table.storage, head);

  // A newer load may have merged its rows with some of the base, which are in `rewritten` too.
  const auto is_mixed = [&](const RowsFile& file) {
    return !is_replaced(file) && file.rows.least < base.next_row;
  };
  std::vector<RowsFile> mixed;
  std::ranges::copy_if(head.recent.rows, std::back_inserter(mixed), is_mixed);
  std::erase_if(head.recent.rows, is_mixed);
  Append(head.recent.rows, CopyRowsFrom(table, head, std::move(mixed), base.next_row, staging));
  put_below(head.recent.rows, rewritten.rows);
  put_below(head.ends, rewritten.ends);
  MergeStampsIfMany(table, head, staging);
  std::erase_if(head.runs, [&](const IndexRun& run) { return is_replaced(run.at(0)); });
  std::erase_if(head.dropped,
                [&](LoadId id) { return std::ranges::binary_search(base.dropped, id); });

  // The split holds only if the newer commits left the cold time alone.
  bool split_holds = head.dropped.empty();
  for (const IndexRun& run : head.runs) {
    for (const RunFile& file : run) split_holds &= file.instants.least > rewritten.index.cold_until;
  }
  head.cold = split_holds ? rewritten.index.cold : IndexRun();
  head.cold_until = rewritten.index.cold_until;
  head.runs.insert(head.runs.begin(),
                   {split_holds ? IndexRun() : rewritten.index.cold, rewritten.index.hot});
  std::erase_if(head.runs, [](const IndexRun& run) { return run.empty(); });
  ++head.generation;
}

}  // namespace

bool IsCompactionDue(const TableHandle& table, const TableState& state) {
  constexpr int64_t kManySmallFiles = 256;
  constexpr int64_t kManyDroppedLoads = 2048;
  constexpr Instant kMonth = 30 * kDay;
  const Tuning& tuning = table.context.tuning();
  const std::vector<Instant> dates = DatesOfLoadedDays(*table.storage, state);
  if (dates.empty()) return false;
  const auto is_small = [&](const RowsFile& file) {
    return file.count < tuning.row_group_rows && file.bytes < MemoryPlan::kLargestBatch;
  };
  int64_t ends = 0;
  for (const RowsFile& file : state.ends) ends += file.count;
  // A compaction leaves the statements of this many days before its newest load hot.
  const Instant last = state.cold_until == kMinInstant
                           ? dates.front()
                           : state.cold_until + 1 + (tuning.hot_days * kDay);
  return std::ranges::count_if(ReadRowsFiles(*table.storage, state), is_small) >= kManySmallFiles ||
         std::ssize(state.dropped) >= kManyDroppedLoads ||
         ends >= std::max(state.versions / 2, tuning.row_group_rows) ||
         dates.back() - last >= kMonth;
}

CommitResult Compact(const TableHandle& table) {
  const CommitResult summary{.operation = kCompaction};
  std::optional<TableState> base;
  std::optional<StagedFiles> staging;
  Rewritten rewritten;
  return Transact(table, [&](Transaction& transaction) -> std::optional<CommitResult> {
    TableState& head = transaction.state();
    if (head.definition.columns.empty() || head.summary.operation == kCompaction) {
      return transaction.Skip(summary);
    }
    if (!base || base->generation != head.generation) {
      base.reset();
      rewritten = RewriteFiles(table, head, staging.emplace(table.storage, head.commit() + 1));
      staging->Sync();
      base = head;
    }
    Rebase(table, *base, rewritten, head, transaction.staging());
    return transaction.Commit(summary, &*staging);
  });
}

}  // namespace zipchain
