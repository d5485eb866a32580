#include "publish/mirror/positions.h"

#include <arrow/record_batch.h>

#include "base/check.h"
#include "base/parallel.h"
#include "table/rows/hidden_columns.h"
#include "table/rows/row_store.h"
#include "table/rows/scan.h"

namespace zipchain {
namespace {

// Calls visit(interval, position) for each version that the tasks give.
void ForEachPosition(const Tasks<Batch>& tasks, const auto& visit) {
  while (const auto task = tasks()) {
    const Batch batch = task();
    if (!batch) continue;
    const std::vector<int64_t> positions = ToNumbers(*batch->column(0));
    for (size_t i = 0; const RowInterval& interval : IntervalsOf(*batch))
      visit(interval, positions[i++]);
  }
}

std::vector<RowId> RowsThatMayBeIn(const DataFile& file, std::span<const RowInterval> versions) {
  RowsFile all;
  for (const RowsFile& positions : file.positions) {
    all.rows.Include(positions.rows);
    all.starts.Include(positions.starts);
    all.ends.Include(positions.ends);
  }
  std::vector<RowId> rows;
  for (auto interval = std::ranges::lower_bound(versions, all.rows.least, {}, &RowInterval::row);
       interval != versions.end() && interval->row <= all.rows.most; ++interval) {
    const bool is_new = rows.empty() || rows.back() != interval->row;
    if (is_new && all.starts.Holds(interval->start) && all.ends.Holds(interval->end))
      rows.push_back(interval->row);
  }
  return rows;
}

}  // namespace

std::vector<Column> PositionColumns() {
  return {{.id = 1, .name = "position", .type = arrow::int64()}};
}

std::vector<RowAddress> FindVersions(const Draft& draft, const std::vector<DataFile>& files,
                                     std::span<const RowInterval> versions) {
  DebugCheckSorted(versions);
  std::mutex mutex;
  std::vector<RowAddress> newest(versions.size());
  std::vector<bool> is_found(versions.size());
  ForEachParallel(draft.context, Counter(std::ssize(files)), [&](int /*worker*/, int64_t file) {
    std::vector<RowId> rows = RowsThatMayBeIn(files[file], versions);
    if (rows.empty()) return;
    ForEachPosition(
        RowStore(draft.own, files[file].positions).Rows(PositionColumns(), std::move(rows)),
        [&](const RowInterval& interval, int64_t position) {
          const auto found = std::ranges::lower_bound(versions, interval);
          if (found == versions.end() || *found != interval) return;
          const std::scoped_lock lock(mutex);
          uint64_t& address = newest[found - versions.begin()].bits;
          is_found[found - versions.begin()] = true;
          address = std::max(address, RowAddress::Of(file, position).bits);
        });
  });
  Invariant(std::find(is_found.begin(), is_found.end(), false) == is_found.end(),
            "a published version is in a data file");
  return newest;
}

std::vector<PlacedVersion> VersionsIn(const Draft& draft, const DataFile& file,
                                      std::span<const int64_t> dead) {
  DebugCheckSorted(dead);
  std::vector<PlacedVersion> versions(file.rows);
  ForEachPosition(Scan({draft.own, draft.context}, {},
                       {.columns = PositionColumns(), .files = file.positions}, "publishing"),
                  [&](const RowInterval& interval, int64_t position) {
                    versions.at(position) = {interval, position};
                  });
  for (const int64_t position : dead) versions.at(position).row = kNoRow;
  std::erase_if(versions, [](const PlacedVersion& version) { return version.row == kNoRow; });
  return versions;
}

std::vector<RowInterval> WithoutPositions(std::span<const PlacedVersion> versions) {
  return {versions.begin(), versions.end()};
}

}  // namespace zipchain
