#include "table/rows/rows_by_id.h"

#include <algorithm>

#include "base/text.h"
#include "table/log/ledger.h"
#include "table/rows/ends.h"
#include "table/rows/group_walk.h"

namespace zipchain {
namespace {

template <typename Read>
Tasks<Batch> TaskPerGroup(GroupWalk walk, Read read) {
  return [walk = std::move(walk),
          read = std::make_shared<Read>(std::move(read))]() mutable -> std::function<Batch()> {
    const auto step = walk.Next();
    if (!step) return {};
    return [read, step] { return (*read)(*step->reader, step->group); };
  };
}

}  // namespace

Tasks<Batch> RowsById(std::shared_ptr<FileTree> storage, std::vector<RowsFile> files,
                      std::vector<Column> columns, std::vector<RowId> rows) {
  Invariant(std::ranges::adjacent_find(rows, std::greater_equal()) == rows.end(),
            "the wanted rows ascend");
  const auto wanted = std::make_shared<const std::vector<RowId>>(std::move(rows));
  const auto may_hold = [wanted](const auto& part) {
    const auto next = std::ranges::lower_bound(*wanted, part.rows.least);
    return next != wanted->end() && *next <= part.rows.most;
  };
  return TaskPerGroup(
      {std::move(storage), std::move(files), may_hold},
      [wanted, columns = std::move(columns)](const RowsFileReader& reader, int group) {
        std::vector<int32_t> places;
        const std::vector<RowInterval> intervals = reader.FindRows(group, *wanted, places);
        return intervals.empty()
                   ? nullptr
                   : WithIntervals(columns, reader.ReadColumns(group, columns, places), intervals);
      });
}

Tasks<Batch> VersionsById(const TableHandle& table, const TableState& state,
                          std::vector<Column> columns, std::vector<RowInterval> versions) {
  SortUnique(versions);
  const auto wanted = std::make_shared<const std::vector<RowInterval>>(std::move(versions));
  const auto within = [wanted](Bounds<RowId> rows) {
    return std::span(std::ranges::lower_bound(*wanted, rows.least, {}, &RowInterval::row),
                     std::ranges::upper_bound(*wanted, rows.most, {}, &RowInterval::row));
  };
  // Closed versions are stored in the order of their ends, so there the end tells more than the id.
  const auto may_hold = [within,
                         ends = std::make_shared<EndsReader>(table, state.ends)](const auto& part) {
    const std::span<const RowInterval> intervals = within(part.rows);
    return std::ranges::any_of(
               intervals,
               [&](const RowInterval& interval) { return part.ends.Holds(interval.end); }) ||
           !ends->Of(intervals).empty();
  };
  return TaskPerGroup(
      {table.storage, ReadLedger(*table.storage, state).rows, may_hold},
      [within, columns = std::move(columns)](const RowsFileReader& reader, int group) {
        std::vector<RowId> rows;
        for (const RowInterval& interval : within(reader.groups()[group].rows)) {
          if (rows.empty() || rows.back() != interval.row) rows.push_back(interval.row);
        }
        std::vector<int32_t> found;
        std::vector<int32_t> places;
        std::vector<RowInterval> intervals;
        for (size_t i = 0; const RowInterval& stored : reader.FindRows(group, rows, found)) {
          Append(intervals, within({stored.row, stored.row}));
          places.resize(intervals.size(), found[i++]);
        }
        return intervals.empty()
                   ? nullptr
                   : WithIntervals(columns, reader.ReadColumns(group, columns, places), intervals);
      });
}

}  // namespace zipchain
