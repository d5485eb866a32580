#include "table/rows/scan.h"

#include <arrow/array.h>

#include <algorithm>

#include "base/check.h"
#include "table/log/ledger.h"
#include "table/rows/ends.h"
#include "table/rows/group_walk.h"

namespace zipchain {
namespace {

class Scanner {
 public:
  Scanner(TableHandle table, const TableState& state, ScanSelection selection, std::string stage)
      : table_(std::move(table)),
        selection_(std::move(selection)),
        stage_(std::move(stage)),
        erased_since_(state.erased_since),
        ends_(table_, state.ends),
        walk_(
            GroupWalk::OpenerOf(table_.storage),
            selection_.files ? *selection_.files : ReadRowsFiles(*table_.storage, state),
            [this](const auto& stored) {
              return selection_.dormant || stored.MayOverlap(selection_.period) ||
                     ends_.MayOverlap(stored.rows, selection_.period);
            },
            selection_.split) {}

  std::function<FoundVersions()> Next(const std::shared_ptr<Scanner>& self) {
    if (stretch_ == stretches_) {
      table_.context.Report(stage_, walk_.done(), walk_.total());
      step_ = walk_.Next();
      if (!step_) return {};
      stretches_ = step_->reader->Stretches(step_->group, selection_.columns);
      stretch_ = 0;
    }
    const int64_t first = step_->info().count * stretch_ / stretches_;
    const int64_t end = step_->info().count * ++stretch_ / stretches_;
    return [self, step = *step_, first, end] {
      return self->Find(step.reader, step.group, first, end);
    };
  }

 private:
  void Choose(const RowInterval& stored, std::vector<RowInterval>& versions) const {
    if (selection_.dormant) {
      if (versions.empty()) versions.push_back({stored.row, 0, 0});
    } else {
      std::erase_if(versions, [&](const RowInterval& interval) {
        return !selection_.period.Overlaps(interval.start, interval.end);
      });
    }
    if (selection_.keep && !versions.empty()) selection_.keep(versions);
  }

  FoundVersions Find(const std::shared_ptr<const RowsFileReader>& reader, int group, int64_t first,
                     int64_t end) const {
    std::vector<int32_t> chosen;
    std::vector<RowInterval> stored;
    if (selection_.choose_rows) {
      chosen = selection_.choose_rows(*reader, group);
      stored = reader->ReadIntervals(group, chosen);
      first = std::ranges::lower_bound(chosen, first) - chosen.begin();
      end = std::ranges::lower_bound(chosen, end) - chosen.begin();
    } else {
      stored = reader->ReadIntervals(group);
    }
    const std::vector<RowInterval> entries =
        ends_.Of(std::span(stored).subspan(first, end - first));
    std::span<const RowInterval> ends = entries;
    std::vector<RowInterval> versions;
    std::vector<RowInterval> intervals;
    std::vector<int32_t> places;
    intervals.reserve(stored.size());
    places.reserve(stored.size());
    // Most rows have their neighbour's interval, and no entry.
    std::optional<std::pair<Instant, Instant>> unwanted;
    for (auto i = static_cast<int32_t>(first); i < end; ++i) {
      const bool has_entry = !ends.empty() && ends[0].row == stored[i].row;
      const std::pair interval(stored[i].start, stored[i].end);
      if (!has_entry && interval == unwanted) continue;
      VersionsOf(stored[i], ends, versions);
      Choose(stored[i], versions);
      if (!has_entry && versions.empty()) unwanted = interval;
      if (erased_since_ && std::ranges::binary_search(erased_since_->rows, stored[i].row)) continue;
      for (const RowInterval& version : versions) {
        intervals.push_back(version);
        places.push_back(chosen.empty() ? i : chosen[i]);
      }
    }
    return {reader, group, std::move(intervals), std::move(places)};
  }

  TableHandle table_;
  ScanSelection selection_;
  std::string stage_;
  std::shared_ptr<const ErasedSince> erased_since_;
  EndsReader ends_;
  GroupWalk walk_;
  std::optional<GroupWalk::Step> step_;
  int64_t stretch_ = 0;
  int64_t stretches_ = 0;
};

}  // namespace

Batch FoundVersions::Read(const std::vector<Column>& columns) const {
  if (intervals.empty()) return nullptr;
  return WithIntervals(columns, reader->ReadColumns(group, columns, places), intervals);
}

Batch FoundVersions::Read(const std::vector<Column>& columns,
                          std::span<const int32_t> picks) const {
  DebugCheckSorted(picks);
  FoundVersions some{reader, group};
  for (const int32_t i : picks) {
    some.intervals.push_back(intervals[i]);
    some.places.push_back(places[i]);
  }
  return some.Read(columns);
}

Tasks<FoundVersions> FindVersions(const TableHandle& table, const TableState& state,
                                  ScanSelection selection, std::string stage) {
  auto scanner = std::make_shared<Scanner>(table, state, std::move(selection), std::move(stage));
  return [scanner] { return scanner->Next(scanner); };
}

int64_t RowsToScan(const TableHandle& table, const TableState& state,
                   const std::vector<RowsFile>& files, const Period& period) {
  const EndsReader ends(table, state.ends);
  int64_t rows = 0;
  for (const RowsFile& file : files) {
    if (file.MayOverlap(period) || ends.MayOverlap(file.rows, period)) rows += file.count;
  }
  return rows;
}

Tasks<Batch> Scan(const TableHandle& table, const TableState& state, ScanSelection selection,
                  std::string stage) {
  return Then(
      FindVersions(table, state, selection, std::move(stage)),
      [columns = selection.columns](const FoundVersions& found) { return found.Read(columns); });
}

}  // namespace zipchain
