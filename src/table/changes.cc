#include "table/changes.h"

#include <algorithm>
#include <map>

#include "base/check.h"
#include "base/text.h"
#include "table/log/ledger.h"
#include "table/rows/ends.h"
#include "table/rows/group_walk.h"
#include "table/rows/row_store.h"

namespace zipchain {
namespace {

// The files that two commits share, and those that only one has.
struct FileSets {
  std::vector<RowsFile> shared;
  std::vector<RowsFile> before;
  std::vector<RowsFile> after;
};

FileSets RowsFilesOf(FileTree& storage, const TableState& before, const TableState& after) {
  FileSets files;
  std::map<std::string, RowsFile> earlier;
  for (const RowsFile& file : ReadRowsFiles(storage, before)) earlier[file.name] = file;
  for (const RowsFile& file : ReadRowsFiles(storage, after))
    (earlier.erase(file.name) > 0 ? files.shared : files.after).push_back(file);
  for (const auto& [name, file] : earlier) files.before.push_back(file);
  return files;
}

// A later file of ends overrules, so only those at the front of both lists count as shared.
FileSets EndsFilesOf(const TableState& before, const TableState& after) {
  const auto [in_before, in_after] =
      std::ranges::mismatch(before.ends, after.ends, {}, &RowsFile::name, &RowsFile::name);
  return {{before.ends.begin(), in_before},
          {in_before, before.ends.end()},
          {in_after, after.ends.end()}};
}

// Adds the rows of the intervals in `files`, but for the intervals that `known` has too.
void AddRowsOf(const TableHandle& table, const RowStore& store, std::vector<RowsFile> files,
               const EndsReader& known, RecordSorter<RowId>& touched) {
  GroupWalk walk([&](const RowsFile& file) { return store.Open(file); }, std::move(files),
                 [](const auto& /*part*/) { return true; });
  ForEachParallel(
      table.context, [&] { return walk.Next(); },
      [&](int worker, const GroupWalk::Step& step) {
        const std::vector<RowInterval> intervals = step.reader->ReadIntervals(step.group);
        std::vector<RowInterval> others;
        std::ranges::set_difference(intervals, known.Of(intervals), std::back_inserter(others));
        std::vector<RowId> rows(others.size());
        std::ranges::transform(others, rows.begin(), &RowInterval::row);
        touched.Add(worker, rows);
      });
}

void AddTouchedRows(const TableHandle& table, const RowStore& store, const TableState& before,
                    const TableState& after, RecordSorter<RowId>& touched) {
  const FileSets rows = RowsFilesOf(*table.storage, before, after);
  const FileSets ends = EndsFilesOf(before, after);
  std::vector<RowsFile> files = rows.before;
  Append(files, rows.after);
  // Within a generation no entry is dropped. So the ends that a commit has merged can differ only
  // where the merged file has an entry that they lacked.
  if (before.generation != after.generation) Append(files, ends.before);
  AddRowsOf(table, store, std::move(files), EndsReader(table, {}), touched);
  AddRowsOf(table, store, ends.after, EndsReader(table, ends.before), touched);
}

// Finds the versions of some rows at two commits, and reads only once what those share.
class VersionFinder {
 public:
  VersionFinder(const TableHandle& table, const RowStore& store, const TableState& before,
                const TableState& after)
      : context_(table.context),
        store_(store),
        rows_(RowsFilesOf(*table.storage, before, after)),
        ends_(EndsFilesOf(before, after)) {}

  std::vector<VersionChange> ChangesOf(std::span<const RowId> rows) const {
    const std::vector<RowInterval> stored = IntervalsIn(rows_.shared, rows);
    const std::vector<RowInterval> entries = Overruled({}, ends_.shared, rows);
    const auto versions = [&](std::vector<RowsFile> FileSets::* own) {
      std::vector<RowInterval> all;
      std::ranges::merge(stored, IntervalsIn(rows_.*own, rows), std::back_inserter(all));
      return VersionsOfAll(all, Overruled(entries, ends_.*own, rows));
    };
    return Differences(versions(&FileSets::before), versions(&FileSets::after));
  }

 private:
  std::vector<RowInterval> IntervalsIn(std::vector<RowsFile> files,
                                       std::span<const RowId> rows) const {
    return store_.WithFiles(std::move(files)).Intervals(context_, rows);
  }

  // Few rows have an older entry, so this decodes little but the row ids of each file.
  std::vector<RowInterval> Overruled(std::vector<RowInterval> entries,
                                     const std::vector<RowsFile>& ends,
                                     std::span<const RowId> rows) const {
    const auto version = [](const RowInterval& entry) { return std::pair(entry.row, entry.start); };
    for (const RowsFile& file : ends) {
      std::vector<RowInterval> newest;
      std::ranges::set_union(IntervalsIn({file}, rows), entries, std::back_inserter(newest), {},
                             version, version);
      entries = std::move(newest);
    }
    return entries;
  }

  static std::vector<RowInterval> VersionsOfAll(std::span<const RowInterval> stored,
                                                std::span<const RowInterval> entries) {
    std::vector<RowInterval> all;
    std::vector<RowInterval> of_row;
    for (const RowInterval& interval : stored) {
      // The entries of a row that is no longer stored mean nothing.
      while (!entries.empty() && entries[0].row < interval.row) entries = entries.subspan(1);
      VersionsOf(interval, entries, of_row);
      Append(all, of_row);
    }
    return all;
  }

  const Context& context_;
  const RowStore& store_;
  FileSets rows_;
  FileSets ends_;
};

void VisitChanges(const TableHandle& table, const RowStore& files, const TableState& first,
                  const TableState& to, RecordSorter<RowId>& touched,
                  const std::function<void(std::span<const VersionChange>)>& visit) {
  const Context& context = table.context;
  touched.Seal();
  if (touched.count() == 0) return;

  const VersionFinder finder(table, files, first, to);
  const std::vector<SortKeyRange> ranges =
      touched.Ranges(context.memory().main_sort() / 4 / int64_t{sizeof(VersionChange)});
  for (int64_t done = 0; const SortKeyRange range : ranges) {
    context.Report("finding what changed", done++, std::ssize(ranges));
    std::vector<RowId> rows = touched.Slice(range);
    rows.erase(std::ranges::unique(rows).begin(), rows.end());
    visit(finder.ChangesOf(rows));
  }
}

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
                   const std::function<void(std::span<const VersionChange>)>& visit,
                   const RowStore* store) {
  Invariant(from <= to.commit(), "changes are asked for from an earlier commit");
  if (from < to.horizon) return false;
  const Context& context = table.context;
  const TableState first = table.log().Entry(from);
  const RowStore files = store != nullptr ? *store : RowStore(table.storage, {});
  RecordSorter<RowId> touched(context, context.memory().side_sort());
  TableState since = first;
  table.log().ForEachRewrite(first, to, [&](const TableState& next) {
    if (next.summary.operation != kCompaction) return;
    AddTouchedRows(table, files, since, table.log().Entry(next.commit() - 1), touched);
    since = next;
  });
  AddTouchedRows(table, files, since, to, touched);
  VisitChanges(table, files, first, to, touched, visit);
  return true;
}

void ForEachChangeOfLoad(const TableHandle& table, const TableState& before,
                         const TableState& after,
                         const std::function<void(std::span<const VersionChange>)>& visit) {
  const RowStore files(table.storage, {});
  RecordSorter<RowId> touched(table.context, table.context.memory().side_sort());
  AddTouchedRows(table, files, before, after, touched);
  VisitChanges(table, files, before, after, touched, visit);
}

}  // namespace zipchain
