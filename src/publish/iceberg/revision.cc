#include "publish/iceberg/revision.h"

#include "publish/iceberg/data_files.h"
#include "publish/iceberg/delete_files.h"
#include "publish/iceberg/upkeep.h"
#include "table/log/ledger.h"
#include "table/rows/hidden_columns.h"
#include "table/rows/rows_by_id.h"
#include "table/rows/scan.h"

namespace zipchain::iceberg {
namespace {

// How many versions to hold at a time.
int64_t VersionsAtOnce(const Context& context) {
  return context.memory().side_sort() / int64_t{sizeof(RowInterval)};
}

Period PeriodOf(const FolderShape& shape) { return shape.current ? Period::Present() : Period(); }

}  // namespace

Revision::Revision(Draft& draft, const TableHandle& table, const TableState& state,
                   SnapshotRecord record)
    : draft_(draft),
      table_(table),
      state_(state),
      record_(std::move(record)),
      appended_(table.context, table.context.memory().side_sort()),
      dead_(table.context, table.context.memory().side_sort()) {
  const auto note = [&](std::span<const VersionChange> changes) { Note(changes); };
  if (record_.commit.number >= 0 && !ForEachChange(table, record_.commit.number, state, note))
    CompareAllVersions();
  if (record_.commit.number >= 0 && record_.shape.shows_notes()) {
    ForEachRenumbered(table, record_.commit.number, state,
                      [&](std::span<const RowInterval> versions) {
                        std::vector<VersionChange> changes;
                        for (const RowInterval& version : versions)
                          changes.push_back({version, version});
                        Note(changes);
                      });
  }
  dead_.Seal();
}

void Revision::Note(std::span<const VersionChange> changes) {
  const auto is_shown = [&](const RowInterval& interval) {
    return !interval.empty() && record_.shape.Shows(interval.end);
  };
  std::vector<RowInterval> before;
  std::vector<RowInterval> after;
  for (const VersionChange& change : changes) {
    if (is_shown(change.before)) before.push_back(change.before);
    if (is_shown(change.after)) after.push_back(change.after);
  }
  std::ranges::sort(before);
  dead_.Add(0, FindVersions(draft_, record_.data, before));
  appended_.Add(0, after);
  deleted_ += std::ssize(before);
  changed_ += std::ssize(before) + std::ssize(after);
}

// For when vacuum has taken the published commit. It reads no values.
void Revision::CompareAllVersions() {
  const Context& context = table_.context;
  RecordSorter<RowInterval> published(context, context.memory().main_sort() / 2);
  RecordSorter<RowInterval> stored(context, context.memory().main_sort() / 2);
  for (const DataFile& file : record_.data)
    published.Add(0, VersionsIn(draft_, file, ReadDeadPositions(draft_, file.deletes)));
  ForEachBatch(
      context, Scan(table_, state_, {.period = PeriodOf(record_.shape)}, "finding what changed"),
      [&](int worker, const Batch& versions) { stored.Add(worker, IntervalsOf(*versions)); });
  published.Seal();
  stored.Seal();
  for (const SortKeyRange range :
       (stored.count() > published.count() ? stored : published).Ranges(VersionsAtOnce(context))) {
    std::vector<RowInterval> before = published.Slice(range);
    std::vector<RowInterval> after = stored.Slice(range);
    std::ranges::sort(before);
    std::ranges::sort(after);
    Note(Differences(before, after));
  }
}

std::vector<int64_t> Revision::NewlyDead(size_t file) const {
  const std::vector<RowAddress> addresses = dead_.Slice(RowAddress::AllOf(file));
  std::vector<int64_t> positions(addresses.size());
  std::ranges::transform(addresses, positions.begin(), &RowAddress::position);
  return positions;
}

std::vector<int64_t> Revision::DeadWith(size_t file, std::span<const DeadRows> earlier) const {
  std::vector<int64_t> positions;
  std::ranges::merge(ReadDeadPositions(draft_, earlier), NewlyDead(file),
                     std::back_inserter(positions));
  return positions;
}

// The delete files that list rows of a data file that is leaving, or has left.
std::set<std::string> Revision::DanglingDeletes(const std::set<size_t>& leaving) const {
  std::map<std::string, int64_t> in_use;
  for (size_t i = 0; i < record_.data.size(); ++i) {
    for (const DeadRows& dead : record_.data[i].deletes)
      in_use[dead.file] += leaving.contains(i) ? 0 : dead.count;
  }
  std::set<std::string> dangling;
  for (const DeleteFile& file : record_.deletes) {
    if (in_use[file.name] < file.rows) dangling.insert(file.name);
  }
  return dangling;
}

// A publish writes one delete file. It takes over what is still of use in the dangling ones, so
// that a snapshot's totals are exact. After many publishes, one file for each data file replaces
// those.
void Revision::WriteDeletes(const std::set<size_t>& leaving) {
  const std::set<std::string> dangling = DanglingDeletes(leaving);
  std::set<std::string> unmerged;
  int publishes = 1;
  int carried = 0;
  for (const DeleteFile& file : record_.deletes) {
    if (file.merged) continue;
    unmerged.insert(file.name);
    publishes += 1 + file.carried;
    if (dangling.contains(file.name)) carried += 1 + file.carried;
  }
  const bool merges = publishes >= table_.context.tuning().published_folds;

  std::vector<DataFile*> touched;
  std::map<size_t, std::vector<DeadRows>> taken_over;
  for (size_t i = 0; i < record_.data.size(); ++i) {
    DataFile& file = record_.data[i];
    const auto is_replaced = [&](const DeadRows& dead) {
      return (merges ? unmerged : dangling).contains(dead.file);
    };
    if (leaving.contains(i) ||
        (std::ranges::none_of(file.deletes, is_replaced) && NewlyDead(i).empty()))
      continue;
    if (merges) {
      const std::vector<int64_t> dead = DeadWith(i, std::exchange(file.deletes, {}));
      record_.deletes.push_back(
          WriteDeleteFile(draft_, {&file}, [&](const DataFile&) { return std::vector(dead); }));
      record_.deletes.back().merged = true;
    } else {
      std::ranges::copy_if(file.deletes, std::back_inserter(taken_over[i]), is_replaced);
      std::erase_if(file.deletes, is_replaced);
      touched.push_back(&file);
    }
  }
  if (touched.empty()) return;
  record_.deletes.push_back(WriteDeleteFile(draft_, touched, [&](const DataFile& file) {
    const size_t i = &file - record_.data.data();
    return DeadWith(i, taken_over[i]);
  }));
  record_.deletes.back().carried = carried;
}

Tasks<Batch> Revision::AppendedVersions(const std::vector<Column>& columns) {
  appended_.Seal();
  return [this, &columns, ranges = appended_.Ranges(VersionsAtOnce(table_.context)),
          done = int64_t{0}, tasks = Tasks<Batch>()]() mutable -> std::function<Batch()> {
    while (true) {
      if (auto task = tasks ? tasks() : nullptr) return task;
      if (done == std::ssize(ranges)) return {};
      table_.context.Report("publishing", done, std::ssize(ranges));
      tasks = VersionsById(table_, state_, columns, appended_.Slice(ranges[done++]));
    }
  };
}

// A row that is deleted by position is still in its file.
bool Revision::HoldsForgotten(const DataFile& file) const {
  std::vector<RowId> rows;
  for (const RowInterval& interval : VersionsIn(draft_, file, {})) {
    if (interval.end <= state_.frozen_until()) return true;
    rows.push_back(interval.row);
  }
  SortUnique(rows);
  std::atomic<int64_t> missing = std::ssize(rows);
  ForEachBatch(
      table_.context,
      RowsById(table_.storage, ReadLedger(*table_.storage, state_).rows, {}, std::move(rows)),
      [&](int /*worker*/, const Batch& stored) { missing -= stored->num_rows(); });
  return missing > 0;
}

SnapshotRecord Revision::Write(const FolderShape& shape, const Schema& schema) && {
  std::vector<FileUse> uses;
  uses.reserve(record_.data.size());
  for (const DataFile& file : record_.data)
    uses.push_back(
        {file.open, file.bytes, file.rows, file.live() - std::ssize(NewlyDead(uses.size()))});
  std::set<size_t> leaving = PickRewrites(uses, changed_, table_.context.tuning());
  for (size_t i = 0; record_.commit.number < state_.forgotten.commit && i < uses.size(); ++i) {
    if (uses[i].live < uses[i].rows && HoldsForgotten(record_.data[i])) leaving.insert(i);
  }
  for (const size_t i : leaving)
    appended_.Add(0, VersionsIn(draft_, record_.data[i], DeadWith(i, record_.data[i].deletes)));
  WriteDeletes(leaving);

  for (auto i = leaving.rbegin(); i != leaving.rend(); ++i)
    record_.data.erase(record_.data.begin() + static_cast<int64_t>(*i));
  std::set<std::string> in_use;
  for (const DataFile& file : record_.data) {
    for (const DeadRows& dead : file.deletes) in_use.insert(dead.file);
  }
  std::erase_if(record_.deletes,
                [&](const DeleteFile& file) { return !in_use.contains(file.name); });

  const ShapePresenter presenter(table_, state_, shape);
  const bool is_first = record_.commit.number < 0;
  const std::vector<DataFile> written = WriteDataFiles(
      draft_, presenter, schema,
      is_first ? Scan(table_, state_, {presenter.columns(), PeriodOf(shape)}, "publishing")
               : AppendedVersions(presenter.columns()));
  int64_t rows = 0;
  for (const DataFile& file : written) rows += file.rows;
  Invariant(is_first || rows == appended_.count(), "the table has each version to be published");

  Append(record_.data, written);
  record_.table = IdentityOf(state_.definition);
  record_.commit = CommitId::Of(state_);
  record_.shape = shape;
  return std::move(record_);
}

}  // namespace zipchain::iceberg
