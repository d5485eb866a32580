// The options of a table, of an input and of a load, and of the commands that are made of those.
#include "input/feeds/dialect.h"
#include "input/formats.h"
#include "load/scan/partial_rows.h"
#include "options/arguments.h"
#include "table/style.h"
#include "values/time_options.h"

namespace zipchain {

void DryRunField(OptionList& io, bool& dry_run) {
  io("dry-run", dry_run,
     {.help = "Show what would happen, and change nothing", .scope = OptionScope::kEverywhere});
}

void PathsOperand(OptionList& io, const char* name, const char* shown, Input& input) {
  io(name, input.paths,
     {.value = shown,
      .help = "Files, folders, - for standard input, or a server as postgresql://, mysql:// or "
              "thrift://",
      .type = OptionType::kPaths,
      .required = true,
      .operand = true,
      .takes_rows = true});
}

void Fields(OptionList& io, TableOptions& table) {
  io.Group("Columns", OptionScope::kLoad);
  io("key", table.key,
     {.help = "The columns that identify a row; each may end in :nocase or :nullable",
      .required = true,
      .unless = "like"});
  io("types", table.types,
     {.value = "A:TYPE,...",
      .help = "Hive types; other columns take theirs from the first load",
      .type = OptionType::kTypes});
  io("no-compare", table.no_compare, {.help = "Columns that are stored but start no version"});
  io("overwrite", table.overwrite,
     {.help = "Columns that start no version, and show their last value in it"});
  io("part-by", table.part_by,
     {.value = "COLUMN", .help = "The column that tells a row's shard or region"});
  io("drop", table.drop, {.help = "Columns of the input that are not stored"});

  io.Group("Time", OptionScope::kLoad);
  io("style", table.style,
     {.help = "Take the grain, the names and the open end of this tool's tables",
      .choices = TableStyle::Names()});
  io("grain", table.grain,
     {.help = "The unit of starts and ends (day)", .choices = kGrainWords.all()});
  io("interval", table.interval,
     {.help = "Whether an end is the last unit or the one after (closed at day grain)",
      .choices = kIntervalWords.all()});
  io("open-end", table.open_end,
     {.value = "DATE|null",
      .help = "The end of an open version (9999-12-31)",
      .type = OptionType::kDate});
  io("start-column", table.start_column,
     {.value = "NAME", .help = "The name of a version's start (start_date, or start_time)"});
  io("end-column", table.end_column,
     {.value = "NAME", .help = "The name of its end (end_date, or end_time)"});

  io.Group("For readers", OptionScope::kLoad);
  io("version-column", table.version_column,
     {.value = "NAME", .help = "A surrogate key for each version"});
  io("comment", table.comments,
     {.value = "COLUMN=TEXT",
      .help = "A column's comment, for Hive's DDL and Iceberg's schema",
      .type = OptionType::kPairs});
  io("table-comment", table.table_comment, {.value = "TEXT", .help = "The table's comment"});
}

void Fields(OptionList& io, Input& input) {
  io.Group("Input", OptionScope::kLoad);
  io("input-format", input.format,
     {.value = "FORMAT",
      .help = "The format, where the files do not show it",
      .choices = InputFormatNames()});
  io("columns", input.columns, {.help = "Name the columns by position"});
  io("delimiter", input.delimiter, {.value = "TEXT", .help = "Such as , or \\t or \\001"});
  io("null", input.nulls,
     {.value = "TEXT",
      .help = "The text that means NULL (\\N, and in CSV an empty field)",
      .type = OptionType::kTexts,
      .may_be_empty = true});
  io("escape", input.escape,
     {.value = "CHAR", .help = "What stands before a special character, such as \\"});
  io("date-format", input.date_format,
     {.value = "PATTERN",
      .help = "As for strftime, such as %d/%m/%Y, or %s%3N for epoch milliseconds"});
  io("rows-at", input.rows_at,
     {.value = "NAME", .help = "The member of a JSON document that holds the rows"});
  io("partition-name", input.partition_name,
     {.value = "NAME", .help = "The name of the folders that are days (dt)"});
  io("encoding", input.encoding, {.value = "NAME", .help = "Such as gbk or utf-16 (utf-8)"});
  io("ragged", input.ragged, {.help = "Pad or cut rows of the wrong length, as Hive does"});
  io("source-table", input.source_table,
     {.value = "[DB.]TABLE",
      .help = "The table to read from a database or a metastore, or to take from a feed, where * "
              "is any text"});
  io("query", input.query,
     {.value = "SQL", .help = "What to read from a database, in place of a table"});
  io("source-table-column", input.source_table_column,
     {.value = "NAME", .help = "Keep the table of each row of a feed in this column"});
  io("source-types", input.source_types,
     {.value = "A:TYPE,...",
      .help = "The source's own SQL types, for a feed or a dump",
      .type = OptionType::kTypes});
  io("decimals", input.decimals,
     {.help = "How Debezium sends decimals", .choices = kDecimalsWords.all()});
  io("connector-config", input.connector_config,
     {.value = "FILE",
      .help = "Debezium's own settings, as properties or JSON",
      .type = OptionType::kPath});
  io("time-zone", input.time_zone,
     {.value = "ZONE", .help = "The table's zone, such as Asia/Shanghai, if it has none yet"});
  io.SharedOptions(input.shared_options);
}

void Fields(OptionList& io, LoadOptions& load) {
  DryRunField(io, load.dry_run);
  io.Group("What the input is", OptionScope::kLoad);
  io.Switch("changes", load.kind, LoadKind::kChanges,
            {.help = "The input has new and changed rows", .required = true});
  io.Switch(
      "snapshot", load.kind, LoadKind::kSnapshot,
      {.help = "The input is the whole table; other keys are deleted", .excludes = {"changes"}});
  io("part", load.parts,
     {.value = "VALUE",
      .help = "The snapshot is of this part alone",
      .type = OptionType::kParts,
      .may_be_empty = true});
  io("parts-present", load.parts_present,
     {.help = "The snapshot is of the parts that it holds", .excludes = {"part"}});
  io("taken-at", load.taken_at,
     {.value = "TIME",
      .help = "When in its date the snapshot was taken",
      .type = OptionType::kDate});
  io("batch", load.batch,
     {.value = "NAME", .help = "The name of these changes among the date's loads"});

  io.Group("If the date has a load", OptionScope::kLoad);
  io.Switch("replace", load.rerun, Rerun::kReplace,
            {.help = "Replace the date's load, and keep later days"});
  io.Switch("amend", load.rerun, Rerun::kAmend,
            {.help = "Add changes after the date's loads", .excludes = {"replace"}});
  io.Switch(
      "discard-later", load.rerun, Rerun::kDiscardLater,
      {.help = "Drop the loads of this date and later first", .excludes = {"replace", "amend"}});

  io.Group("What a row says", OptionScope::kLoad);
  io("delete-when", load.delete_when,
     {.value = "CONDITION",
      .help = "Such a row deletes its key, as in op=D",
      .type = OptionType::kTexts});
  io("skip-when", load.skip_when,
     {.value = "CONDITION", .help = "Such a row is left out", .type = OptionType::kTexts});
  io("partial", load.partial,
     {.help = "What in a row stands for an unchanged value", .choices = kPartialWords.all()});
  io("time-column", load.time_column,
     {.value = "COLUMN", .help = "When each row changed, if not on the load's date"});
  io("order-by", load.order_by, {.help = "Of two rows of a key at one instant, the greater wins"});
  io("last-wins", load.last_wins, {.help = "Of rows that still tie, the later in the input wins"});
  io("skip-unchanged", load.skip_unchanged, {.help = "Drop the rows that equal those in force"});
  io("evolve", load.evolve, {.help = "Let the input add, omit and widen columns"});

  io.Group(kGuardsHeading, OptionScope::kLoad);
  io("require-success", load.require_success, {.help = "Wait for a folder's _SUCCESS"});
  io("expect-rows", load.expect_rows, {.value = "N", .help = "Refuse another count of rows"});
  io("min-rows", load.min_rows, {.value = "N", .help = "Refuse fewer rows"});
  io("max-delete", load.max_delete,
     {.value = "PERCENT", .help = "Of the keys, the most that may vanish (10)"});
  io("max-change", load.max_change,
     {.value = "PERCENT", .help = "Of the keys, the most that may change or vanish"});
  io("not-null", load.not_null, {.help = "Refuse a NULL in these columns"});
  io("max-gap", load.max_gap,
     {.value = "DAYS",
      .help = "Refuse a date further past the newest, or a row further past its date"});
}

void Fields(OptionList& io, InitArguments& init) {
  io("if-not-exists", init.table.if_not_exists,
     {.help = "Do nothing if the table is there and has these flags"});
  io.Group("From a database", OptionScope::kLoad);
  io("like", init.table.like,
     {.value = "URI",
      .help = "Take the columns, key, comments and zone from this database or metastore"});
  io("source-table", init.table.source_table, {.value = "[DB.]TABLE", .help = "The table there"});
  Fields(io, init.table);
  io.Group("Time", OptionScope::kLoad);
  io("time-zone", init.table.time_zone,
     {.value = "ZONE", .help = "The zone of its days and times, such as Asia/Shanghai"});
}

void Fields(OptionList& io, ApplyArguments& apply) {
  PathsOperand(io, "inputs", "INPUT", apply.input);
  io("date", apply.date,
     {.value = "DATE",
      .help = "The date of the load",
      .type = OptionType::kDate,
      .required = true});
  LoadOptions& load = apply.load;
  io("show", apply.show, {.help = "With --dry-run, give the versions that would go and come"});
  Fields(io, load);
  io.Group("Changes from a database", OptionScope::kLoad);
  io("cursor", load.cursor.column,
     {.value = "COLUMN",
      .help = "Read the rows in which it has grown since the last load",
      .excludes = {"snapshot"}});
  io("overlap", load.cursor.overlap,
     {.value = "TIME|N",
      .help = "Read again this much before that (1h, or 1000 of a count)",
      .type = OptionType::kDuration,
      .excludes = {"snapshot"}});
  io("find-deleted", load.cursor.finds_deleted,
     {.help = "Also read all keys, and delete those that are gone", .excludes = {"snapshot"}});
  Fields(io, apply.input);
}

void Fields(OptionList& io, FollowOptions& follow) {
  io("source", follow.source,
     {.value = "SOURCE",
      .help = "postgresql://HOST/DB, or kafka://BROKER,.../TOPIC",
      .operand = true});
  io("every", follow.every,
     {.value = "TIME", .help = "The time between commits (1m)", .type = OptionType::kDuration});
  io("until-idle", follow.until_idle, {.help = "End at the present, as for a scheduler"});
  io("publish", follow.publish,
     {.value = "DIR",
      .help = "Publish after each commit; a new folder becomes an Iceberg table",
      .type = OptionType::kPaths,
      .own_section = true});
  io("resync", follow.resync,
     {.help = "Go on from a new snapshot, where changes are lost", .own_section = true});
  io("stop", follow.stop,
     {.help = "Only give the table's slot up", .excludes = {"resync"}, .own_section = true});
  io("kafka-config", follow.kafka_config,
     {.value = "FILE",
      .help = "Properties of librdkafka, as for a login",
      .type = OptionType::kPath});
  io("skip-message", follow.skip_messages,
     {.value = "PARTITION:OFFSET",
      .help = "Leave this message of the topic out",
      .type = OptionType::kTexts});

  io.Group("How the source is read", OptionScope::kLoad);
  io.Borrow(follow.input, {"source-table", "input-format", "time-zone", "source-table-column",
                           "source-types", "null", "date-format", "decimals", "connector-config"});
  io.Borrow(follow.load, {"evolve", "delete-when", "skip-when", "partial", "last-wins", "not-null",
                          "max-delete", "max-gap"});
}

void Fields(OptionList& io, BackfillArguments& backfill) {
  io("dir", backfill.folder,
     {.value = "DIR",
      .help = "A folder of dt=DAY folders, a metastore as thrift://, or any input that has the "
              "date column",
      .type = OptionType::kPath,
      .required = true,
      .operand = true,
      .takes_rows = true});
  io("date-column", backfill.date_column,
     {.value = "COLUMN", .help = "The column that gives each row's day"});
  io("from", backfill.days.from,
     {.value = "DATE", .help = "The first day", .type = OptionType::kDate});
  io("to", backfill.days.to, {.value = "DATE", .help = "The last day", .type = OptionType::kDate});
  Fields(io, backfill.load);
  Fields(io, backfill.input);
}

void Fields(OptionList& io, AuditArguments& audit) {
  PathsOperand(io, "inputs", "INPUT", audit.input);
  Fields(io, audit.table);
  Fields(io, audit.input);
}

void Fields(OptionList& io, ImportArguments& arguments) {
  ImportOptions& import = arguments.import;
  PathsOperand(io, "inputs", "INPUT", arguments.input);
  io("snapshot", import.snapshot, {.help = "It was built from snapshots"});
  io("date", import.date,
     {.value = "DATE", .help = "The date of the last snapshot", .type = OptionType::kDate});
  io("style", import.style,
     {.help = "The tool that kept it (the table's own style)", .choices = TableStyle::Names()});
  io("repair", import.repair, {.help = "Mend its faults"});
  io("repair-file", import.repair_file,
     {.value = "FILE",
      .help = "Where to list the rows that were changed or dropped (TABLE/repairs.csv)",
      .type = OptionType::kPath});
  Fields(io, arguments.input);
}

}  // namespace zipchain
