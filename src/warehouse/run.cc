// One night of a warehouse: which steps each table has, and which of them are left to do.
#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "input/source.h"
#include "load/apply.h"
#include "load/init_like.h"
#include "values/time_options.h"
#include "warehouse/health.h"
#include "warehouse/night_load.h"
#include "warehouse/table_steps.h"

namespace zipchain {
namespace {

// What a warehouse file says to do for one table. All of it is checked before any table begins.
struct NightPlan {
  NightPlan(const WarehouseTable& table, Instant night, const Runtime& share)
      : date(night),
        runtime(share),
        init(table.Steps<InitArguments>("init", date, runtime)),
        loads(NightLoad::AllOf(table, date, runtime)),
        expire(
            table.Steps<ExpireArguments>("expire", date, runtime, {"keep", "before", "dry-run"})),
        verify(table.Steps<NoArguments>("verify", date, runtime)),
        publish(table.Steps<PublishArguments>("publish", date, runtime)),
        compact(table.Steps<NoArguments>("compact", date, runtime)),
        vacuum(table.Steps<VacuumArguments>("vacuum", date, runtime)) {
    std::erase_if(expire, [](const ExpireArguments& step) { return step.keep.empty(); });
  }

  Instant date;
  Runtime runtime;
  std::vector<Step<InitArguments>> init;
  std::vector<NightLoad> loads;
  std::vector<Step<ExpireArguments>> expire;
  std::vector<Step<NoArguments>> verify;
  std::vector<Step<PublishArguments>> publish;
  std::vector<Step<NoArguments>> compact;
  std::vector<Step<VacuumArguments>> vacuum;
};

class TableRun {
 public:
  TableRun(const NightPlan& plan, const NightOptions& options, TableSteps& steps)
      : plan_(plan), options_(options), steps_(steps), table_(steps.With(plan.runtime)) {}

  void Run() {
    if (options_.dry_run && !plan_.init.empty() && !table_.log().Exists()) return TryNewTable();
    const bool is_published = Create() && LoadAll() && !options_.dry_run && Expire() && Verify() &&
                              steps_.Publish(plan_.publish);
    if (is_published) Tend();
    if (options_.dry_run) return;
    // An error here is ignored, since its cause has made a step fail already.
    Attempt([&] {
      steps_.result().health = HealthOf(table_, table_.log().Head(), steps_.listed(),
                                        is_published ? std::nullopt : std::optional(plan_.date));
    }).ok();
  }

 private:
  // With no table to try the loads on, only their inputs can be looked for.
  void TryNewTable() {
    steps_.Try("init", [&](NightStep& /*step*/) {
      TableDefinition::From(CompletedOptions(table_.context, plan_.init[0].table), 0);
      steps_.result().created = true;
      for (const NightLoad& load : plan_.loads) load.RequireInput();
    });
  }

  bool Create() {
    return plan_.init.empty() || steps_.Try("init", [&](NightStep& step) {
      const Step<InitArguments>& init = plan_.init[0];
      steps_.result().created =
          steps_.Noted(steps_.listed().Init(steps_.With(init.runtime), init.table), step).committed;
    });
  }

  // An earlier date that fails does not keep tonight's rows from the analysts.
  bool LoadAll() {
    std::vector<NightLoad> overdue;
    if (options_.catch_up) {
      steps_.Try("catch-up", [&](NightStep& /*step*/) {
        overdue = OverdueLoads(table_, steps_.listed(), plan_.date, plan_.runtime, true);
      });
    }
    std::optional<Instant> failed;
    for (NightLoad& load : overdue) {
      // That flag is meant for tonight's date. For an earlier one it would drop the days since.
      load.DiscardNothing();
      if (failed != load.date && !TryLoad(load)) failed = load.date;
    }
    for (const NightLoad& load : plan_.loads) {
      if (!TryLoad(load)) return false;
      if (load.discards() && steps_.result().loads.back().committed) return LoadAllBut(load.place);
    }
    return true;
  }

  // A load with --discard-later has dropped the date's other batches and parts too.
  bool LoadAllBut(size_t place) {
    return std::ranges::all_of(plan_.loads, [&](NightLoad load) {
      load.DiscardNothing();
      return load.place == place || TryLoad(load);
    });
  }

  bool TryLoad(const NightLoad& load) {
    const auto body = [&](NightStep& step) {
      steps_.result().loads.push_back(steps_.Noted(LoadOnce(load), step));
    };
    return steps_.Try("apply", body, load.step.date);
  }

