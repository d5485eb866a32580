#include "table/rows/merge_rows.h"

#include <algorithm>

#include "table/log/merge_policy.h"
#include "table/rows/column_mask.h"
#include "table/rows/rows_file_writer.h"
#include "table/rows/scan.h"

namespace zipchain {

void MergeSmallRowsFiles(const TableHandle& table, TableState& state, StagedFiles& staging) {
  const Tuning& tuning = table.context.tuning();
  RowsFile own;
  std::vector<RowsFile> small;
  std::vector<int64_t> sizes;
  for (const RowsFile& file : state.recent.rows) {
    if (staging.Has(file.name)) {
      own.count += file.count;
      own.bytes += file.bytes;
    }
    if (!IsSmallRowsFile(file, tuning)) continue;
    small.push_back(file);
    sizes.push_back(file.count);
  }
  if (own.count == 0 || !IsSmallRowsFile(own, tuning)) return;
  // Rows cost more to write than statements do, so more of their files gather before a merge.
  const size_t picked = PickMerge(sizes, std::max<int64_t>(tuning.recent_loads / 2, 3));
  if (picked == 0) return;
  small.erase(small.begin(), small.end() - static_cast<int64_t>(picked));
  // The masks of partial rows are copied only in a table that has their feature.
  NoteFeatures(state);
  Append(state.recent.rows, CopyRowsFrom(table, state, small, 0, staging));
  for (const RowsFile& merged : small) {
    std::erase_if(state.recent.rows,
                  [&](const RowsFile& file) { return file.name == merged.name; });
    staging.Discard(merged.name);
  }
}

std::vector<RowsFile> CopyRowsFrom(const TableHandle& table, const TableState& state,
                                   std::vector<RowsFile> files, RowId first, StagedFiles& staging) {
  const std::vector<Column> columns = StoredColumnsOf(state);
  RowsFileWriter writer(table.context, staging, columns);
  // A state with no ends gives each row once, with the interval that it was stored with.
  const Tasks<FoundVersions> groups =
      FindVersions(table, {}, {.columns = columns, .dormant = true, .files = std::move(files)},
                   "merging small files");
  while (const auto task = groups()) {
    const FoundVersions found = task();
    std::vector<int32_t> picks;
    for (int32_t i = 0; i < std::ssize(found.intervals); ++i) {
      if (found.intervals[i].row >= first) picks.push_back(i);
    }
    if (!picks.empty()) writer.Add(found.Read(columns, picks));
  }
  return writer.Finish();
}

}  // namespace zipchain
