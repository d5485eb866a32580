#include "publish/mirror/revision.h"

#include "publish/mirror/data_files.h"
#include "publish/mirror/upkeep.h"
#include "table/log/ledger.h"
#include "table/rows/hidden_columns.h"
#include "table/rows/row_store.h"
#include "table/rows/scan.h"

namespace zipchain {
namespace {

// How many versions to hold at a time.
int64_t VersionsAtOnce(const Context& context) {
  return context.memory().side_sort() / int64_t{sizeof(RowInterval)};
}

Period PeriodOf(const FolderShape& shape) { return shape.current ? Period::Present() : Period(); }

}  // namespace

Revision::Revision(Draft& draft, const MirrorFormat& format, const TableHandle& table,
                   const TableState& state, MirroredFiles record)
    : draft_(draft),
      format_(format),
      table_(table),
      state_(state),
      rows_(table, state),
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
    published.Add(0, VersionsIn(draft_, file, format_.read_deletes(draft_, file.deletes)));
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

std::vector<int64_t> Revision::AllDead(size_t file) const {
  std::vector<int64_t> positions;
  std::ranges::merge(format_.read_deletes(draft_, record_.data[file].deletes), NewlyDead(file),
                     std::back_inserter(positions));
  return positions;
}

Tasks<Batch> Revision::AppendedVersions(const std::vector<Column>& columns) {
  appended_.Seal();
  return [this, &columns, ranges = appended_.Ranges(VersionsAtOnce(table_.context)),
          done = int64_t{0}, tasks = Tasks<Batch>()]() mutable -> std::function<Batch()> {
    while (true) {
      if (auto task = tasks ? tasks() : nullptr) return task;
      if (done == std::ssize(ranges)) return {};
      table_.context.Report("publishing", done, std::ssize(ranges));
      tasks = rows_.Versions(columns, appended_.Slice(ranges[done++]));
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
  ForEachBatch(table_.context, rows_.Rows({}, std::move(rows)),
               [&](int /*worker*/, const Batch& stored) { missing -= stored->num_rows(); });
  return missing > 0;
}

MirroredFiles Revision::Write(const FolderShape& shape, const Schema& schema) && {
  std::vector<FileUse> uses;
  uses.reserve(record_.data.size());
  for (const DataFile& file : record_.data)
    uses.push_back(
        {file.open, file.bytes, file.rows, file.live() - std::ssize(NewlyDead(uses.size()))});
  std::set<size_t> leaving = PickRewrites(uses, changed_, table_.context.tuning());
  for (size_t i = 0; record_.commit.number < state_.forgotten.commit && i < uses.size(); ++i) {
    if (uses[i].live < uses[i].rows && HoldsForgotten(record_.data[i])) leaving.insert(i);
  }
  for (const size_t i : leaving) appended_.Add(0, VersionsIn(draft_, record_.data[i], AllDead(i)));
  format_.write_deletes(draft_, {leaving, [this](size_t file) { return NewlyDead(file); }},
                        record_);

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
      draft_, format_, presenter, schema,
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

}  // namespace zipchain
