#include "table/rows/row_store.h"

#include <algorithm>

#include "base/cache.h"
#include "base/text.h"
#include "table/log/ledger.h"
#include "table/rows/ends.h"
#include "table/rows/group_walk.h"

namespace zipchain {
namespace {

template <typename Read, typename T = std::invoke_result_t<Read, GroupWalk::Step>>
Tasks<T> TaskPerGroup(GroupWalk walk, Read read) {
  return [walk = std::move(walk),
          read = std::make_shared<Read>(std::move(read))]() mutable -> std::function<T()> {
    const auto step = walk.Next();
    if (!step) return {};
    return [read, step] { return (*read)(*step); };
  };
}

GroupWalk::Opener CachingOpener(std::shared_ptr<FileTree> storage) {
  // Each reader holds an open file, and a footer that grows with its rows. So about 128 small files
  // are kept, or 16 large ones.
  constexpr int64_t kCapacity = 128;
  constexpr int64_t kRowsPerUnit = 300'000;
  return [storage = std::move(storage),
          readers = std::make_shared<Cache<std::string, RowsFileReader>>(kCapacity)](
             const RowsFile& file) {
    return readers->Get(file.name, 1 + (file.count / kRowsPerUnit),
                        [&] { return std::make_shared<RowsFileReader>(*storage, file); });
  };
}

bool HoldsAnyOf(Bounds<RowId> bounds, std::span<const RowId> rows) {
  const auto next = std::ranges::lower_bound(rows, bounds.least);
  return next != rows.end() && *next <= bounds.most;
}

}  // namespace

RowStore::RowStore(const TableHandle& table, const TableState& state)
    : RowStore(table.storage, ReadRowsFiles(*table.storage, state)) {
  ends_ = std::make_shared<EndsReader>(table, state.ends);
}

RowStore::RowStore(std::shared_ptr<FileTree> storage, std::vector<RowsFile> files)
    : open_(CachingOpener(std::move(storage))),
      files_(std::make_shared<std::vector<RowsFile>>(std::move(files))) {}

RowStore RowStore::WithFiles(std::vector<RowsFile> files) const {
  RowStore other = *this;
  other.files_ = std::make_shared<std::vector<RowsFile>>(std::move(files));
  other.ends_ = nullptr;
  return other;
}

std::vector<RowInterval> RowStore::Intervals(const Context& context,
                                             std::span<const RowId> rows) const {
  std::vector<const RowsFile*> files;
  for (const RowsFile& file : *files_) {
    if (HoldsAnyOf(file.rows, rows)) files.push_back(&file);
  }
  std::vector<std::vector<RowInterval>> of_file(files.size());
  // Opening a file is most of the work, so each is a task.
  ForEachParallel(files.size() > 1 ? context : context.OnOneThread(), Counter(std::ssize(files)),
                  [&](int /*worker*/, int64_t file) {
                    const auto reader = open_(*files[file]);
                    std::vector<int32_t> places;
                    for (int group = 0; group < std::ssize(reader->groups()); ++group)
                      Append(of_file[file], reader->FindRows(group, rows, places));
                  });
  std::vector<RowInterval> intervals;
  for (const std::vector<RowInterval>& some : of_file) Append(intervals, some);
  if (!std::ranges::is_sorted(intervals)) std::ranges::sort(intervals);
  return intervals;
}

Tasks<Batch> RowStore::Rows(std::vector<Column> columns, std::vector<RowId> rows) const {
  Invariant(std::ranges::adjacent_find(rows, std::greater_equal()) == rows.end(),
            "the wanted rows ascend");
  const auto wanted = std::make_shared<const std::vector<RowId>>(std::move(rows));
  const auto may_hold = [wanted](const auto& stored_rows) {
    return HoldsAnyOf(stored_rows.rows, *wanted);
  };
  return TaskPerGroup({open_, *files_, may_hold},
                      [wanted, columns = std::move(columns)](const GroupWalk::Step& step) {
                        FoundVersions found{step.reader, step.group};
                        found.intervals = step.reader->FindRows(step.group, *wanted, found.places);
                        return found.Read(columns);
                      });
}

Tasks<Batch> RowStore::Versions(std::vector<Column> columns,
                                std::vector<RowInterval> versions) const {
  return Then(
      Find(std::move(versions)),
      [columns = std::move(columns)](const FoundVersions& found) { return found.Read(columns); });
}

Tasks<FoundVersions> RowStore::Find(std::vector<RowInterval> versions) const {
  SortUnique(versions);
  const auto wanted = std::make_shared<const std::vector<RowInterval>>(std::move(versions));
  const auto within = [wanted](Bounds<RowId> rows) {
    return std::span(std::ranges::lower_bound(*wanted, rows.least, {}, &RowInterval::row),
                     std::ranges::upper_bound(*wanted, rows.most, {}, &RowInterval::row));
  };
  // Closed versions are stored in the order of their ends, so there the end tells more than the id.
  const auto may_hold = [within, ends = ends_](const auto& stored_rows) {
    const std::span<const RowInterval> intervals = within(stored_rows.rows);
    if (intervals.empty()) return false;
    // Open versions are stored in order of row, so their ids tell enough, and no end is read.
    return stored_rows.ends.most == kOpenEnd ||
           std::ranges::any_of(
               intervals,
               [&](const RowInterval& interval) { return stored_rows.ends.Holds(interval.end); }) ||
           (ends && !ends->Of(intervals).empty());
  };
  return TaskPerGroup({open_, *files_, may_hold}, [within](const GroupWalk::Step& step) {
    std::vector<RowId> rows;
    for (const RowInterval& interval : within(step.info().rows)) {
      if (rows.empty() || rows.back() != interval.row) rows.push_back(interval.row);
    }
    std::vector<int32_t> places;
    FoundVersions found{step.reader, step.group};
    for (size_t i = 0;
         const RowInterval& stored : step.reader->FindRows(step.group, rows, places)) {
      Append(found.intervals, within({stored.row, stored.row}));
      found.places.resize(found.intervals.size(), places[i++]);
    }
    return found;
  });
}

}  // namespace zipchain
