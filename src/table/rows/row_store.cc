#include "table/rows/row_store.h"

#include <algorithm>

#include "base/cache.h"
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

GroupWalk::Opener CachingOpener(std::shared_ptr<FileTree> storage) {
  // Each reader holds an open file and its footer.
  constexpr int64_t kKeptFiles = 16;
  return [storage = std::move(storage),
          readers = std::make_shared<Cache<std::string, RowsFileReader>>(kKeptFiles)](
             const RowsFile& file) {
    return readers->Get(file.name, 1,
                        [&] { return std::make_shared<RowsFileReader>(*storage, file); });
  };
}

}  // namespace

RowStore::RowStore(const TableHandle& table, const TableState& state)
    : RowStore(table.storage, ReadRowsFiles(*table.storage, state)) {
  ends_ = std::make_shared<EndsReader>(table, state.ends);
}

RowStore::RowStore(std::shared_ptr<FileTree> storage, std::vector<RowsFile> files)
    : open_(CachingOpener(std::move(storage))),
      files_(std::make_shared<std::vector<RowsFile>>(std::move(files))) {}

Tasks<Batch> RowStore::Rows(std::vector<Column> columns, std::vector<RowId> rows) const {
  Invariant(std::ranges::adjacent_find(rows, std::greater_equal()) == rows.end(),
            "the wanted rows ascend");
  const auto wanted = std::make_shared<const std::vector<RowId>>(std::move(rows));
  const auto may_hold = [wanted](const auto& stored_rows) {
    const auto next = std::ranges::lower_bound(*wanted, stored_rows.rows.least);
    return next != wanted->end() && *next <= stored_rows.rows.most;
  };
  return TaskPerGroup({open_, *files_, may_hold}, [wanted, columns = std::move(columns)](
                                                      const RowsFileReader& reader, int group) {
    std::vector<int32_t> places;
    const std::vector<RowInterval> intervals = reader.FindRows(group, *wanted, places);
    return intervals.empty()
               ? nullptr
               : WithIntervals(columns, reader.ReadColumns(group, columns, places), intervals);
  });
}

Tasks<Batch> RowStore::Versions(std::vector<Column> columns,
                                std::vector<RowInterval> versions) const {
  SortUnique(versions);
  const auto wanted = std::make_shared<const std::vector<RowInterval>>(std::move(versions));
  const auto within = [wanted](Bounds<RowId> rows) {
    return std::span(std::ranges::lower_bound(*wanted, rows.least, {}, &RowInterval::row),
                     std::ranges::upper_bound(*wanted, rows.most, {}, &RowInterval::row));
  };
  // Closed versions are stored in the order of their ends, so there the end tells more than the id.
  const auto may_hold = [within, ends = ends_](const auto& stored_rows) {
    const std::span<const RowInterval> intervals = within(stored_rows.rows);
    return std::ranges::any_of(
               intervals,
               [&](const RowInterval& interval) { return stored_rows.ends.Holds(interval.end); }) ||
           (ends && !ends->Of(intervals).empty());
  };
  return TaskPerGroup({open_, *files_, may_hold}, [within, columns = std::move(columns)](
                                                      const RowsFileReader& reader, int group) {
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
