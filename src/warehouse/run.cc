#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"
#include "input/source.h"
#include "load/apply.h"
#include "load/guards.h"
#include "load/init_like.h"
#include "maintenance/maintenance.h"
#include "publish/publish.h"
#include "table/log/ledger.h"
#include "values/time_options.h"
#include "warehouse/warehouse.h"
#include "warehouse/warehouse_file.h"

namespace zipchain {
namespace {

constexpr int kInputHasNotCome = 5;

uint64_t InputFingerprint(const Context& context, const Input& input) {
  const std::optional<uint64_t> fingerprint = OpenSource(context, input)->Fingerprint();
  if (!fingerprint) WrongCall("an input of run is a pipe; name files or folders");
  return *fingerprint;
}

// What a warehouse file says to do for one table.
struct NightSteps {
  NightSteps(const WarehouseTable& table, Instant date, const Runtime& runtime)
      : name(table.name),
        location(table.location),
        init(table.Steps<InitArguments>("init", date, runtime)),
        apply(table.Steps<ApplyArguments>("apply", date, runtime)),
        publish(table.Steps<PublishArguments>("publish", date, runtime)),
        compact(table.Steps<NoArguments>("compact", date, runtime)),
        vacuum(table.Steps<VacuumArguments>("vacuum", date, runtime)) {
    for (Step<ApplyArguments>& step : apply) {
      step.input.day = step.date;
      // A table that is there already may have no zone yet, and then gets it from a load.
      if (!init.empty() && step.input.time_zone.empty())
        step.input.time_zone = init[0].table.time_zone;
    }
  }

  std::string name;
  std::string location;
  std::vector<Step<InitArguments>> init;
  std::vector<Step<ApplyArguments>> apply;
  std::vector<Step<PublishArguments>> publish;
  std::vector<Step<NoArguments>> compact;
  std::vector<Step<VacuumArguments>> vacuum;
};

class TableRun {
 public:
  TableRun(const NightSteps& steps, const NightOptions& options, TableNight& result)
      : steps_(steps), options_(options), result_(result), storage_(OpenFileTree(steps.location)) {}

  void Run() {
    if (!Create()) return;
    for (const auto& step : steps_.apply) LoadOnce(step);
    if (options_.dry_run) return;
    for (const auto& step : steps_.publish) {
      result_.publishes.push_back(PublishTo(For(step), step.folder, step.publish));
      Append(result_.warnings, result_.publishes.back().warnings);
    }
    for (const auto& step : steps_.compact)
      Append(result_.upkeep, DoUpkeep(For(step), {.keep = std::nullopt}));
    for (const auto& step : steps_.vacuum)
      Append(result_.upkeep, DoUpkeep(For(step), {.compacts = false, .keep = step.keep}));
  }

 private:
  TableHandle For(const auto& step) const { return {storage_, Context(step.runtime)}; }

  // Returns whether there is a table now.
  bool Create() {
    for (const auto& step : steps_.init) {
      TableOptions options = step.table;
      options.if_not_exists = true;
      if (options_.dry_run && !CommitLog(*storage_).Exists()) {
        TableDefinition::From(CompletedOptions(Context(step.runtime), options), 0);
        result_.created = true;
        for (const auto& load : steps_.apply) {
          if (load.load.require_success)
            OpenSource(Context(load.runtime), load.input)->RequireSuccess();
          InputFingerprint(Context(load.runtime), load.input);
        }
        return false;
      }
      result_.created = InitTable(For(step), options).committed;
    }
    return true;
  }

  void LoadOnce(const Step<ApplyArguments>& step) {
    const TableHandle table = For(step);
    LoadRequest request{step.input, step.date, step.load};
    request.options.dry_run |= options_.dry_run;
    if (options_.replace && request.options.rerun == Rerun::kRefuse)
      request.options.rerun = Rerun::kReplace;

    const TableState state = CommitLog(*storage_).Head();
    const Instant date = ParseLoadDate(state.time_model(), step.date, "--date");
    const bool is_always_new = options_.replace || request.options.rerun == Rerun::kAmend;
    const std::vector<Load> loaded =
        is_always_new
            ? std::vector<Load>()
            : LoadsInPlace(state.definition, LoadsDated(*storage_, state, Period::At(date)),
                           request.options);
    const auto fingerprint = Guard([&] { return InputFingerprint(table.context, step.input); });
    // A load is not left to do if its input is as it was, or has been cleared away since.
    const auto is_done = [&](const Load& load) {
      return fingerprint.ok() ? load.input_fingerprint == *fingerprint
                              : ReasonOf(fingerprint.status()) == kMissingInput && !load.amendment;
    };
    if (!loaded.empty() && std::ranges::all_of(loaded, is_done)) {
      result_.loads.push_back({.commit = state.commit(),
                               .dry_run = options_.dry_run,
                               .operation = "apply",
                               .date = state.time_model().Format(date)});
      return;
    }
    request.input_fingerprint = Unwrap(fingerprint);
    result_.loads.push_back(Apply(table, request));
    Append(result_.warnings, result_.loads.back().warnings);
  }

  const NightSteps& steps_;
  const NightOptions& options_;
  TableNight& result_;
  std::shared_ptr<FileTree> storage_;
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
                  CommandInfos commands) {
  if (options.jobs < 1) WrongCall("--jobs must be 1 or more");
  const Context context(runtime);
  const Instant date = ParseLoadDate(TimeModel{.grain = Grain::kTimestamp}, options.date, "--date");
  const int jobs = MemoryPlan::ThreadsFed(context.memory().limit(), options.jobs);
  const std::vector<WarehouseTable> listed = ReadWarehouse(warehouse, commands);
  for (const std::string& name : options.only) {
    if (std::ranges::count(listed, name, &WarehouseTable::name) == 0)
      WrongCall("--only: ", warehouse, " has no table ", Quoted(name));
  }
  std::vector<NightSteps> tables;
  for (const WarehouseTable& table : listed) {
    if (options.only.empty() || std::ranges::count(options.only, table.name) > 0)
      tables.emplace_back(table, date, ShareOf(context, runtime, jobs));
  }

  NightResult night{.date = FormatDateOrTime(date),
                    .dry_run = options.dry_run,
                    .tables = std::vector<TableNight>(tables.size())};
  ForEachParallel(
      Context({.threads = jobs, .memory_limit = runtime.memory_limit}), Counter(std::ssize(tables)),
      [&](int /*worker*/, int64_t i) {
        TableNight& result = night.tables[i];
        result.name = tables[i].name;
        context.CheckInterrupt();
        const arrow::Status status = Attempt([&] { TableRun(tables[i], options, result).Run(); });
        if (status.ok()) return;
        result.error = status.message();
        result.reason = ReasonOf(status);
        result.exit_code =
            result.reason == kMissingInput ? kInputHasNotCome : static_cast<int>(KindOf(status));
      });
  for (const TableNight& table : night.tables) {
    if (table.exit_code != 0 && (night.exit_code == 0 || table.exit_code < night.exit_code))
      night.exit_code = table.exit_code;
  }
  return night;
}

}  // namespace zipchain
