#include "flags/grammar.h"

#include <algorithm>
#include <set>

namespace zipchain {
namespace {

// Adds flags to one command. Every call gives the flag that it added.
class Command {
 public:
  Command(Grammar& grammar, const std::string& group, const std::string& name,
          const std::string& summary, const std::string& example)
      : app_(*grammar.app.add_subcommand(name, summary)->group(group)), grammar_(grammar) {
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

  void Need(std::vector<const CLI::Option*> choice) {
    grammar_.needs.emplace(&app_, std::move(choice));
  }

  void Section(const std::string& title) { app_.option_defaults()->group(title); }

 private:
  CLI::App& app_;
  Grammar& grammar_;
};

class Commands {
 public:
  Commands(Grammar& grammar, Arguments& arguments) : grammar_(grammar), args_(arguments) {}

  void Define() {
    Loading();
    Nightly();
    Reading();
    Seeing();
    Publishing();
    Correcting();
    Forgetting();
    Upkeep();
  }

 private:
  Command Add(const std::string& name, const std::string& summary, const std::string& example,
              bool json = true) {
    Command command(grammar_, group_, name, summary, example);
    const std::set<std::string> tableless = {"audit", "run", "status", "report", "completions"};
    if (!tableless.contains(name))
      command.Operand("TABLE", args_.table, "A folder, or an s3:// or webhdfs:// URI");
    if (json) command.Flag("--json", args_.json, "Print the result as JSON");
    return command;
  }

  void TableFlags(Command& command) {
    TableOptions& table = args_.table_options;
    command.Section("Columns");
    command.Need({command.Names("--key", table.key, "The columns that identify a row")});
    command.Types(table.types, "Hive types; other columns take theirs from the first load");
    command.Names("--no-compare", table.no_compare, "Columns that are stored but start no version");
    command.Names("--overwrite", table.overwrite,
                  "Columns that start no version, and show their last value in it");
    command.Value("--part-by", "COLUMN", table.part_by,
                  "The column that tells a row's shard or region");
    command.Names("--drop", table.drop, "Columns of the input that are not stored");
    command.Section("Time");
    command.Value("--grain", "day|timestamp", table.grain, "The unit of starts and ends (day)");
    command.Value("--interval", "closed|half-open", table.interval,
                  "Whether an end is the last unit or the one after (closed at day grain)");
    command.Value("--open-end", "DATE|null", table.open_end,
                  "The end of an open version (9999-12-31)");
    command.Value("--start-column", "NAME", table.start_column, "(start_date, or start_time)");
    command.Value("--end-column", "NAME", table.end_column, "(end_date, or end_time)");
    command.Section("For readers");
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
    DryRun(command);
    command.Section("What the input is");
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
    command.Section("If the date has a load");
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
    command.Section("What a row says");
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
  }

  void GuardFlags(Command& command) {
    LoadOptions& load = args_.load;
    command.Section("Guards");
    command.Flag("--require-success", load.require_success, "Wait for a folder's _SUCCESS");
    command.Value("--expect-rows", "N", load.expect_rows, "Refuse another count of rows");
    command.Value("--min-rows", "N", load.min_rows, "Refuse fewer rows");
    command.Value("--max-delete", "PERCENT", load.max_delete,
                  "Of the keys, the most that may vanish (10)");
    command.Value("--max-change", "PERCENT", load.max_change,
                  "Of the keys, the most that may change or vanish");
    command.Names("--not-null", load.not_null, "Refuse a NULL in these columns");
    command.Value("--max-gap", "DAYS", load.max_gap, "Refuse a date further past the newest");
  }

  void OutputFlags(Command& command) {
    command.Section("Output");
    command.Value("-o,--output", "FILE", args_.output.path,
                  "Write a file, in the format of its ending");
    command.Value("--format", "FORMAT", args_.output.format, "csv, jsonl, parquet, orc or table");
    command.Flag("--escape-formulas", args_.output.escape_formulas,
                 "In CSV, keep a spreadsheet from running text");
  }

