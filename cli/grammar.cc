#include "grammar.h"

namespace zipchain::cli {
namespace {

// Adds flags to one command. Every call gives the flag that it added.
class Command {
 public:
  Command(CLI::App& parent, Needs& needs, const std::string& name, const std::string& summary,
          const std::string& example)
      : app_(*parent.add_subcommand(name, summary)), needs_(needs) {
    app_.footer("Example:\n  zipchain " + name + " " + example);
  }

  template <typename T>
  CLI::Option* Value(const std::string& name, const std::string& shown, T& target,
                     const std::string& help) {
    // An unset shell variable must not pass for a flag that was left out.
    const bool may_be_empty = name == "--null" || name == "--key-value" || name == "--part";
    return app_.add_option(name, target, help)
        ->type_name(shown)
        ->check([may_be_empty](const std::string& value) {
          return value.empty() && !may_be_empty ? "the value is empty" : "";
        });
  }

  // Arguments that are not flags.
  template <typename T>
  void Operand(const std::string& name, T& target, const std::string& help) {
    Value(name, "", target, help)->required();
  }

  CLI::Option* Repeated(const std::string& name, const std::string& shown,
                        std::vector<std::string>& target, const std::string& help) {
    return Value(name, shown, target, help)->allow_extra_args(false);
  }

  CLI::Option* Names(const std::string& name, std::vector<std::string>& target,
                     const std::string& help) {
    return Repeated(name, "A,B", target, help)->delimiter(',');
  }

  // Lists that the library splits itself. In TOML they may be arrays.
  CLI::Option* Types(std::string& target, const std::string& help) {
    return Value("--types", "A:TYPE,...", target, help)->join(',');
  }

  CLI::Option* Flag(const std::string& name, bool& target, const std::string& help) {
    return app_.add_flag(name, target, help);
  }

  template <typename T>
  CLI::Option* Choice(const std::string& name, T& target, T value, const std::string& help) {
    return app_.add_flag_callback(name, [&target, value] { target = value; }, help);
  }

  void Need(std::vector<const CLI::Option*> choice) { needs_.emplace(&app_, std::move(choice)); }

  void Section(const std::string& title) { app_.option_defaults()->group(title); }

 private:
  CLI::App& app_;
  Needs& needs_;
};

class Grammar {
 public:
  Grammar(CLI::App& app, Arguments& arguments) : app_(app), args_(arguments) {}

  Needs Define() {
    Loading();
    Correcting();
    Reading();
    Warehouse();
    Upkeep();
    Forgetting();
    return std::move(needs_);
  }

 private:
  Command Add(const std::string& name, const std::string& summary, const std::string& example,
              bool json = true) {
    Command command(app_, needs_, name, summary, example);
    if (name != "audit")
      command.Operand("TABLE", args_.table, "A folder, or an s3:// or webhdfs:// URI");
    if (json) command.Flag("--json", args_.json, "Print the result as JSON");
    return command;
  }

  void TableFlags(Command& command) {
    TableOptions& table = args_.table_options;
    command.Need({command.Names("--key", table.key, "The columns that identify a row")});
    command.Types(table.types, "Hive types; other columns take theirs from the first load");
    command.Names("--no-compare", table.no_compare, "Columns that are stored but start no version");
    command.Names("--overwrite", table.overwrite,
                  "Columns that start no version, and show their last value in it");
    command.Value("--part-by", "COLUMN", table.part_by,
                  "The column that tells a row's shard or region");
    command.Names("--drop", table.drop, "Columns of the input that are not stored");
    command.Value("--grain", "day|timestamp", table.grain, "The unit of starts and ends (day)");
    command.Value("--interval", "closed|half-open", table.interval,
                  "Whether an end is the last unit or the one after (closed at day grain)");
    command.Value("--open-end", "DATE|null", table.open_end,
                  "The end of an open version (9999-12-31)");
    command.Value("--start-column", "NAME", table.start_column, "(start_date, or start_time)");
    command.Value("--end-column", "NAME", table.end_column, "(end_date, or end_time)");
    command.Value("--version-column", "NAME", table.version_column,
                  "A surrogate key for each version");
    command.Repeated("--comment", "COLUMN=TEXT", table.comments,
                     "For Hive's DDL and Iceberg's schema; may repeat");
    command.Value("--table-comment", "TEXT", table.table_comment, "The same of the table");
  }