  CommitResult LoadOnce(const NightLoad& load) const {
    const TableHandle table = steps_.With(load.step.runtime);
    LoadRequest request{load.step.input, load.step.date, load.step.load};
    Rerun& rerun = request.options.rerun;
    request.options.dry_run = options_.dry_run;
    if (options_.replace && rerun == Rerun::kRefuse) rerun = Rerun::kReplace;
    if (!options_.dry_run) NoteFirstNight(table, load.date);

    const TableState state = table.log().Head();
    const LoadCheck check(table, state, load);
    // A database has other rows each time, and a file may have, with its old size and time.
    const bool is_database = load.ReadsDatabase();
    const bool reads_again =
        rerun == Rerun::kAmend ? is_database : options_.replace && !check.is_corrected_by_hand();
    const bool is_done = check.standing() == LoadStanding::kDone ||
                         (!is_database && check.RenewIfSameRows(options_.dry_run));
    if (is_done && !reads_again) {
      const TimeModel& time_model = state.time_model();
      return {.commit = state.commit(),
              .dry_run = options_.dry_run,
              .operation = "apply",
              .date = time_model.Format(ParseLoadDate(time_model, request.date, "--date"))};
    }
    if (check.standing() == LoadStanding::kSettingsChanged && is_database &&
        rerun == Rerun::kRefuse)
      Refuse(request.date,
             " was loaded with other settings, and a database cannot be read as it was "
             "then; go on with the next date, or up to a day later, read it anew with --replace");
    if (check.is_amended_from_input() && (rerun == Rerun::kRefuse || rerun == Rerun::kReplace))
      Refuse(request.date,
             " was amended from this input, and that amendment would overrule a new load; add "
             "--amend to put these changes after it, or first remove the date with drop-load");
    // What is dropped with the date must be there to be loaded again.
    for (const NightLoad& other : plan_.loads) {
      if (load.discards() && LoadCheck(table, state, other).standing() != LoadStanding::kNotLoaded)
        other.RequireInput();
    }
    request.input_fingerprint = check.fingerprints().input;
    request.settings_fingerprint = check.fingerprints().settings;
    const std::string correction =
        check.is_corrected_by_hand() && rerun != Rerun::kAmend
            ? "this night has been corrected by hand, and a new load undoes that"
            : "";
    const auto loaded = Guard([&] { return Apply(table, request); });
    if (!loaded.ok() && !correction.empty() && KindOf(loaded.status()) == ErrorKind::kRefused)
      Check(loaded.status().WithMessage(loaded.status().message(), ". Note that ", correction));
    CommitResult done = Unwrap(loaded);
    if (done.committed && !correction.empty())
      done.warnings.push_back(Cat(done.date, ": ", correction));
    if (!options_.dry_run) check.NoteDone(done.commit);
    return done;
  }

  bool Expire() {
    return plan_.expire.empty() || steps_.Try("expire", [&](NightStep& step) {
      if (!IsExpiryDue(table_, plan_.expire[0].keep)) return;
      steps_.result().erasures.push_back(
          steps_.Noted(ExpireAllBut(table_, plan_.expire[0].keep, /*dry_run=*/false), step));
    });
  }

  bool Verify() {
    return plan_.verify.empty() || steps_.Try("verify", [&](NightStep& step) {
      const VerifyResult found = zipchain::Verify(steps_.With(plan_.verify[0].runtime));
      step.commit = found.commit;
      NoteVerified(table_, found);
      if (!found.faults.empty())
        Fail("verify has found ", Counted(std::ssize(found.faults), "fault"),
             ", so nothing is published; the first is: ", found.faults[0]);
      steps_.result().upkeep.emplace_back("verify");
    });
  }

  void Tend() {
    const auto tend = [&](const char* command, const Runtime& runtime, const Upkeep& upkeep) {
      return steps_.Try(command, [&](NightStep& step) {
        const std::vector<std::string> done = DoUpkeep(steps_.With(runtime), upkeep);
        step.changed = !done.empty();
        Append(steps_.result().upkeep, done);
      });
    };
    for (const auto& step : plan_.compact) {
      if (!tend("compact", step.runtime, {.keep = std::nullopt})) return;
    }
    for (const auto& step : plan_.vacuum)
      tend("vacuum", step.runtime, {.compacts = false, .keep = step.keep});
  }

  const NightPlan& plan_;
  const NightOptions& options_;
  TableSteps& steps_;
  TableHandle table_;
};

// What each of the tables that run at a time may use. The caller is still told of one thing at a
// time.
Runtime ShareOf(const Context& context, const Runtime& whole, int jobs) {
  return {.threads = std::max(context.threads() / jobs, 1),
          .memory_limit = Cat(std::max(context.memory().limit() / jobs, MemoryPlan::kLeastLimit)),
          .temp_dir = whole.temp_dir,
          .on_progress =
              [context](const Progress& now) { context.Report(now.stage, now.done, now.total); },
          .interrupted = [context] { return !Guard([&] { context.CheckInterrupt(); }).ok(); }};
}

}  // namespace

NightResult Night(const std::string& warehouse, const NightOptions& options, const Runtime& runtime,
                  const NightListener& listener, CommandInfos commands) {
  if (options.jobs < 1) WrongCall("--jobs must be 1 or more");
  const Context context(runtime);
  const Instant date = ParseLoadDate(TimeModel{.grain = Grain::kTimestamp}, options.date, "--date");
  if (options.catch_up && date != Midnight(date))
    WrongCall("--catch-up counts whole days; give a --date without a time");
  const int jobs = MemoryPlan::ThreadsFed(context.memory().limit(), options.jobs);
  std::vector<WarehouseTable> tables = ReadWarehouse(warehouse, commands);
  for (const std::string& name : options.only) {
    if (std::ranges::count(tables, name, &WarehouseTable::name) == 0)
      WrongCall("--only: ", warehouse, " has no table ", Quoted(name));
  }
  std::erase_if(tables, [&](const WarehouseTable& table) {
    return !options.only.empty() && std::ranges::count(options.only, table.name) == 0;
  });
  const auto overrides = ParseOverrides(options.set, commands);
  for (const std::string& step : overrides | std::views::keys) {
    const auto has_it = [&](const WarehouseTable& table) { return !table.CallsOf(step).empty(); };
    if (std::ranges::none_of(tables, has_it))
      WrongCall("--set: no table of this run has the step ", step,
                "; add that section to the file, or leave the setting out");
  }
  std::vector<NightPlan> plans;
  for (WarehouseTable& table : tables) {
    table.overrides = overrides;
    plans.emplace_back(table, date, ShareOf(context, runtime, jobs));
  }
  NightResult night{.date = FormatDateOrTime(date), .dry_run = options.dry_run};
  const auto run = [&](TableSteps& steps, size_t i) { TableRun(plans[i], options, steps).Run(); };
  ForEachTable(tables, runtime, jobs, listener, run, night);
  return night;
}

}  // namespace zipchain