  static void LayoutFlags(Command& command, PublishOptions& layout) {
    command.Section("What is published");
    command.Value("--format", "orc|parquet|hive|iceberg", layout.format, "(orc)");
    command.Names("--columns", layout.columns, "The columns, in order");
    command.Names("--with", layout.with, "Add is_current, version or end_reason");
    command.Flag("--current", layout.current, "Only the open versions");
    command.Section("Hive's formats");
    command.Value("--layout", "partitioned|flat", layout.layout,
                  "A dt=DAY folder for each end, or one folder (partitioned)");
    command.Value("--delimiter", "TEXT", layout.delimiter, "Of Hive's text (\\001)");
    command.Flag("--typed-dates", layout.typed_dates,
                 "Start and end as dates or timestamps, not strings");
    command.Flag("--compact-dates", layout.compact_dates, "Days as 20220102");
    command.Value("--partition-name", "NAME", layout.partition_name, "(dt)");
    command.Value("--reader", "ENGINE", layout.reader,
                  "Who must read it: hive2, hive3, hive4, spark2, spark3 or spark4");
    command.Value("--time-zone", "ZONE", layout.time_zone, "In which the reader runs");
  }

  void Loading() {
    group_ = "Load";
    Command init = Add("init", "Create a table", "users --key id --overwrite updated_at");
    init.Flag("--if-not-exists", args_.table_options.if_not_exists,
              "Do nothing if the table is there and has these flags");
    TableFlags(init);

    Command apply = Add("apply", "Load one day",
                        "users ods/user_update/dt=2022-01-02 --date 2022-01-02 --changes");
    apply.Need({apply.Value("--date", "DATE", args_.date, "The date of the load")});
    LoadFlags(apply);
    GuardFlags(apply);
    InputFlags(apply);

    Command backfill = Add("backfill", "Load each dt=DAY folder that is not loaded yet",
                           "users ods/user_full --snapshot");
    backfill.Value("--from", "DATE", args_.range.from, "The first day");
    backfill.Value("--to", "DATE", args_.range.to, "The last day");
    LoadFlags(backfill);
    GuardFlags(backfill);
    InputFlags(backfill, "DIR");
  }

  void Nightly() {
    group_ = "Many tables";
    NightOptions& night = args_.night;
    Command run = Add("run", "Create, load, publish and tend the tables of a warehouse file",
                      "warehouse.toml --date 2022-01-02");
    run.Operand("WAREHOUSE", args_.table, "A TOML file with each table's flags");
    run.Need({run.Value("--date", "DATE", night.date, "The date of the loads")});
    run.Names("--only", night.only, "Only these tables");
    run.Flag("--replace", night.replace, "Replace the date's loads where the input has changed");
    run.Value("--jobs", "N", night.jobs, "Tables at a time (1)");
    run.Flag("--dry-run", night.dry_run, "Show what would be loaded, and change nothing");

    Command status =
        Add("status", "Tell how far each table has come", "warehouse.toml --expect 2022-01-02");
    status.Operand("PATH", args_.input.paths, "Warehouse files, folders of tables, or tables");
    status.Value("--expect", "DATE", args_.date, "Exit with 1 if a table lacks this date");
  }

  void Correcting() {
    group_ = "Correct";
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
    group_ = "Query";
    Command read =
        Add("read", "Print or write versions", "users --as-of 2022-01-02 -o users.parquet", false);
    read.Section("Which versions");
    read.Flag("--current", args_.read.current, "Only the open versions");
    read.Value("--as-of", "DATE", args_.read.as_of, "Only those in force then");
    read.Value("--from", "DATE", args_.read.period.from, "Only those in force then or later");
    read.Value("--to", "DATE", args_.read.period.to, "Only those in force then or earlier");
    read.Repeated("--key-value", "KEY", args_.read.key_values,
                  "Only this key, with commas between its parts; may repeat");
    read.Value("--commit", "N", args_.read.commit, "As the table was at this commit");
    read.Value("--limit", "N", args_.read.limit, "At most so many");
    read.Section("How they are shown");
    read.Names("--select", args_.read.select, "Only these columns, with the start and the end");
    read.Flag("--collapse", args_.read.collapse,
              "Merge touching versions that do not differ in those");
    read.Names("--with", args_.read.with, "Add is_current, version or end_reason");
    read.Flag("--sort", args_.read.sort, "By key, then start");
    OutputFlags(read);

    Command diff = Add("diff", "List the keys that differ between two dates",
                       "users --from 2022-01-01 --to 2022-01-31", false);
    diff.Need({diff.Value("--from", "DATE", args_.range.from, "The old state")});
    diff.Need({diff.Value("--to", "DATE", args_.range.to, "The new state")});
    OutputFlags(diff);

    Command changes = Add("changes", "List each start and each deletion in a period",
                          "users --from 2022-01-01 --to 2022-01-31 --column city", false);
    changes.Value("--from", "DATE", args_.changes.period.from, "The first day");
    changes.Value("--to", "DATE", args_.changes.period.to, "The last day");
    changes.Names("--column", args_.changes.columns, "Only the changes of these columns");
    OutputFlags(changes);

    Command timeline =
        Add("timeline", "Join the histories of several tables", "users shops --on shop_id", false);
    timeline.Operand("OTHER", args_.timeline.others,
                     "The tables whose keys the first one refers to");
    timeline.Names("--on", args_.timeline.on,
                   "The first table's columns for their keys (the keys' names)");
    OutputFlags(timeline);

    Command join = Add("join", "Give each fact the version in force at its time",
                       "users orders.parquet --on user_id --at paid_at -o out.parquet", false);
    join.Need({join.Value("--at", "COLUMN", args_.join.at, "The facts' column of dates or times")});
    join.Names("--on", args_.join.on, "The facts' columns for the key (its own names)");
    join.Flag("--earliest", args_.join.earliest,
              "Give a fact from before its key's first version that version");
    join.Flag("--unordered", args_.join.unordered, "Give the facts in any order, which is faster");
    OutputFlags(join);
    InputFlags(join, "FACTS");
  }