  void InputFlags(Command& command, const std::string& operand = "INPUT") {
    command.Operand(operand, args_.input.paths,
                    operand == "DIR" ? "A folder of dt=DAY folders"
                                     : "Files, folders, or - for standard input");
    FormatFlags(command);
  }

  void FormatFlags(Command& command) {
    Input& input = args_.input;
    command.Section("Input");
    command.Value("--input-format", "FORMAT", input.format,
                  "csv, jsonl, orc or parquet, which are detected; hive, mysql, postgres, maxwell, "
                  "canal or debezium");
    command.Names("--columns", input.columns, "Name the columns by position");
    command.Value("--delimiter", "TEXT", input.delimiter, "Such as , or \\t or \\001");
    command.Repeated("--null", "TEXT", input.nulls,
                     "The text that means NULL (\\N, and in CSV an empty field); may repeat");
    command.Value("--escape", "CHAR", input.escape,
                  "What stands before a special character, such as \\");
    command.Value("--date-format", "PATTERN", input.date_format,
                  "As for strftime, such as %d/%m/%Y");
    command.Value("--rows-at", "NAME", input.rows_at,
                  "The member of a JSON document that holds the rows");
    command.Value("--partition-name", "NAME", input.partition_name,
                  "Of the folders that are days (dt)");
    command.Value("--encoding", "NAME", input.encoding, "Such as gbk or utf-16 (utf-8)");
    command.Flag("--ragged", input.ragged, "Pad or cut rows of the wrong length, as Hive does");
    command.Value("--source-table", "[DB.]TABLE", input.source_table,
                  "The table to take from a feed; * stands for any text");
    command
        .Value("--source-types", "A:TYPE,...", input.source_types,
               "The source's own SQL types, for a feed or a dump")
        ->join(',');
    command.Value("--decimals", "base64|text", input.decimals, "How Debezium sends decimals");
    command.Value("--time-zone", "ZONE", input.time_zone,
                  "In which zoned and epoch times are read, such as Asia/Shanghai");
  }

  void DryRun(Command& command) {
    command.Flag("--dry-run", args_.load.dry_run, "Show what would happen, and change nothing");
  }

  void LoadFlags(Command& command) {
    LoadOptions& load = args_.load;
    CLI::Option* changes = command.Choice("--changes", load.kind, LoadKind::kChanges,
                                          "The input has new and changed rows");
    command.Need({changes, command
                               .Choice("--snapshot", load.kind, LoadKind::kSnapshot,
                                       "The input is the whole table; other keys are deleted")
                               ->excludes(changes)});
    CLI::Option* part = command.Repeated("--part", "VALUE", load.parts,
                                         "The snapshot is of this part alone; may repeat");
    command
        .Flag("--parts-present", load.parts_present, "The snapshot is of the parts that it holds")
        ->excludes(part);
    command.Value("--batch", "NAME", load.batch,
                  "The name of these changes among the date's loads");
    CLI::Option* replace = command.Choice("--replace", load.rerun, Rerun::kReplace,
                                          "Replace the date's load, and keep later days");
    CLI::Option* amend =
        command.Choice("--amend", load.rerun, Rerun::kAmend, "Add changes after the date's loads")
            ->excludes(replace);
    command
        .Choice("--discard-later", load.rerun, Rerun::kDiscardLater,
                "Drop the loads of this date and later first")
        ->excludes(replace)
        ->excludes(amend);
    command.Repeated("--delete-when", "COLUMN=VALUE", load.also_delete_when,
                     "Such a row deletes its key; may repeat");
    command.Repeated("--skip-when", "COLUMN=VALUE", load.skip_when,
                     "Such a row is left out, and an empty VALUE is NULL; may repeat");
    command.Value("--partial", "absent|nulls", load.partial,
                  "What in a row stands for an unchanged value");
    command.Value("--time-column", "COLUMN", load.time_column,
                  "When each row changed, if not on the load's date");
    command.Names("--order-by", load.order_by,
                  "Of two rows of a key at one instant, the greater wins");
    command.Flag("--last-wins", load.last_wins,
                 "Of rows that still tie, the later in the input wins");
    command.Flag("--skip-unchanged", load.skip_unchanged,
                 "Drop the rows that equal those in force");
    command.Flag("--evolve", load.evolve, "Let the input add, omit and widen columns");
    command.Value("--max-delete", "PERCENT", load.max_delete,
                  "Of the keys, the most that may vanish (10)");
    DryRun(command);
  }

