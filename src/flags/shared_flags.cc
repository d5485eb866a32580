#include "flags/command.h"

namespace zipchain {

void TableFlags(Command& command, Arguments& args) {
  TableOptions& table = args.table_options;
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

void InputFlags(Command& command, Arguments& args, const std::string& operand) {
  command.Operand(
      operand, args.input.paths,
      operand == "DIR" ? "A folder of dt=DAY folders" : "Files, folders, or - for standard input");
  FormatFlags(command, args);
}

void FormatFlags(Command& command, Arguments& args) {
  Input& input = args.input;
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
  command.Value("--date-format", "PATTERN", input.date_format, "As for strftime, such as %d/%m/%Y");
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

void DryRun(Command& command, Arguments& args) {
  command.Flag("--dry-run", args.load.dry_run, "Show what would happen, and change nothing");
}

void LoadFlags(Command& command, Arguments& args) {
  LoadOptions& load = args.load;
  DryRun(command, args);
  command.Section("What the input is");
  CLI::Option* changes = command.Choice("--changes", load.kind, LoadKind::kChanges,
                                        "The input has new and changed rows");
  command.Need({changes, command
                             .Choice("--snapshot", load.kind, LoadKind::kSnapshot,
                                     "The input is the whole table; other keys are deleted")
                             ->excludes(changes)});
  CLI::Option* part = command.Repeated("--part", "VALUE", load.parts,
                                       "The snapshot is of this part alone; may repeat");
  command.Flag("--parts-present", load.parts_present, "The snapshot is of the parts that it holds")
      ->excludes(part);
  command.Value("--batch", "NAME", load.batch, "The name of these changes among the date's loads");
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
  command.Flag("--skip-unchanged", load.skip_unchanged, "Drop the rows that equal those in force");
  command.Flag("--evolve", load.evolve, "Let the input add, omit and widen columns");
}

void GuardFlags(Command& command, Arguments& args) {
  LoadOptions& load = args.load;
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

void OutputFlags(Command& command, Arguments& args) {
  command.Section("Output");
  command.Value("-o,--output", "FILE", args.output.path,
                "Write a file, in the format of its ending");
  command.Value("--format", "FORMAT", args.output.format, "csv, jsonl, parquet, orc or table");
  command.Flag("--escape-formulas", args.output.escape_formulas,
               "In CSV, keep a spreadsheet from running text");
}

void LayoutFlags(Command& command, PublishOptions& layout) {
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
                "Who reads it: hive2 to hive4, spark2 to spark4, or standard");
  command.Value("--time-zone", "ZONE", layout.time_zone, "In which the reader runs");
}

}  // namespace zipchain
