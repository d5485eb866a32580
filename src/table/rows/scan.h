// Reads versions: the rows files merged with the ends, a row group to a task.
#pragma once

#include "base/parallel.h"
#include "table/log/log.h"
#include "table/rows/rows_file_reader.h"

namespace zipchain {

struct ScanSelection {
  std::vector<Column> columns;
  Period period;
  // Sees the versions of one stored row that meet the period, and leaves those to be given.
  // Whether it leaves any depends on their starts and ends alone.
  std::function<void(std::vector<RowInterval>& versions)> keep;
  // Also gives each stored row that starts no version, with an empty interval.
  bool dormant = false;
  // Only these files.
  std::optional<std::vector<RowsFile>> files;
  ScanSplit split;
  // Gives the places of the rows of a group that are wanted, ascending, before any end is read.
  std::function<std::vector<int32_t>(const RowsFileReader& reader, int group)> choose_rows;
};

// Gives batches of versions, in which text may be a dictionary. A task that finds none gives null.
Tasks<Batch> Scan(const TableHandle& table, const TableState& state, ScanSelection selection,
                  std::string stage = "reading");

// Gives an upper bound of the rows that a scan of this period reads, and opens no rows file.
int64_t RowsToScan(const TableHandle& table, const TableState& state,
                   const std::vector<RowsFile>& files, const Period& period);

// The versions of one task of a scan, before any of their values is read.
struct FoundVersions {
  // Both give null for no versions. `picks` ascend.
  Batch Read(const std::vector<Column>& columns, std::span<const int32_t> picks) const;
  Batch Read(const std::vector<Column>& columns) const;

  std::shared_ptr<const RowsFileReader> reader;
  int group = 0;
  std::vector<RowInterval> intervals;
  std::vector<int32_t> places;  // in the group
};

// One selection of one state always gives the same tasks.
Tasks<FoundVersions> FindVersions(const TableHandle& table, const TableState& state,
                                  ScanSelection selection, std::string stage);

// For ScanSelection::keep.
template <typename Test>
auto KeepIf(Test test) {
  return [test](std::vector<RowInterval>& versions) { std::erase_if(versions, std::not_fn(test)); };
}

// Calls visit(worker, batch) for each batch that is not null, on all threads.
template <typename Visit>
void ForEachBatch(const Context& context, const Tasks<Batch>& tasks, const Visit& visit) {
  ForEachResult(context, tasks, [&](int worker, const Batch& batch) {
    if (batch) visit(worker, batch);
  });
}

}  // namespace zipchain