  void OutputFlags(Command& command) {
    command.Value("-o,--output", "FILE", args_.output.path,
                  "Write a file, in the format of its ending");
    command.Value("--format", "FORMAT", args_.output.format, "csv, jsonl, parquet, orc or table");
    command.Flag("--escape-formulas", args_.output.escape_formulas,
                 "In CSV, keep a spreadsheet from running text");
  }

  static void LayoutFlags(Command& command, PublishOptions& layout) {
    command.Value("--layout", "partitioned|flat", layout.layout,
                  "A dt=DAY folder for each end, or one folder (partitioned)");
    command.Value("--format", "orc|parquet|hive|iceberg", layout.format, "(orc)");
    command.Value("--delimiter", "TEXT", layout.delimiter, "Of Hive's text (\\001)");
    command.Names("--columns", layout.columns, "The columns, in order");
    command.Flag("--typed-dates", layout.typed_dates,
                 "Start and end as dates or timestamps, not strings");
    command.Flag("--current", layout.current, "Only the open versions");
    command.Value("--reader", "ENGINE", layout.reader,
                  "Who must read it: hive2, hive3, hive4, spark2, spark3 or spark4");
    command.Value("--time-zone", "ZONE", layout.time_zone, "In which the reader runs");
    command.Flag("--compact-dates", layout.compact_dates, "Days as 20220102");
    command.Value("--partition-name", "NAME", layout.partition_name, "(dt)");
  }

  void Loading() {
    Command init = Add("init", "Create a table", "users --key id --no-compare updated_at");
    TableFlags(init);

    Command apply = Add("apply", "Load one day",
                        "users ods/user_update/dt=2022-01-02 --date 2022-01-02 --changes");
    apply.Need({apply.Value("--date", "DATE", args_.date, "The date of the load")});
    LoadFlags(apply);
    InputFlags(apply);

    Command backfill = Add("backfill", "Load each dt=DAY folder that is not loaded yet",
                           "users ods/user_full --snapshot");
    backfill.Value("--from", "DATE", args_.range.from, "The first day");
    backfill.Value("--to", "DATE", args_.range.to, "The last day");
    LoadFlags(backfill);
    InputFlags(backfill, "DIR");
  }

  void Correcting() {
    Command rollback = Add("rollback", "Drop the loads after a date", "users --to 2022-01-01");
    rollback.Need({rollback.Value("--to", "DATE", args_.range.to, "The last date that stays")});
    DryRun(rollback);

    Command drop = Add("drop-load", "Drop the loads of one date, and keep later days",
                       "users --date 2022-01-02");
    drop.Need({drop.Value("--date", "DATE", args_.date, "The date of the loads")});
    drop.Repeated("--part", "VALUE", args_.load.parts, "Only that of this part; may repeat");
    drop.Value("--batch", "NAME", args_.load.batch, "Only that of this batch");
    DryRun(drop);

    Command restore =
        Add("restore", "Undo: commit the content of an earlier commit again", "users --commit 12");
    restore.Need({restore.Value("--commit", "N", args_.commit, "As the log numbers it")});

    Command rename = Add("rename", "Rename a column, rewriting nothing", "users phone mobile");
    rename.Operand("OLD", args_.old_name, "Inputs may go on using this name");
    rename.Operand("NEW", args_.new_name, "The new name");
  }

