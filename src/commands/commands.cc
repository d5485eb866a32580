// The table of commands. To add one, declare its options in options/, give it an entry here, and
// give it a method in Python.
#include "table/commands.h"

#include "base/error.h"
#include "commands/command.h"
#include "commands/many_tables.h"
#include "commands/replies.h"
#include "history/time_text.h"
#include "import/audit.h"
#include "import/import.h"
#include "load/apply.h"
#include "load/init_like.h"
#include "maintenance/maintenance.h"
#include "publish/publish.h"
#include "publish/sql.h"
#include "report/survey.h"
#include "table/description.h"
#include "warehouse/warehouse.h"
#include "warehouse/warehouse_file.h"

namespace zipchain {
namespace {

using Applied = std::variant<CommitResult, Preview>;

enum class Takes : uint8_t { kTable, kOwnOperands };

// The options that follow from how a command is called and from what it gives.
struct Frame {
  Takes takes;
  bool gives_result;
  bool gives_rows;
};

std::vector<OptionInfo> OptionsIn(const Frame& frame, const std::vector<OptionInfo>& own) {
  std::vector<OptionInfo> options;
  if (frame.takes == Takes::kTable) {
    options.push_back({.name = "table",
                       .value = "TABLE",
                       .help = "A folder, an s3:// or webhdfs:// URI, or WAREHOUSE.toml:NAME",
                       .type = OptionType::kPath,
                       .required = true,
                       .operand = true});
  }
  if (frame.gives_result) {
    options.push_back({.name = "json",
                       .help = "Print the result as JSON",
                       .type = OptionType::kSwitch,
                       .command_line = true,
                       .heading = "Options",
                       .scope = OptionScope::kEverywhere});
  }
  Append(options, own);
  if (frame.gives_rows) Append(options, InfosOf<Output>());
  Append(options, InfosOf<CommonArguments>());
  return options;
}

// `run` takes the Invocation and the Arguments, and gives anything that ReplyOf takes.
template <typename Arguments, typename Run>
Command Define(CommandInfo info, Run run, Takes takes = Takes::kTable) {
  using Result = std::invoke_result_t<Run, const Invocation&, const Arguments&>;
  const Frame frame{takes,
                    std::is_same_v<Result, Applied> || std::is_same_v<Result, Reply> ||
                        requires(const Result& result) { ToJson(result); },
                    std::is_same_v<Result, Answer>};
  info.options = OptionsIn(frame, InfosOf<Arguments>());
  return {std::move(info), [run](const Invocation& call) {
            return ReplyOf(call, run(call, FromSettings<Arguments>(call.settings)));
          }};
}

Applied RunApply(const Invocation& call, const ApplyArguments& given) {
  const LoadRequest request{call.WithRows(given.input), given.date, given.load};
  if (!given.show) return Apply(call.table(), request);
  if (!given.load.dry_run) WrongCall("--show needs --dry-run; after a load, use diff --commits");
  if (call.wants_json()) WrongCall("--show prints rows, so it excludes --json");
  return PreviewLoad(call.table(), request);
}

BackfillResult RunBackfill(const Invocation& call, BackfillArguments given) {
  given.input.paths = {given.folder};
  return Backfill(call.table(), {call.WithRows(given.input), "", given.load}, given.days,
                  given.date_column, [&](const CommitResult& day) {
                    Reply reply = ReplyOf(call, day);
                    if (call.wants_json()) reply.text.clear();
                    if (call.request.on_step) call.request.on_step(reply);
                  });
}

FollowResult RunFollow(const Invocation& call, const FollowOptions& given) {
  // The settings have the location in place of WAREHOUSE.toml:NAME, whose other sections count too.
  const std::string path = call.request.options.at("table").texts.at(0);
  const auto on_step = [&](const FollowStep& step) {
    Reply reply = ReplyOf(call, step);
    if (call.wants_json()) reply.text.clear();
    for (std::string& warning : reply.warnings) {
      if (!step.name.empty()) warning.insert(0, step.name + ": ");
    }
    if (call.request.on_step) call.request.on_step(reply);
  };
  return FollowTables(path, given, call.settings, call.runtime, on_step, InfosOfCommands());
}

Answer RunRead(const Invocation& call, const ReadOptions& read) {
  return {[plan = PlannedScan(TableSnapshot(call.table(), read.commit), read),
           split = call.request.split] { return plan.Open(split); }};
}

Answer RunDiff(const Invocation& call, const DiffArguments& diff) {
  if (!diff.commits.empty()) return {.compared = CompareCommits(call.table(), diff.commits)};
  if (const Input against = call.WithRows(diff.against); against.stream || !against.paths.empty())
    return {.compared = CompareWithInput(TableSnapshot(call.table()), against),
            .wants_no_difference = true};
  return {[diff, snapshot = TableSnapshot(call.table())] {
    return Diff(snapshot, diff.dates.from, diff.dates.to);
  }};
}

Answer RunChanges(const Invocation& call, const ChangesOptions& changes) {
  return {[changes, snapshot = TableSnapshot(call.table())] { return Changes(snapshot, changes); }};
}

Answer RunTimeline(const Invocation& call, TimelineOptions timeline) {
  for (std::string& other : timeline.others) {
    if (const auto listed = TableInWarehouse(other, InfosOfCommands())) other = listed->location;
  }
  return {
      [timeline, table = call.table()] { return JoinHistories(TableSnapshot(table), timeline); }};
}

Answer RunJoin(const Invocation& call, const JoinArguments& given) {
  return {.joined = JoinFacts(TableSnapshot(call.table()), call.WithRows(given.input), given.join)};
}

std::vector<Command> CommandsThatLoad() {
  using Call = const Invocation&;
  return {
      Define<InitArguments>(
          {"init", "Load", "Create a table", "users --key id --overwrite updated_at"},
          [](Call call, const auto& given) { return InitTable(call.location(), given.table); }),
      Define<ApplyArguments>({"apply", "Load", "Load one day",
                              "users ods/user_update/dt=2022-01-02 --date 2022-01-02 --changes"},
                             RunApply),
      Define<BackfillArguments>(
          {"backfill", "Load", "Load each day of an input that is not loaded yet",
           "users ods/user_full --snapshot"},
          RunBackfill),
      Define<FollowOptions>(
          {"follow", "Load", "Keep up with PostgreSQL or Kafka, for a table or a warehouse file",
           "users postgresql://db/shop --source-table users --publish lake/users"},
          RunFollow),

      Define<RunArguments>(
          {"run", "Many tables", "Create, load, publish and tend the tables of a warehouse file",
           "warehouse.toml --date 2022-01-02"},
          RunWarehouse, Takes::kOwnOperands),
      Define<StatusArguments>({"status", "Many tables", "Tell how far each table has come",
                               "warehouse.toml --expect 2022-01-02"},
                              RunStatus, Takes::kOwnOperands),
  };
}

std::vector<Command> CommandsThatRead() {
  using Call = const Invocation&;
  return {
      Define<ReadOptions>(
          {"read", "Query", "Print or write versions", "users --as-of 2022-01-02 -o users.parquet"},
          RunRead),
      Define<DiffArguments>(
          {"diff", "Query", "List what differs between two dates, two commits or two tables",
           "users --from 2022-01-01 --to 2022-01-31"},
          RunDiff),
      Define<ChangesOptions>({"changes", "Query", "List each start and each deletion in a period",
                              "users --from 2022-01-01 --to 2022-01-31 --column city"},
                             RunChanges),
      Define<TimelineOptions>(
          {"timeline", "Query", "Join the histories of several tables", "users shops --on shop_id"},
          RunTimeline),
      Define<JoinArguments>({"join", "Query", "Give each fact the version in force at its time",
                             "users orders.parquet --on user_id --at paid_at -o out.parquet"},
                            RunJoin),

      Define<NoArguments>(
          {"describe", "Look", "List the key, the columns and the options", "users"},
          [](Call call, NoArguments) { return Describe(call.table().log().Head()); }),
      Define<NoArguments>({"log", "Look", "List the commits", "users"},
                          [](Call call, NoArguments) { return ResultsOfCommits(call.table()); }),
      Define<NoArguments>(
          {"stats", "Look", "Count keys, versions, changes by column and bytes", "users --json"},
          [](Call call, NoArguments) { return StatsOf(call.table()); }),
      Define<ReportArguments>(
          {"report", "Look", "Draw the history as one HTML page", "users -o users.html"},
          [](Call call, const auto& given) {
            WriteReport(given.path, given.report, Context(call.runtime), InfosOfCommands());
            return std::string();
          },
          Takes::kOwnOperands),

      Define<PublishArguments>(
          {"publish", "Publish and take over",
           "Write the table as an Iceberg table, or as a folder that Hive reads",
           "users warehouse/dim_user_zip --format iceberg"},
          [](Call call, const auto& given) {
            return PublishTo(call.table(), given.folder, given.publish);
          }),
      Define<AuditArguments>(
          {"audit", "Publish and take over", "Check anyone's zipper table for faults",
           "warehouse/user_his --key id --start-column t_start --end-column t_end"},
          [](Call call, const auto& given) {
            return AuditInput(Context(call.runtime), call.WithRows(given.input), given.table);
          },
          Takes::kOwnOperands),
      Define<ImportArguments>(
          {"import", "Publish and take over", "Take over a zipper table's history",
           "users warehouse/user_his --repair"},
          [](Call call, const auto& given) {
            return Import(call.table(), call.WithRows(given.input), given.import);
          }),
      Define<SqlOptions>(
          {"sql", "Publish and take over", "Write SQL for Hive, Spark, DuckDB or Trino",
           "users ddl --dialect hive --name dws.user_his --location warehouse/user_his"},
          [](Call call, const auto& given) { return GenerateSql(call.table(), given); }),
  };
}

std::vector<Command> CommandsThatMend() {
  using Call = const Invocation&;
  return {
      Define<RollbackArguments>(
          {"rollback", "Correct", "Drop the loads after a date", "users --to 2022-01-01"},
          [](Call call, const auto& given) {
            return Rollback(call.table(), given.to, given.dry_run);
          }),
      Define<DropOptions>(
          {"drop-load", "Correct", "Drop the loads of one date, and keep later days",
           "users --date 2022-01-02"},
          [](Call call, const auto& given) { return DropLoads(call.table(), given); }),
      Define<RestoreArguments>(
          {"restore", "Correct", "Undo: commit the content of an earlier commit again",
           "users --commit 12"},
          [](Call call, const auto& given) {
            return Restore(call.table(), given.commit.value_or(-1));
          }),
      Define<RenameArguments>(
          {"rename", "Correct", "Rename a column, rewriting nothing", "users phone mobile"},
          [](Call call, const auto& given) {
            return RenameColumn(call.table(), given.old_name, given.new_name);
          }),

      Define<EraseArguments>({"erase", "Change the past", "Remove keys from all of the history",
                              "users --key-value 1007", /*irreversible=*/true},
                             RunErase),
      Define<ExpireArguments>(
          {"expire", "Change the past", "Forget the versions that were over before a date",
           "users --before 2020-01-01"},
          [](Call call, const auto& given) {
            return given.keep.empty() ? Expire(call.table(), given.before, given.dry_run)
                                      : ExpireAllBut(call.table(), given.keep, given.dry_run);
          }),
      Define<AlterOptions>(
          {"alter", "Change the past", "Change the columns, as if init had said so",
           "users --overwrite last_seen", /*irreversible=*/true},
          [](Call call, const auto& given) { return Alter(call.table(), given); }),

      Define<NoArguments>(
          {"verify", "Upkeep", "Check every file, and work the history out again", "users"},
          [](Call call, NoArguments) { return Verify(call.table()); }),
      Define<NoArguments>({"compact", "Upkeep",
                           "Rewrite the table so that reading the present skips the past", "users"},
                          [](Call call, NoArguments) { return Compact(call.table()); }),
      Define<VacuumArguments>(
          {"vacuum", "Upkeep", "Remove the files that no kept commit needs", "users --keep 30d"},
          [](Call call, const auto& given) {
            return Vacuum(call.table(), ParseDuration(given.keep), given.dry_run);
          }),
  };
}

const std::vector<Command>& CommandTable() {
  static const std::vector<Command> commands = [] {
    std::vector<Command> all = CommandsThatLoad();
    Append(all, CommandsThatRead());
    Append(all, CommandsThatMend());
    return all;
  }();
  return commands;
}

}  // namespace

const std::vector<CommandInfo>& InfosOfCommands() {
  static const std::vector<CommandInfo> infos = [] {
    std::vector<CommandInfo> all;
    for (const Command& command : CommandTable()) all.push_back(command.info);
    return all;
  }();
  return infos;
}

const Command& CommandNamed(const std::string& name) {
  std::vector<std::string> names;
  for (const Command& command : CommandTable()) {
    if (command.info.name == name) return command;
    names.push_back(command.info.name);
  }
  WrongCall("there is no command ", Quoted(name), Suggestion(name, names));
}

}  // namespace zipchain
