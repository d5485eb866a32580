#include "load/guards.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "base/error.h"
#include "history/fold.h"
#include "table/churn.h"
#include "table/index/index.h"
#include "table/log/ledger.h"
#include "table/rows/row_store.h"

namespace zipchain {
namespace {

// In days. A date or a time that is further ahead is taken for a slip in its year.
constexpr int64_t kFarthestAhead = 366;

// A small table may lose more than --max-delete of its keys, but not most of them.
double PercentAllowed(int64_t lost, const LoadOptions& options) {
  return lost > 100 ? options.max_delete : lost > 10 ? std::max(options.max_delete, 50.0) : 100;
}

bool LosesTooMany(int64_t lost, int64_t of, const LoadOptions& options) {
  return lost > 10 &&
         100 * static_cast<double>(lost) > PercentAllowed(lost, options) * static_cast<double>(of);
}

std::string InPart(const TableState& state, size_t part) {
  return part == kNoPart ? "" : " in the part " + Quoted(state.definition.parts[part - 1]);
}

// Counts the keys in force at the instant into each part's `held`.
PartTallies CountInForce(const TableHandle& table, const TableState& state, Instant instant) {
  std::vector<PartTallies> counts(table.context.threads());
  std::vector<std::vector<Version>> buffers(table.context.threads());
  StatementIndex(table, state, instant)
      .ForEachKey("counting keys", [&](int worker, std::span<const Statement> of_key) {
        Fold(of_key, state.time_model(), buffers[worker]);
        if (const Version* version = InForceAt(buffers[worker], instant))
          ++counts[worker][version->tags.part].held;
      });
  for (size_t i = 1; i < counts.size(); ++i) counts[0].Add(counts[i]);
  return counts[0];
}

// A bound from the log, which mostly spares counting the keys.
int64_t FewestInForce(const TableHandle& table, const TableState& state, Instant instant) {
  int64_t fewest = state.open_versions;
  for (const Load& load : LoadsStatingAfter(*table.storage, state, instant))
    fewest -= load.statements;
  return fewest;
}

// Such as "'phone' (100%), 'city' (3%)", the busiest first.
std::string BusiestColumns(const TableHandle& table, const TableState& state,
                           const StagedLoad& staged) {
  constexpr size_t kShown = 3;
  const std::vector<RowPair>& pairs = staged.tally.changed_rows;
  std::vector<RowsFile> files = ReadRowsFiles(*table.storage, state);
  Append(files, staged.rows);
  const std::vector<ColumnChurn> churn =
      ChurnBetween(table.context, state.definition, pairs,
                   std::bind_front(&RowStore::Rows, RowStore(table.storage, files)));

  std::vector<std::string> shown;
  for (const auto& [name, changes, alone] : churn) {
    if (changes > 0 && shown.size() < kShown)
      shown.push_back(
          Cat(Quoted(name), " (", std::max<int64_t>(100 * changes / std::ssize(pairs), 1), "%)"));
  }
  return Join(shown);
}

}  // namespace

void CheckGuardOptions(const LoadOptions& options) {
  const auto is_percentage = [](double value) { return value >= 0 && value <= 100; };
  if (!is_percentage(options.max_delete)) WrongCall("--max-delete is a percentage from 0 to 100");
  if (!is_percentage(options.max_change.value_or(0)))
    WrongCall("--max-change is a percentage from 0 to 100");
  if (std::min({options.expect_rows.value_or(0), options.min_rows.value_or(0),
                options.max_gap.value_or(0)}) < 0)
    WrongCall("--expect-rows, --min-rows and --max-gap must not be negative");
}

void CheckGap(const TableHandle& table, const TableState& state, Instant date,
              const LoadOptions& options) {
  const int64_t farthest = std::max(kFarthestAhead, options.max_gap.value_or(0));
  const int64_t past_today = DayNumber(date) - DayNumber(Now());
  if (!options.max_gap && past_today <= farthest) return;
  const std::vector<Instant> dates = DatesOfLoadedDays(*table.storage, state);
  const int64_t gap = dates.empty() ? past_today : DayNumber(date) - DayNumber(dates.back());
  if (past_today > farthest && gap > farthest && date < state.time_model().limit()) {
    Refuse("the date ", state.time_model().Format(date), " is ", Counted(past_today, "day"),
           " past today; check its year, or if it is right, allow it with --max-gap ",
           std::min(gap, past_today));
  }
  if (dates.empty() || gap <= options.max_gap.value_or(gap)) return;
  Refuse("the date ", state.time_model().Format(date), " is ", Counted(gap, "day"),
         " past the newest, ", state.time_model().Format(dates.back()), ", more than --max-gap ",
         *options.max_gap, "; check the date, or load the days between first");
}

void CheckFindsItsLoad(const TableHandle& table, const TableState& state, Instant date) {
  const TimeModel& time_model = state.time_model();
  if (time_model.grain == Grain::kDay) return;
  std::vector<std::string> times;
  for (const Load& load : LoadsDated(*table.storage, state, {date, time_model.EndOfDay(date)})) {
    if (load.role() == LoadRole::kPlain && load.date % kSecond != 0)
      times.push_back(time_model.Format(load.date));
  }
  if (times.empty()) return;
  Refuse("no load is dated ", time_model.Format(date),
         ", so none would be replaced; give the whole time of one, such as ", SomeOf(times, 3),
         ", or to add a load, leave --replace out");
}

Instant LatestRowTime(const TimeModel& time_model, Instant date, const LoadOptions& options) {
  constexpr int64_t kBeyondAnyOpenEnd = 4'000'000;
  return time_model.EndOfDay(date) +
         (std::min(options.max_gap.value_or(kFarthestAhead), kBeyondAnyOpenEnd) * kDay);
}

void CheckRowCount(int64_t rows, const LoadOptions& options, const std::string& input) {
  const auto refuse = [&](std::string_view rule, int64_t number) {
    Refuse(input, " has ", Counted(rows, "row"), ", ", rule, " ", number,
           "; check that the extract is whole");
  };
  if (options.expect_rows && rows != *options.expect_rows)
    refuse("against --expect-rows", *options.expect_rows);
  if (options.min_rows && rows < *options.min_rows)
    refuse("fewer than --min-rows", *options.min_rows);
}

void CheckChanges(const TableHandle& table, const TableState& state, const LoadPlan& plan,
                  const LoadOptions& options, const StagedLoad& staged) {
  const int64_t changed = staged.tally.changed_keys + staged.tally.deleted_keys;
  if (!options.max_change || changed == 0) return;
  const auto is_too_many = [&, most = *options.max_change](int64_t of) {
    return 100 * static_cast<double>(changed) > most * static_cast<double>(of);
  };
  const Instant instant = plan.own_instant(state.time_model());
  if (!is_too_many(FewestInForce(table, state, instant))) return;
  const int64_t in_force = CountInForce(table, state, instant).Sum().held;
  if (!is_too_many(in_force)) return;
  const std::string columns = BusiestColumns(table, state, staged);
  Refuse("the load would change ", staged.tally.changed_keys, " and delete ",
         staged.tally.deleted_keys, " of the ", in_force, " keys in force, more than --max-change ",
         *options.max_change, columns.empty() ? "" : "; most changes are in " + columns,
         "; check the extract, and if it is right, raise --max-change for this day");
}

void CheckVanished(int64_t vanished, int64_t held, int64_t present, const LoadOptions& options,
                   const std::string& input) {
  if (present == 0 && vanished > 0 && options.max_delete < 100)
    Refuse(input,
           " has no rows, so every key would be deleted; if that is meant, add --max-delete 100");
  if (!LosesTooMany(vanished, held, options)) return;
  Refuse(input, " has lost ", vanished, " of the ", held, " keys in force, more than ",
         PercentAllowed(vanished, options), "%; if that is right, raise --max-delete");
}

void CheckNotEmpty(const LoadPlan& plan, const TableDefinition& definition,
                   const LoadOptions& options, const PartTallies& tallies, int64_t blocked,
                   const std::string& input) {
  if (options.max_delete == 100) return;
  const char* lacks = blocked > 0 ? " has no rows but those of erased keys" : " has no rows";
  for (const AddedLoad& added : plan.added) {
    if (added.statements > 0 || added.IsRepeat()) continue;
    if (added.snapshot) {
      const PartTally own =
          added.of_part ? tallies.Of(definition.PartNamed(added.name)) : tallies.Sum();
      if (own.held > 0 || own.lost > 0) {
        Refuse(input, lacks, added.of_part ? " of the part " + Quoted(added.name) : "",
               ", and an empty snapshot deletes every key; load the extract when it has come, or "
               "only if the "
               "source itself is empty, add --max-delete 100");
      }
      // Where all the keys are erased, a whole extract is empty too.
      if (blocked > 0) continue;
    }
    for (const Load& load : plan.removed) {
      const bool is_other_part = added.of_part && load.of_part && load.name != added.name;
      if (load.date != added.date || load.statements == 0 || is_other_part) continue;
      Refuse(input, lacks, blocked > 0 ? ", yet" : ", but", " would replace a load of ",
             load.statements, "; if that is meant, add --max-delete 100");
    }
  }
}

void CheckLosses(const TableHandle& table, const TableState& state, const LoadPlan& plan,
                 const LoadOptions& options, const PartTallies& tallies, const std::string& input) {
  const Instant instant = plan.own_instant(state.time_model());
  std::optional<PartTallies> in_force;
  for (size_t part = 0; part < tallies.by_part.size(); ++part) {
    const PartTally& tally = tallies.by_part[part];
    if (part != kNoPart && tally.held > 0 && tally.statements == 0 && options.max_delete < 100) {
      Refuse(input, " has no row", InPart(state, part), ", which has ", tally.held,
             " in force; load the parts that have come with --parts-present, or if that one is "
             "gone, add --max-delete 100");
    }
    if (LosesTooMany(tally.deleted, tally.held, options)) {
      Refuse(input, " would delete ", tally.deleted, " of the ", tally.held, " keys in force",
             InPart(state, part), ", more than ", PercentAllowed(tally.deleted, options),
             "%; if the snapshot is complete, raise --max-delete, and if it is a day's changes, "
             "use --changes");
    }
    if (plan.removed.empty() || !LosesTooMany(tally.lost, tally.lost, options) ||
        !LosesTooMany(tally.lost, part == kNoPart ? FewestInForce(table, state, instant) : 0,
                      options))
      continue;
    if (!in_force) in_force = CountInForce(table, state, instant);
    const int64_t held = in_force->Of(part).held;
    if (!LosesTooMany(tally.lost, held, options)) continue;
    Refuse(input, " would leave ", held - tally.lost, " of the ", held, " keys in force",
           InPart(state, part), " on ", state.time_model().Format(plan.added.at(0).date),
           "; to add changes to that day's load, use --amend, and if the loss is meant, raise "
           "--max-delete");
  }
}

}  // namespace zipchain