  void Reading() {
    Command read =
        Add("read", "Print or write versions", "users --as-of 2022-01-02 -o users.parquet", false);
    read.Flag("--current", args_.read.current, "Only the open versions");
    read.Value("--as-of", "DATE", args_.read.as_of, "Only those in force then");
    read.Value("--from", "DATE", args_.read.period.from, "Only those in force then or later");
    read.Value("--to", "DATE", args_.read.period.to, "Only those in force then or earlier");
    read.Repeated("--key-value", "KEY", args_.read.key_values,
                  "Only this key, with commas between its parts; may repeat");
    read.Names("--select", args_.read.select, "Only these columns, with the start and the end");
    read.Value("--commit", "N", args_.read.commit, "As the table was at this commit");
    read.Flag("--sort", args_.read.sort, "By key, then start");
    OutputFlags(read);

    Command diff = Add("diff", "List the keys that differ between two dates",
                       "users --from 2022-01-01 --to 2022-01-31", false);
    diff.Need({diff.Value("--from", "DATE", args_.range.from, "The old state")});
    diff.Need({diff.Value("--to", "DATE", args_.range.to, "The new state")});
    OutputFlags(diff);

    Command join = Add("join", "Give each fact the version in force at its time",
                       "users orders.parquet --on user_id --at paid_at -o out.parquet", false);
    join.Need({join.Value("--at", "COLUMN", args_.join.at, "The facts' column of dates or times")});
    join.Names("--on", args_.join.on, "The facts' columns for the key (its own names)");
    join.Flag("--unordered", args_.join.unordered, "Give the facts in any order, which is faster");
    OutputFlags(join);
    InputFlags(join, "FACTS");

    Add("log", "List the commits", "users");
    Add("stats", "Count keys, versions, changes by column and bytes", "users --json");

    Command report =
        Add("report", "Draw the history as one HTML page", "users -o users.html", false);
    report.Need({report.Value("-o,--output", "FILE", args_.output.path, "The page")});
    report.Repeated("--key-value", "KEY", args_.read.key_values,
                    "Show this key's versions; may repeat");
  }

  void Warehouse() {
    Command publish =
        Add("publish", "Write the table as an Iceberg table, or as a folder that Hive reads",
            "users warehouse/dim_user_zip --format iceberg");
    publish.Operand("DIR", args_.folder, "It remembers the flags of its first publish");
    LayoutFlags(publish, args_.publish);
    publish.Flag("--adopt", args_.publish.adopt,
                 "Take over a folder that something else wrote, and write it anew");
    publish.Section("Iceberg");
    publish.Value("--catalog", "URI", args_.publish.catalog,
                  "A REST catalog, as http(s)://, or a Hive Metastore, as thrift:// (none)");
    publish.Value("--name", "DB.TABLE", args_.publish.name, "In the catalog");
    publish.Value("--keep", "TIME", args_.publish.keep,
                  "Keep a snapshot this long after the next (7d)");
    publish.Value("--location", "URI", args_.publish.location,
                  "DIR as the engines see it, if that differs");

    Command audit = Add("audit", "Check anyone's zipper table for faults",
                        "warehouse/user_his --key id --start-column t_start --end-column t_end");
    TableFlags(audit);
    InputFlags(audit);

    Command import =
        Add("import", "Take over a zipper table's history", "users warehouse/user_his --repair");
    import.Flag("--snapshot", args_.import.snapshot, "It was built from a snapshot of each day");
    import.Value("--date", "DATE", args_.import.date, "The day of the last snapshot");
    import.Flag("--repair", args_.import.repair, "Mend its faults");
    import.Value("--repair-file", "FILE", args_.import.repair_file,
                 "For the rows that were changed or dropped (TABLE/repairs.csv)");
    InputFlags(import);

    SqlOptions& options = args_.sql;
    Command sql =
        Add("sql", "Write SQL for Hive, Spark, DuckDB or Trino",
            "users ddl --dialect hive --name dws.user_his --location warehouse/user_his", false);
    sql.Operand("KIND", options.kind, "ddl, partitions, view or job");
    sql.Need({sql.Value("--dialect", "hive|spark|duckdb|trino", options.dialect, "The engine")});
    sql.Value("--name", "[DB.]TABLE", options.name, "Of the table or view (the folder's name)");
    sql.Value("--location", "URI", options.location,
              "The published folder, or a view's table, as the engine sees it");
    sql.Value("--folder", "DIR", options.folder,
              "The published folder as zipchain sees it, if --location is not local");
    sql.Value("--source", "[DB.]TABLE", options.source, "The job's source, partitioned by dt");
    CLI::Option* changes = sql.Choice("--changes", options.load, LoadKind::kChanges,
                                      "The job's source has changes (the default)");
    sql.Choice("--snapshot", options.load, LoadKind::kSnapshot, "The job's source has snapshots")
        ->excludes(changes);
    sql.Value("--commit", "N", options.commit, "Of the view (the newest)");
    sql.Types(options.types, "The columns, where nothing is loaded");
    LayoutFlags(sql, options.layout);
  }

