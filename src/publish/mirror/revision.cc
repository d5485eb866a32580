#include "publish/mirror/revision.h"

#include "publish/mirror/upkeep.h"
#include "table/log/ledger.h"
#include "table/rebuild.h"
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
  if (record_.commit.number >= 0 &&
      !ForEachChange(table, record_.commit.number, state, note, &rows_))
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
    published.Add(
        0, WithoutPositions(VersionsIn(draft_, file, format_.read_deletes(draft_, file.deletes))));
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

Tasks<FoundVersions> Revision::AppendedVersions() {
  appended_.Seal();
  return [this, ranges = appended_.Ranges(VersionsAtOnce(table_.context)), done = int64_t{0},
          tasks = Tasks<FoundVersions>()]() mutable -> std::function<FoundVersions()> {
    while (true) {
      if (auto task = tasks ? tasks() : nullptr) return task;
      if (done == std::ssize(ranges)) return {};
      table_.context.Report("publishing", done, std::ssize(ranges));
      tasks = rows_.Find(appended_.Slice(ranges[done++]));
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

int64_t Revision::MoveAndDelete(DataFilesWriter& writer) {
  std::vector<FileUse> uses;
  uses.reserve(record_.data.size());
  for (const DataFile& file : record_.data)
    uses.push_back(
        {file.open, file.bytes, file.rows, file.live() - std::ssize(NewlyDead(uses.size()))});
  std::map<size_t, int64_t> moves = PickMoves(uses, changed_, table_.context.tuning());
  for (size_t i = 0; record_.commit.number < state_.forgotten.commit && i < uses.size(); ++i) {
    if (uses[i].live < uses[i].rows && HoldsForgotten(record_.data[i])) moves[i] = uses[i].live;
  }

  std::set<size_t> leaving;
  std::vector<std::pair<size_t, int64_t>> moving;
  for (const auto& [file, rows] : moves) {
    if (rows == uses[file].live) leaving.insert(file);
    if (rows > 0) moving.emplace_back(file, rows);
  }
  std::vector<std::vector<int64_t>> moved_out(uses.size());  // of the files that stay
  std::atomic<int64_t> copied = 0;
  ForEachParallel(table_.context, Counter(std::ssize(moving)), [&](int worker, int64_t move) {
    const auto [file, rows] = moving[move];
    std::vector<PlacedVersion> versions = VersionsIn(draft_, record_.data[file], AllDead(file));
    Invariant(std::ssize(versions) == uses[file].live,
              "a data file has the rows that its record counts");
    versions.resize(rows);
    if (!leaving.contains(file))
      std::ranges::transform(versions, std::back_inserter(moved_out[file]),
                             &PlacedVersion::position);
    const std::vector<RowInterval> left = writer.Copy(record_.data[file], versions);
    appended_.Add(worker, left);
    copied += rows - std::ssize(left);
  });
  const auto newly_dead = [&](size_t file) {
    std::vector<int64_t> positions;
    std::ranges::merge(NewlyDead(file), moved_out[file], std::back_inserter(positions));
    return positions;
  };
  format_.write_deletes(draft_, {leaving, newly_dead, !moving.empty()}, record_);

  for (auto i = leaving.rbegin(); i != leaving.rend(); ++i)
    record_.data.erase(record_.data.begin() + static_cast<int64_t>(*i));
  std::set<std::string> in_use;
  for (const DataFile& file : record_.data) {
    for (const DeadRows& dead : file.deletes) in_use.insert(dead.file);
  }
  std::erase_if(record_.deletes,
                [&](const DeleteFile& file) { return !in_use.contains(file.name); });
  return copied;
}

MirroredFiles Revision::Write(const FolderShape& shape, const Schema& schema) && {
  const ShapePresenter presenter(table_, state_, shape);
  DataFilesWriter writer(draft_, format_, presenter, schema);
  const int64_t copied = MoveAndDelete(writer);
  const bool is_first = record_.commit.number < 0;
  const std::vector<DataFile> written = std::move(writer).Write(
      is_first ? Scan(table_, state_, {presenter.columns(), PeriodOf(shape)}, "publishing")
               : ReadRebuilding(table_, state_, rows_, presenter.columns(), AppendedVersions()));
  int64_t rows = 0;
  for (const DataFile& file : written) rows += file.rows;
  Invariant(is_first || rows == appended_.count() + copied,
            "the table has each version to be published");

  Append(record_.data, written);
  record_.table = IdentityOf(state_.definition);
  record_.commit = CommitId::Of(state_);
  record_.shape = shape;
  return std::move(record_);
}

}  // namespace zipchain
