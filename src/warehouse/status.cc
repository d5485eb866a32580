#include <algorithm>

#include "base/error.h"
#include "load/apply.h"
#include "maintenance/maintenance.h"
#include "report/survey.h"
#include "table/log/ledger.h"
#include "values/time_options.h"
#include "warehouse/health.h"
#include "warehouse/night_load.h"
#include "warehouse/warehouse.h"
#include "warehouse/warehouse_file.h"

namespace zipchain {
namespace {

// The steps that a warehouse file has for a table, as far as its status depends on them. So it
// needs none of the variables that only the inputs have.
struct StatusSteps {
  StatusSteps(const WarehouseTable& listed, Instant date)
      : loads(listed.Steps<ApplyArguments>("apply", date, {}, {"part", "parts-present", "batch"})),
        compacts(!listed.CallsOf("compact").empty()),
        vacuums(listed.Steps<VacuumArguments>("vacuum", date, {}, {"keep"})) {
    // Without its variables, the slot is asked about with the client's own password.
    BestEffort([&] {
      for (const auto& step : listed.Steps<FollowOptions>("follow", date, {}, {"source"}))
        source = step.source;
    });
    BestEffort([&] { init = listed.Steps<InitArguments>("init", date, {}); });
  }

  // Tells whether the date lacks a part or a batch that the file loads. Unlike a LoadCheck, it
  // needs no access to the inputs.
  bool LacksNamedLoad(const TableDefinition& definition, std::span<const Load> of_date) const {
    return std::ranges::any_of(loads, [&](const ApplyArguments& step) {
      const bool is_named = !step.load.parts.empty() || !step.load.batch.empty();
      return is_named && LoadsInPlace(definition, of_date, step.load).empty();
    });
  }

  std::vector<Step<ApplyArguments>> loads;
  bool compacts;
  std::vector<Step<VacuumArguments>> vacuums;
  std::string source;                     // that it follows
  std::vector<Step<InitArguments>> init;  // is empty if it needs a variable that is not set
};

// Adds the dates up to `expected` on which run would find work. Gives whether that date itself
// lacks a load.
bool AddOverdueDates(const TableHandle& table, const TableState& state,
                     const WarehouseTable& listed, Instant expected,
                     std::vector<std::string>& dates) {
  if (expected == Midnight(expected)) {
    for (const NightLoad& load : OverdueLoads(table, listed, expected, {}, /*to_the_start=*/false))
      dates.push_back(load.step.date);
  }
  // What expire has frozen can no longer be loaded otherwise.
  if (state.time_model().OfWallClock(expected) <= state.frozen_until()) return false;
  bool lacks_load = false;
  for (const NightLoad& load : NightLoad::AllOf(listed, expected, {})) {
    const LoadStanding standing = LoadCheck(table, state, load).standing();
    // A file whose path has no date may be a later night's by now.
    if (standing == LoadStanding::kSettingsChanged ||
        (standing == LoadStanding::kInputChanged && (load.IsDated(listed) || load.ReadsDatabase())))
      dates.push_back(load.step.date);
    lacks_load |= standing == LoadStanding::kNotLoaded;
  }
  SortUnique(dates);
  return lacks_load;
}

// `expected` is a day, or an instant of a table that is loaded more often.
void LookInto(const TableHandle& table, const WarehouseTable& listed, const StatusSteps& steps,
              std::optional<Instant> expected, TableStatus& status) {
  const TableState state = table.log().Head();
  const std::vector<Instant> dates = DatesOfLoadedDays(*table.storage, state);
  status.commit = state.commit();
  status.open_versions = state.open_versions;
  status.closed_versions = state.versions - state.open_versions;
  AddFollowStatus(table, state, steps.source, status);
  RequireReadable(table, state, listed);
  status.health =
      HealthOf(table, state, listed, expected ? expected : NewestLoadedDay(table, state));
  if (dates.empty()) return;
  status.last_date = state.time_model().Format(dates.back());
  status.missing_dates = MissingDates(dates, state.time_model());
  if (expected) {
    const Instant date = state.time_model().Floor(state.time_model().OfWallClock(*expected));
    const std::vector<Load> of_date = LoadsDated(*table.storage, state, Period::At(date));
    status.behind = dates.back() < date || state.time_model().EndOfDay(date) < dates[0] ||
                    std::ranges::binary_search(status.missing_dates, FormatDate(*expected)) ||
                    steps.LacksNamedLoad(state.definition, of_date) ||
                    !status.health.folders_behind.empty();
    // The user who watches may lack the variables or the rights that the inputs need.
    status.input_error =
        Attempt([&] {
          status.behind |= AddOverdueDates(table, state, listed, *expected, status.overdue_dates) &&
                           !of_date.empty();
        }).message();
    status.behind |= !status.overdue_dates.empty();
  }
  if (steps.compacts && IsCompactionDue(table, state)) status.due.emplace_back("compact");
  for (const VacuumArguments& step : steps.vacuums) {
    if (IsVacuumDue(table, state, ParseDuration(step.keep))) status.due.emplace_back("vacuum");
  }
}

void LookAt(const WarehouseTable& listed, const StatusSteps& steps, const Context& context,
            std::optional<Instant> expected, TableStatus& status) {
  const TableHandle table{OpenFileTree(listed.location), context};
  status.location = table.storage->Locate("");
  status.behind = expected.has_value();
  status.exists = table.log().Exists();
  if (!status.exists) return;
  LookInto(table, listed, steps, expected, status);
  // The table exists, so this only compares it with the file, as the next run will.
  for (const InitArguments& init : steps.init) listed.Init(table, init.table);
}

}  // namespace

WarehouseStatus StatusOfTables(const std::vector<std::string>& paths, const std::string& expect,
                               const Context& context, CommandInfos commands) {
  if (paths.empty()) WrongCall("status needs a warehouse file, a folder of tables or a table");
  std::optional<Instant> expected;
  if (!expect.empty())
    expected = ParseLoadDate(TimeModel{.grain = Grain::kTimestamp}, expect, "--expect");
  WarehouseStatus all{.expect = expected ? FormatDateOrTime(*expected) : ""};
  for (const std::string& path : paths) {
    for (const WarehouseTable& listed : TablesAt(path, commands)) {
      const StatusSteps steps(listed, expected.value_or(0));
      TableStatus& status =
          all.tables.emplace_back(TableStatus{listed.name, WithoutSecrets(listed.location)});
      status.error = Attempt([&] { LookAt(listed, steps, context, expected, status); }).message();
      all.ok &= !status.behind && status.error.empty();
    }
  }
  return all;
}

}  // namespace zipchain
