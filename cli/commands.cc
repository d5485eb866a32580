#include "commands.h"

#include "printing.h"
#include "zipchain/table.h"
#include "zipchain/warehouse.h"

namespace zipchain::cli {
namespace {

void Warn(const auto& result, const std::string& about = "") {
  for (const std::string& warning : result.warnings)
    std::cerr << "zipchain: warning: " << Printable(about + warning) << "\n";
}

class Runner {
 public:
  Runner(const Arguments& arguments, ProgressLine& progress)
      : args_(arguments), progress_(progress) {}

  arrow::Result<int> Run() {
    Warn(args_);
    if (args_.command == "run") return Night();
    if (args_.command == "status") {
      ARROW_ASSIGN_OR_RAISE(const WarehouseStatus status,
                            StatusOf(args_.input.paths, args_.date, args_.runtime));
      ARROW_RETURN_NOT_OK(Print<WarehouseStatus>(status));
      return status.ok ? 0 : static_cast<int>(ErrorKind::kFailed);
    }
    if (args_.command == "report") {
      ARROW_RETURN_NOT_OK(Report(
          args_.table, {args_.output.path, args_.read.key_values, args_.date}, args_.runtime));
      return 0;
    }
    if (args_.command == "audit")
      return Print(Audit(args_.input, args_.table_options, args_.runtime));
    if (args_.command == "init") return Init();
    ARROW_ASSIGN_OR_RAISE(const Table table, Table::Open(args_.table, args_.runtime));
    return RunOn(table);
  }

 private:
  arrow::Result<int> RunOn(const Table& table) {
    const std::string& command = args_.command;
    const bool dry_run = args_.load.dry_run;
    if (command == "apply") return Print(table.Apply(args_.input, args_.date, args_.load));
    if (command == "backfill") return Backfill(table);
    if (command == "rollback") return Print(table.Rollback(args_.range.to, dry_run));
    if (command == "drop-load")
      return Print(table.DropLoads({args_.date, args_.load.parts, args_.load.batch, dry_run}));
    if (command == "erase")
      return Print(table.Erase({args_.read.key_values, args_.input, args_.forever, dry_run}));
    if (command == "expire") return Print(table.Expire(args_.date, dry_run));
    if (command == "alter") return Print(table.Alter(args_.alter));
    if (command == "restore") return Print(table.Restore(args_.commit.value_or(-1)));
    if (command == "rename") return Print(table.Rename(args_.old_name, args_.new_name));
    if (command == "read") return WriteRows(table.Read(args_.read));
    if (command == "diff") return WriteRows(table.Diff(args_.range.from, args_.range.to));
    if (command == "changes") return WriteRows(table.Changes(args_.changes));
    if (command == "timeline") return WriteRows(table.Timeline(args_.timeline));
    if (command == "describe") return Print(table.Describe());
    if (command == "join") return Join(table);
    if (command == "log") return Print(table.Log());
    if (command == "stats") return Print(table.Stats());
    if (command == "publish") return Print(table.Publish(args_.folder, args_.publish));
    if (command == "import") return Print(table.Import(args_.input, args_.import));
    if (command == "verify") return Print(table.Verify());
    if (command == "compact") return Print(table.Compact());
    if (command == "vacuum") return Print(table.Vacuum(args_.keep, dry_run));

    ARROW_ASSIGN_OR_RAISE(const std::string sql, table.Sql(args_.sql));
    std::cout << sql;
    return 0;
  }

  template <typename T>
  arrow::Result<int> Print(const arrow::Result<T>& result) {
    ARROW_RETURN_NOT_OK(result);
    progress_.Clear();
    if constexpr (requires { result->warnings; }) Warn(*result);
    std::cout << (args_.json ? ToJson(*result) + "\n" : ToText(*result));
    if constexpr (requires { result->faults; }) {
      if (!result->faults.empty()) return static_cast<int>(ErrorKind::kFailed);
    }
    return 0;
  }

  arrow::Result<int> Init() {
    const bool was_there =
        args_.table_options.if_not_exists && Table::Open(args_.table, args_.runtime).ok();
    ARROW_ASSIGN_OR_RAISE(const Table table,
                          Table::Create(args_.table, args_.table_options, args_.runtime));
    if (was_there) {
      ARROW_ASSIGN_OR_RAISE(const int64_t commit, table.NewestCommit());
      return Print<CommitResult>(CommitResult{.commit = commit, .operation = "init"});
    }
    ARROW_ASSIGN_OR_RAISE(const auto log, table.Log());
    return Print<CommitResult>(log.at(0));
  }

  arrow::Result<int> Night() {
    ARROW_ASSIGN_OR_RAISE(const NightResult night,
                          RunNight(args_.table, args_.night, args_.runtime));
    progress_.Clear();
    for (const TableNight& table : night.tables) Warn(table, table.name + ": ");
    ARROW_RETURN_NOT_OK(Print<NightResult>(night));
    // A scheduler may show only standard error.
    if (night.exit_code != 0) std::cerr << "zipchain: " << Unfinished(night) << "\n";
    return night.exit_code;
  }

  arrow::Result<int> Backfill(const Table& table) {
    return Print(table.Backfill(args_.input, args_.range, args_.load, [&](const CommitResult& day) {
      progress_.Clear();
      Warn(day);
      if (!args_.json) std::cout << ToText(day) << std::flush;
    }));
  }

  arrow::Result<int> WriteRows(const arrow::Result<Rows>& rows) {
    ARROW_RETURN_NOT_OK(rows);
    Output output = args_.output;
    if (output.path.empty() && isatty(STDOUT_FILENO) == 1) {
      progress_.Stop();
      if (output.format.empty()) output.format = "table";
    }
    ARROW_RETURN_NOT_OK(Write(**rows, output, args_.runtime));
    return 0;
  }

  arrow::Result<int> Join(const Table& table) {
    ARROW_ASSIGN_OR_RAISE(const Joined joined, table.Join(args_.input, args_.join));
    ARROW_RETURN_NOT_OK(WriteRows(joined.rows));
    progress_.Clear();
    std::cerr << joined.facts << (joined.facts == 1 ? " fact, " : " facts, ") << joined.unmatched
              << " with no version in force\n";
    return 0;
  }

  const Arguments& args_;
  ProgressLine& progress_;
};

}  // namespace

arrow::Result<int> Run(const Arguments& arguments, ProgressLine& progress) {
  return Runner(arguments, progress).Run();
}

}  // namespace zipchain::cli