  void Seeing() {
    group_ = "Look";
    Add("describe", "List the key, the columns and the options", "users");
    Add("log", "List the commits", "users");
    Add("stats", "Count keys, versions, changes by column and bytes", "users --json");

    Command report =
        Add("report", "Draw the history as one HTML page", "users -o users.html", false);
    report.Operand("TABLE", args_.table, "A table, a folder of tables or a warehouse file");
    report.Need({report.Value("-o,--output", "FILE", args_.output.path, "The page")});
    report.Repeated("--key-value", "KEY", args_.read.key_values,
                    "Show this key's versions; may repeat");
    report.Value("--expect", "DATE", args_.date,
                 "Of many tables, the date that each should have (the newest)");
  }

  void Publishing() {
    group_ = "Publish and take over";
    Command publish =
        Add("publish", "Write the table as an Iceberg table, or as a folder that Hive reads",
            "users warehouse/dim_user_zip --format iceberg");
    publish.Operand("DIR", args_.folder, "It remembers the flags of its first publish");

    publish.Flag("--adopt", args_.publish.adopt,
                 "Take over a folder that something else wrote, and write it anew");
    LayoutFlags(publish, args_.publish);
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
    group_ = "Upkeep";
    Add("verify", "Check every file, and work the history out again", "users");
    Add("compact", "Rewrite the table so that reading the present skips the past", "users");
    Command vacuum =
        Add("vacuum", "Remove the files that no kept commit needs", "users --keep 30d");
    vacuum.Value("--keep", "TIME", args_.keep, "Keep commits and files this young (7d)");
    DryRun(vacuum);
    Add("completions", "Print the script that completes commands and flags in a shell",
        "bash > /etc/bash_completion.d/zipchain", false)
        .Operand("SHELL", grammar_.shell, "bash or zsh");
  }

  void Forgetting() {
    group_ = "Change the past";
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

  Grammar& grammar_;
  Arguments& args_;
  std::string group_;
};

}  // namespace

Grammar::Grammar(Arguments& arguments)
    : app("Keeps zipper tables: one row per version of each key, with its start and end.",
          "zipchain") {
  app.set_version_flag("--version", "zipchain " ZIPCHAIN_VERSION);
  app.footer(
      "Exit codes: 0 done, 1 failed or found faults, 2 wrong call, 3 input refused, 4 gave up on a "
      "race,\n"
      "5 run lacks only input that has not come. Each command has its own --help, with an "
      "example.");
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(32);
  Commands(*this, arguments).Define();

  std::vector<CLI::App*> all = app.get_subcommands(nullptr);
  all.push_back(&app);
  for (CLI::App* command : all) {
    Runtime& runtime = arguments.runtime;
    command->option_defaults()->group("Everywhere");
    command->add_option("--threads", runtime.threads, "(all cores)")->type_name("N");
    command
        ->add_option("--memory-limit", runtime.memory_limit,
                     "What does not fit spills to disk (2GB)")
        ->type_name("SIZE");
    command->add_option("--temp-dir", runtime.temp_dir, "Where it spills ($TMPDIR)")
        ->type_name("DIR");
    command->add_option("--config", config, "The flags as TOML; the command line overrules them")
        ->type_name("FILE");
  }
}

void Grammar::CheckNeeds(const CLI::App& command) const {
  for (auto [need, end] = needs.equal_range(&command); need != end; ++need) {
    std::string names;
    for (const CLI::Option* option : need->second)
      names += (names.empty() ? "" : " or ") + option->get_name();
    if (std::ranges::all_of(need->second, &CLI::Option::empty)) throw CLI::RequiredError(names);
  }
}

}  // namespace zipchain
