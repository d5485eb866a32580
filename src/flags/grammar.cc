#include "flags/grammar.h"

#include <algorithm>
#include <set>

#include "flags/command.h"

namespace zipchain {
namespace {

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

  void Loading() {
    group_ = "Load";
    Command init = Add("init", "Create a table", "users --key id --overwrite updated_at");
    init.Flag("--if-not-exists", args_.table_options.if_not_exists,
              "Do nothing if the table is there and has these flags");
    TableFlags(init, args_);

    Command apply = Add("apply", "Load one day",
                        "users ods/user_update/dt=2022-01-02 --date 2022-01-02 --changes");
    apply.Need({apply.Value("--date", "DATE", args_.date, "The date of the load")});
    LoadFlags(apply, args_);
    GuardFlags(apply, args_);
    InputFlags(apply, args_);

    Command backfill = Add("backfill", "Load each dt=DAY folder that is not loaded yet",
                           "users ods/user_full --snapshot");
    backfill.Value("--from", "DATE", args_.range.from, "The first day");
    backfill.Value("--to", "DATE", args_.range.to, "The last day");
    LoadFlags(backfill, args_);
    GuardFlags(backfill, args_);
    InputFlags(backfill, args_, "DIR");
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
    DryRun(rollback, args_);

    Command drop = Add("drop-load", "Drop the loads of one date, and keep later days",
                       "users --date 2022-01-02");
    drop.Need({drop.Value("--date", "DATE", args_.date, "The date of the loads")});
    drop.Repeated("--part", "VALUE", args_.load.parts, "Only that of this part; may repeat");
    drop.Value("--batch", "NAME", args_.load.batch, "Only that of this batch");
    DryRun(drop, args_);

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
    OutputFlags(read, args_);

    Command diff = Add("diff", "List the keys that differ between two dates",
                       "users --from 2022-01-01 --to 2022-01-31", false);
    diff.Need({diff.Value("--from", "DATE", args_.range.from, "The old state")});
    diff.Need({diff.Value("--to", "DATE", args_.range.to, "The new state")});
    OutputFlags(diff, args_);

    Command changes = Add("changes", "List each start and each deletion in a period",
                          "users --from 2022-01-01 --to 2022-01-31 --column city", false);
    changes.Value("--from", "DATE", args_.changes.period.from, "The first day");
    changes.Value("--to", "DATE", args_.changes.period.to, "The last day");
    changes.Names("--column", args_.changes.columns, "Only the changes of these columns");
    OutputFlags(changes, args_);

    Command timeline =
        Add("timeline", "Join the histories of several tables", "users shops --on shop_id", false);
    timeline.Operand("OTHER", args_.timeline.others,
                     "The tables whose keys the first one refers to");
    timeline.Names("--on", args_.timeline.on,
                   "The first table's columns for their keys (the keys' names)");
    OutputFlags(timeline, args_);

    Command join = Add("join", "Give each fact the version in force at its time",
                       "users orders.parquet --on user_id --at paid_at -o out.parquet", false);
    join.Need({join.Value("--at", "COLUMN", args_.join.at, "The facts' column of dates or times")});
    join.Names("--on", args_.join.on, "The facts' columns for the key (its own names)");
    join.Flag("--earliest", args_.join.earliest,
              "Give a fact from before its key's first version that version");
    join.Flag("--unordered", args_.join.unordered, "Give the facts in any order, which is faster");
    OutputFlags(join, args_);
    InputFlags(join, args_, "FACTS");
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
                 "Take over a folder that has other files, or whose record is lost");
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
    TableFlags(audit, args_);
    InputFlags(audit, args_);

    Command import =
        Add("import", "Take over a zipper table's history", "users warehouse/user_his --repair");
    import.Flag("--snapshot", args_.import.snapshot, "It was built from a snapshot of each day");
    import.Value("--date", "DATE", args_.import.date, "The day of the last snapshot");
    import.Flag("--repair", args_.import.repair, "Mend its faults");
    import.Value("--repair-file", "FILE", args_.import.repair_file,
                 "For the rows that were changed or dropped (TABLE/repairs.csv)");
    InputFlags(import, args_);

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
    DryRun(vacuum, args_);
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
    DryRun(erase, args_);
    FormatFlags(erase, args_);

    Command expire = Add("expire", "Forget the versions that were over before a date",
                         "users --before 2020-01-01");
    expire.Need(
        {expire.Value("--before", "DATE", args_.date, "The first date that can still be read")});
    DryRun(expire, args_);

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
