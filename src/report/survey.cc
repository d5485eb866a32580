#include "report/survey.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>

#include "base/text.h"
#include "table/churn.h"
#include "table/index/index.h"
#include "table/log/ledger.h"
#include "table/rows/row_store.h"

namespace zipchain {
namespace {

constexpr size_t kBusiestKeys = 8;

// What one thread has seen.
struct ThreadSurvey {
  int64_t keys = 0;
  std::vector<DayCounts> days;
  std::unordered_map<LoadId, DayCounts> loads;
  std::vector<std::pair<RowInterval, RowInterval>>
      steps;  // versions that follow one another with no gap
  std::vector<std::vector<Version>> busiest;
  std::vector<Version> versions;
};

bool IsBusier(const std::vector<Version>& a, const std::vector<Version>& b) {
  return a.size() != b.size() ? a.size() > b.size() : a[0].row < b[0].row;
}

void KeepIfBusy(const std::vector<Version>& versions, std::vector<std::vector<Version>>& busiest) {
  if (busiest.size() == kBusiestKeys && !IsBusier(versions, busiest.back())) return;
  busiest.insert(std::ranges::upper_bound(busiest, versions, IsBusier), versions);
  if (busiest.size() > kBusiestKeys) busiest.pop_back();
}

// A load decades before the next, such as of 0001-01-01, stands for what has always been.
Instant FirstCharted(std::span<const Instant> dates) {
  constexpr Instant kLongestPause = 10'000 * kDay;
  size_t first = dates.size() - 1;
  while (first > 0 && dates[first] - dates[first - 1] <= kLongestPause) --first;
  return Midnight(dates[first]);
}

void CountKey(const TimeModel& time_model, Instant first_day, bool sampled, ThreadSurvey& part) {
  const auto day_of = [&](Instant instant) -> DayCounts& {
    const int64_t day = DayNumber(time_model.WallClockOf(instant) - first_day);
    return part.days[std::clamp<int64_t>(day, 0, std::ssize(part.days) - 1)];
  };
  ++part.keys;
  const Version* previous = nullptr;
  for (const Version& version : part.versions) {
    ++day_of(version.start).opened;
    ++part.loads[version.opened_by].opened;
    if (version.end != kOpenEnd) {
      ++day_of(version.end).closed;
      ++part.loads[version.closed_by].closed;
    }
    if (sampled && previous != nullptr && previous->end == version.start)
      part.steps.emplace_back(*previous, version);
    previous = &version;
  }
  KeepIfBusy(part.versions, part.busiest);
}

std::vector<ColumnChurn> Churn(const TableHandle& table, const TableState& state,
                               const std::vector<std::pair<RowInterval, RowInterval>>& steps,
                               double share) {
  std::vector<RowPair> pairs;
  std::vector<RowInterval> versions;
  for (const auto& [before, after] : steps) {
    pairs.emplace_back(before.row, after.row);
    Append(versions, std::array{before, after});
  }
  std::vector<ColumnChurn> churn =
      ChurnBetween(table.context, state.definition, pairs,
                   [&](const std::vector<Column>& columns, const std::vector<RowId>& /*rows*/) {
                     return RowStore(table, state).Versions(columns, std::move(versions));
                   });
  for (ColumnChurn& column : churn) {
    column.versions = std::llround(static_cast<double>(column.versions) / share);
    column.alone = std::llround(static_cast<double>(column.alone) / share);
  }

  return churn;
}

void EstimateBytes(const TableHandle& table, const TableState& state, const Ledger& ledger,
                   TableSurvey& survey) {
  Stats& stats = survey.stats;
  for (const FileRef& file : FilesOf(*table.storage, state)) stats.bytes_stored += file.bytes;
  // The largest file has the smallest share of overhead, as a whole copy would.
  const auto largest = std::ranges::max_element(ledger.rows, {}, &RowsFile::count);
  if (largest == ledger.rows.end()) return;
  const double row_bytes =
      static_cast<double>(largest->bytes) / static_cast<double>(largest->count);
  int64_t in_force = 0;
  for (const DayCounts& day : survey.days) {
    in_force += day.opened - day.closed;
    stats.estimated_bytes_latest_only = std::llround(row_bytes * static_cast<double>(in_force));
    stats.estimated_bytes_daily_copies += stats.estimated_bytes_latest_only;
  }
}

}  // namespace

std::vector<std::string> MissingDates(std::vector<Instant> dates, const TimeModel& time_model) {
  for (Instant& date : dates) date = time_model.WallClockOf(date);
  std::vector<std::string> missing;
  Instant day = FirstCharted(dates);
  for (const Instant date : dates) {
    for (; day < Midnight(date); day += kDay) missing.push_back(FormatDate(day));
    if (day == Midnight(date)) day += kDay;
  }
  return missing;
}

TableSurvey SurveyTable(const TableHandle& table, const TableState& state) {
  const Ledger ledger{ReadLoads(*table.storage, state), ReadRowsFiles(*table.storage, state)};
  TableSurvey survey{.stats = {.commit = state.commit(),
                               .open_versions = state.open_versions,
                               .closed_versions = state.versions - state.open_versions}};
  Stats& stats = survey.stats;
  if (ledger.loads.empty()) return survey;
  stats.first_date = state.time_model().Format(ledger.loads.front().date);
  stats.last_date = state.time_model().Format(ledger.loads.back().date);
  std::vector<Instant> dates(ledger.loads.size());
  std::ranges::transform(ledger.loads, dates.begin(), &Load::date);
  stats.missing_dates = MissingDates(dates, state.time_model());
  for (Instant& date : dates) date = state.time_model().WallClockOf(date);
  survey.first_day = FirstCharted(dates);
  survey.days.resize(DayNumber(dates.back() - survey.first_day) + 1);
  for (const Instant date : dates) {
    if (date >= survey.first_day) survey.days[DayNumber(date - survey.first_day)].loaded = true;
  }

  const int64_t step_bytes = (8 * std::ssize(state.definition.columns)) + 200;
  const double most_steps =
      std::min(1e6, static_cast<double>(table.context.memory().churn_sample()) /
                        static_cast<double>(step_bytes));
  const double share = std::min(1.0, most_steps / static_cast<double>(stats.closed_versions + 1));
  std::vector<ThreadSurvey> parts(table.context.threads(), ThreadSurvey{.days = survey.days});
  StatementIndex(table, state)
      .ForEachKey("counting versions", [&](int worker, std::span<const Statement> of_key) {
        Fold(of_key, state.time_model(), parts[worker].versions);
        const bool sampled = static_cast<double>(of_key[0].hash_high) * 0x1p-64 <= share;
        if (!parts[worker].versions.empty())
          CountKey(state.time_model(), survey.first_day, sampled, parts[worker]);
      });

  std::vector<std::pair<RowInterval, RowInterval>> steps;
  for (const ThreadSurvey& part : parts) {
    stats.keys += part.keys;
    Append(steps, part.steps);
    for (const auto& versions : part.busiest) KeepIfBusy(versions, survey.busiest);
    for (size_t i = 0; i < survey.days.size(); ++i) {
      survey.days[i].opened += part.days[i].opened;
      survey.days[i].closed += part.days[i].closed;
    }
  }
  for (const Load& load : ledger.loads) {
    LoadStats& counts = stats.loads.emplace_back(
        LoadStats{state.time_model().Format(load.date), load.snapshot ? "snapshot" : "changes"});
    if (load.role() != LoadRole::kPlain)
      counts.kind = std::array{"part", "batch", "amendment"}[static_cast<size_t>(load.role()) - 1];
    counts.name = load.name;
    for (ThreadSurvey& part : parts) {
      counts.opened += part.loads[load.id].opened;
      counts.closed += part.loads[load.id].closed;
    }
  }
  stats.churn = Churn(table, state, steps, share);
  stats.churn_sampled = share < 1;
  EstimateBytes(table, state, ledger, survey);
  return survey;
}

}  // namespace zipchain
