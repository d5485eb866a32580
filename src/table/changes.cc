#include "table/changes.h"

#include <algorithm>
#include <set>

#include "base/check.h"
#include "base/text.h"
#include "table/log/ledger.h"
#include "table/rows/ends.h"
#include "table/rows/group_walk.h"
#include "table/rows/row_store.h"

namespace zipchain {
namespace {

// The files of each list that the other lacks.
std::vector<RowsFile> NotInBoth(const std::vector<RowsFile>& a, const std::vector<RowsFile>& b) {
  std::map<std::string, int> lists;
  std::vector<RowsFile> files = a;
  Append(files, b);
  for (const RowsFile& file : files) ++lists[file.name];
  std::erase_if(files, [&](const RowsFile& file) { return lists[file.name] == 2; });
  return files;
}

void AddTouchedRows(const TableHandle& table, const TableState& before, const TableState& after,
                    RecordSorter<RowId>& touched) {
  std::vector<RowsFile> files =
      NotInBoth(ReadRowsFiles(*table.storage, before), ReadRowsFiles(*table.storage, after));
  Append(files, NotInBoth(before.ends, after.ends));
  GroupWalk walk(GroupWalk::OpenerOf(table.storage), std::move(files),
                 [](const auto& /*part*/) { return true; });
  ForEachParallel(
      table.context, [&] { return walk.Next(); },
      [&](int worker, const GroupWalk::Step& step) {
        std::vector<RowId> rows;
        for (const RowInterval& interval : step.reader->ReadIntervals(step.group))
          rows.push_back(interval.row);
        touched.Add(worker, rows);
      });
}

class VersionFinder {
 public:
  VersionFinder(const TableHandle& table, const TableState& state)
      : table_(table),
        rows_(table.storage, ReadRowsFiles(*table.storage, state)),
        ends_(table, state.ends) {}

  // Sorted, as `rows` are.
  std::vector<RowInterval> Of(const std::vector<RowId>& rows) const {
    std::vector<RowInterval> stored;
    Pipeline batches(table_.context, rows_.Rows({}, rows));
    while (const auto batch = batches.Next()) {
      if (*batch) Append(stored, IntervalsOf(**batch));
    }
    RadixSort(stored);
    const std::vector<RowInterval> entries = ends_.Of(stored);
    std::span<const RowInterval> rest = entries;
    std::vector<RowInterval> all;
    std::vector<RowInterval> of_row;
    for (const RowInterval& interval : stored) {
      VersionsOf(interval, rest, of_row);
      Append(all, of_row);
    }
    return all;
  }

 private:
  const TableHandle& table_;
  RowStore rows_;
  EndsReader ends_;
};

}  // namespace

std::vector<VersionChange> Differences(std::span<const RowInterval> before,
                                       std::span<const RowInterval> after) {
  DebugCheckSorted(before);
  DebugCheckSorted(after);
  std::vector<VersionChange> changes;
  while (!before.empty() || !after.empty()) {
    const RowInterval first =
        before.empty() || (!after.empty() && after[0] < before[0]) ? after[0] : before[0];
    const auto take = [&](std::span<const RowInterval>& intervals) {
      const bool has_it =
          !intervals.empty() && intervals[0].row == first.row && intervals[0].start == first.start;
      return has_it ? std::exchange(intervals, intervals.subspan(1))[0]
                    : RowInterval{first.row, first.start, first.start};
    };
    const VersionChange change{take(before), take(after)};
    if (change.before != change.after) changes.push_back(change);
  }
  return changes;
}

bool Descends(FileTree& storage, const TableState& state, const CommitId& from) {
  return from.number >= 0 && from.number <= state.commit() &&
         CommitLog(storage).WriterOf(state, from.number) == from.writer;
}

bool ForEachChange(const TableHandle& table, int64_t from, const TableState& to,
                   const std::function<void(std::span<const VersionChange>)>& visit) {
  Invariant(from <= to.commit(), "changes are asked for from an earlier commit");
  if (from < to.horizon) return false;
  const Context& context = table.context;
  const TableState first = table.log().Entry(from);
  RecordSorter<RowId> touched(context, context.memory().side_sort());
  TableState since = first;
  table.log().ForEachRewrite(first, to, [&](const TableState& next) {
    if (next.summary.operation != kCompaction) return;
    AddTouchedRows(table, since, table.log().Entry(next.commit() - 1), touched);
    since = next;
  });
  AddTouchedRows(table, since, to, touched);
  touched.Seal();
  if (touched.count() == 0) return true;

  const VersionFinder before(table, first);
  const VersionFinder after(table, to);
  const std::vector<SortKeyRange> ranges =
      touched.Ranges(context.memory().main_sort() / 4 / int64_t{sizeof(VersionChange)});
  for (int64_t done = 0; const SortKeyRange range : ranges) {
    context.Report("finding what changed", done++, std::ssize(ranges));
    std::vector<RowId> rows = touched.Slice(range);
    rows.erase(std::ranges::unique(rows).begin(), rows.end());
    visit(Differences(before.Of(rows), after.Of(rows)));
  }
  return true;
}

}  // namespace zipchain