  void Upkeep() {
    Add("verify", "Check every file, and work the history out again", "users");
    Add("compact", "Rewrite the table so that reading the present skips the past", "users");
    Command vacuum =
        Add("vacuum", "Remove the files that no kept commit needs", "users --keep 30d");
    vacuum.Value("--keep", "TIME", args_.keep, "Keep commits and files this young (7d)");
    DryRun(vacuum);
  }

  void Forgetting() {
    Command erase = Add("erase", "Remove keys from all of the history", "users --key-value 1007");
    CLI::Option* one = erase.Repeated("--key-value", "KEY", args_.read.key_values,
                                      "With commas between its parts; may repeat");
    erase.Need(
        {one, erase.Value("--keys", "INPUT", args_.input.paths, "Rows that have the key's columns")
                  ->excludes(one)});
    erase.Flag("--forever", args_.forever, "Keep them out of new days too");
    DryRun(erase);
    FormatFlags(erase);

    Command expire = Add("expire", "Forget the versions that were over before a date",
                         "users --before 2020-01-01");
    expire.Need(
        {expire.Value("--before", "DATE", args_.date, "The first date that can still be read")});
    DryRun(expire);

    AlterOptions& options = args_.alter;
    Command alter =
        Add("alter", "Change the columns, as if init had said so", "users --overwrite last_seen");
    alter.Names("--remove", options.remove, "Forget these columns, and ignore them in inputs");
    alter.Names("--compare", options.compare, "Let these start versions");
    alter.Names("--no-compare", options.no_compare, "Let these start none, and go stale");
    alter.Names("--overwrite", options.overwrite,
                "Let these start none, and show their last value");
    alter.Value("--type", "A:TYPE,...", options.types, "Other types, in which no value changes")
        ->join(',');
    alter.Value("--part-by", "COLUMN", options.part_by,
                "The column that tells a row's shard or region");
    alter.Value("--version-column", "NAME", options.version_column,
                "A surrogate key for each version");
    alter.Repeated("--comment", "COLUMN=TEXT", options.comments,
                   "For Hive's DDL and Iceberg's schema; may repeat");
    alter.Flag("--dry-run", options.dry_run, "Show what would happen, and change nothing");
  }

  CLI::App& app_;
  Arguments& args_;
  Needs needs_;
};

}  // namespace

Needs DefineCommands(CLI::App& app, Arguments& arguments) {
  return Grammar(app, arguments).Define();
}

}  // namespace zipchain::cli
