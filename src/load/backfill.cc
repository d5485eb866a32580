#include <algorithm>
#include <map>

#include "base/error.h"
#include "bind/columns.h"
#include "bind/hints.h"
#include "bind/instants.h"
#include "input/files/listing.h"
#include "input/servers/metastore_source.h"
#include "input/servers/server_uri.h"
#include "load/apply.h"
#include "load/input_days.h"
#include "load/option_checks.h"
#include "table/log/ledger.h"
#include "table/parts.h"
#include "values/time_options.h"

namespace zipchain {
namespace {

std::vector<std::string> NamesInFolder(const std::string& path) {
  const auto storage = OpenFileTree(path);
  const auto info = storage->Stat("");
  if (!info || !info->is_folder) InputMissing("there is no folder ", EscapeControls(path));
  return storage->List("");
}

// Of the `values` of the partitions of days in `path`, gives those within the period, by their
// dates.
std::map<Instant, std::string> ByDate(const std::string& path, const std::string& partition,
                                      const std::vector<std::string>& values,
                                      const TimeModel& time_model, const Period& period,
                                      const char* way_out) {
  std::map<Instant, std::string> days;
  for (const std::string& value : values) {
    const std::string name = Cat(partition, "=", value);
    const auto date = Guard([&] { return ParseLoadDate(time_model, value, "its day"); });
    if (!date.ok())
      Refuse(EscapeControls(Child(path, name)), ": ", date.status().message(), "; ", way_out);
    if (!period.Overlaps(*date, *date + 1)) continue;
    if (const auto [other, is_new] = days.emplace(*date, value); !is_new) {
      Refuse(EscapeControls(path), " has two folders of one day, ",
             Quoted(Cat(partition, "=", other->second)), " and ", Quoted(name), "; keep one");
    }
  }
  return days;
}

// Gives the names of the dt=DAY folders in `path`, by their dates.
std::map<Instant, std::string> DayFolders(const std::string& path, const std::string& partition,
                                          const TimeModel& time_model, const Period& period) {
  std::vector<std::string> values;
  std::map<std::string, std::string> folders;
  for (const std::string& name : NamesInFolder(path)) {
    const auto day = PartitionFolder::Named(name);
    if (!day || !SameName(day->name, partition) || name.ends_with("$folder$")) continue;
    folders[values.emplace_back(day->value)] = name;
  }
  if (values.empty())
    Refuse(EscapeControls(path), " has no folder named like ", partition,
           "=2022-01-02; name theirs with --partition-name, name a column of days with "
           "--date-column, or to load one day, use apply");
  auto days =
      ByDate(path, partition, values, time_model, period, "rename the folder or move it away");
  for (auto& [date, value] : days) value = folders.at(value);
  return days;
}

// Gives the values of a metastore's partitions of days, by their dates.
std::map<Instant, std::string> DayPartitions(const Input& input, const TimeModel& time_model,
                                             const Period& period) {
  const HiveSourceTable source(input);
  if (source.day_key().empty())
    Refuse(
        Quoted(input.source_table),
        " has no partitions of days; name their key with --partition-name, name a column of days "
        "with --date-column, or to load one day, use apply");
  return ByDate(input.source_table, source.day_key(), source.Days(), time_model, period,
                "drop that partition in Hive");
}

std::map<Instant, std::string> DaysOf(const Input& input, const TimeModel& time_model,
                                      const Period& period) {
  if (NamesMetastore(input)) return DayPartitions(input, time_model, period);
  if (input.paths.size() != 1 || input.paths[0] == "-" || ServerKindOf(input.paths[0]))
    WrongCall("backfill takes one folder of days, or any input with --date-column");
  return DayFolders(input.paths[0], PartitionNameOf(input), time_model, period);
}

std::vector<std::string> MissingDays(const std::map<Instant, std::string>& days,
                                     const TimeModel& time_model, const Period& period) {
  std::vector<std::string> missing;
  if (days.empty() && (period.from == kMinInstant || period.to == kOpenEnd)) return missing;
  const Instant first =
      time_model.WallClockOf(period.from == kMinInstant ? days.begin()->first : period.from);
  const Instant last =
      time_model.WallClockOf(period.to == kOpenEnd ? days.rbegin()->first : period.to);
  for (Instant day = Midnight(first); day <= last; day += kDay) {
    const auto found = days.lower_bound(time_model.OfWallClock(day));
    if (found == days.end() || time_model.WallClockOf(found->first) >= day + kDay)
      missing.push_back(FormatDate(day));
  }
  return missing;
}

// If each row bears the time at which it was read, each would be a snapshot that deletes the
// others.
void RequireWholeSnapshots(const std::vector<Instant>& dates, const std::string& column) {
  const auto close =
      std::ranges::adjacent_find(dates, [](Instant a, Instant b) { return b - a < 60 * kSecond; });
  if (close == dates.end()) return;
  Refuse("--date-column ", Quoted(column), " has times less than a minute apart, as at ",
         FormatTime(*close),
         ", and each would be a snapshot of its own; give all rows of a snapshot one value");
}

// An input that cannot be opened is not empty either.
bool HasRows(const TableHandle& table, const TableDefinition& definition, const Input& input) {
  return Guard([&] {
           return !OpenedInput(table.context, input, HintsOf(definition, input)).files().empty();
         })
      .ValueOr(true);
}

// Gives 0 for a pipe, and for a database, whose fingerprint does not tell whether its rows changed.
uint64_t FingerprintOfFiles(const Context& context, const Input& input) {
  if (input.stream) return 0;
  const std::unique_ptr<Source> source = OpenSource(context, input);
  if (source->traits().is_database) return 0;
  return Guard([&] { return source->Fingerprint().value_or(0); }).ValueOr(0);
}

// Whether one of these loads was of other files than those that have this fingerprint.
bool HasOtherFiles(std::span<const Load> loads, uint64_t fingerprint) {
  return fingerprint != 0 && std::ranges::any_of(loads, [&](const Load& load) {
           return load.input_fingerprint != 0 && load.input_fingerprint != fingerprint;
         });
}

// The refusal of a day that `is_loaded` advises --replace, which must not reach the other days.
CommitResult LoadDay(const TableHandle& table, const LoadRequest& request,
                     const std::optional<OpenedInput>& source, bool is_loaded) {
  const auto loaded = Guard([&] { return Apply(table, request, source); });
  if (is_loaded && !loaded.ok() && KindOf(loaded.status()) == ErrorKind::kRefused)
    Refuse(loaded.status().message(), ". Such a flag holds for every day, so give it with --from ",
           request.date, " --to ", request.date);
  return Unwrap(loaded);
}

}  // namespace

BackfillResult Backfill(const TableHandle& table, LoadRequest request, const DateRange& days,
                        const std::string& date_column,
                        const std::function<void(const CommitResult&)>& on_day) {
  TableState state = table.log().Head();
  SettleZone(request.input, state.definition);
  const Period period = ParsePeriod(state.time_model(), days.from, days.to);
  std::map<Instant, std::string> folders;  // with no names, where a column gives the days
  std::optional<InputDays> of_column;
  if (!date_column.empty()) {
    CheckLoadOptions(request.options, OpenSource(table.context, request.input)->traits());
    of_column.emplace(OpenedInput(table.context, request.input, HintsOfLoad(table, state, request)),
                      state.time_model(), date_column);
    if (request.options.kind == LoadKind::kSnapshot)
      RequireWholeSnapshots(of_column->dates(), date_column);
    for (const Instant date : of_column->dates()) {
      if (period.Overlaps(date, date + 1)) folders[date];
    }
  } else {
    folders = DaysOf(request.input, state.time_model(), period);
  }
  if (!request.options.taken_at.empty())
    WrongCall("--taken-at is of one snapshot; give it to apply");
  const std::string path = of_column ? "" : request.input.paths[0];
  const std::vector<Load> loads = ReadLoads(*table.storage, state);
  const Rerun rerun = request.options.rerun;
  const bool skips_loaded_parts = rerun == Rerun::kRefuse && IsByParts(request.options);
  if (of_column) request.input_fingerprint = FingerprintOfFiles(table.context, request.input);

  BackfillResult result{.commit = state.commit(),
                        .missing = MissingDays(folders, state.time_model(), period)};
  for (const auto& [date, folder] : folders) {
    request.date = state.time_model().Format(date);
    if (IsMetastoreUri(path)) {
      request.input.day = folder;
    } else if (!of_column) {
      request.input.paths = {Child(path, folder)};
    }
    if (!of_column) request.input_fingerprint = FingerprintOfFiles(table.context, request.input);
    const auto of_date = std::ranges::equal_range(loads, date, {}, &Load::date);
    const std::vector<Load> there = LoadsInPlace(state.definition, of_date, request.options);
    // Such a day is compared with its load, and refused if it differs.
    const bool compares = rerun == Rerun::kRefuse &&
                          HasOtherFiles(LoadsOfCall(state.definition, of_date, request.options),
                                        request.input_fingerprint);
    request.skips_loaded_parts = skips_loaded_parts && !compares;
    if (rerun == Rerun::kRefuse && !there.empty() && !compares) {
      if (std::ranges::all_of(there, [](const Load& load) { return load.statements == 0; }) &&
          (of_column || HasRows(table, state.definition, request.input))) {
        result.warnings.push_back(Cat(request.date,
                                      " was loaded with no rows and is skipped, but its folder now "
                                      "has some; load it with apply --replace"));
      }
      result.skipped.push_back(request.date);
      continue;
    }

    CommitResult day = LoadDay(
        table, request, of_column ? std::optional(of_column->Of(date)) : std::nullopt, compares);
    if ((skips_loaded_parts || compares) && !day.committed && !day.dry_run) {
      result.skipped.push_back(request.date);
      continue;
    }
    result.days.push_back(std::move(day));
    result.commit = result.days.back().commit;
    result.counts += result.days.back().counts;
    if (on_day) on_day(result.days.back());
    // A dry run has dropped nothing, so each of its days must still see past the old loads.
    if (rerun == Rerun::kDiscardLater && !request.options.dry_run)
      request.options.rerun = Rerun::kRefuse;
  }
  return result;
}

}  // namespace zipchain
