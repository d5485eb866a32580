// The options of every command, and of those that run, correct and tend tables.
#include "options/arguments.h"

namespace zipchain {

void Fields(OptionList& io, CommonArguments& common) {
  Runtime& runtime = common.runtime;
  io.Group("Everywhere", OptionScope::kEverywhere);
  io("threads", runtime.threads, {.value = "N", .help = "The most threads to use (all cores)"});
  io("memory-limit", runtime.memory_limit,
     {.value = "SIZE", .help = "What does not fit spills to disk (2GB)"});
  io("temp-dir", runtime.temp_dir,
     {.value = "DIR", .help = "Where it spills ($TMPDIR)", .type = OptionType::kPath});
  io("config", common.config,
     {.value = "FILE",
      .help = "The flags as TOML; the command line overrules them",
      .type = OptionType::kPath});
  io("show-options", common.show_options,
     {.help = "Print the options as the files have completed them, and do nothing",
      .command_line = true});
}

void Fields(OptionList& io, RunArguments& run) {
  NightOptions& night = run.night;
  io("warehouse", run.warehouse,
     {.value = "WAREHOUSE",
      .help = "A TOML file with each table's flags",
      .type = OptionType::kPath,
      .required = true,
      .operand = true});
  io("date", night.date,
     {.value = "DATE",
      .help = "The date of the loads",
      .type = OptionType::kDate,
      .required = true});
  io("only", night.only, {.help = "Only these tables"});
  io("replace", night.replace, {.help = "Replace the date's loads where the input has changed"});
  io("catch-up", night.catch_up,
     {.help = "First load each earlier date whose input has come since"});
  io("set", night.set,
     {.value = "KEY=VALUE",
      .help = "Overrule a setting of the file, such as max-delete=100 or publish.adopt",
      .type = OptionType::kPairs});
  io("events", run.events, {.help = "Print a line of JSON for each step as it ends"});
  io("jobs", night.jobs, {.value = "N", .help = "Tables at a time (1)"});
  DryRunField(io, night.dry_run);
}

void Fields(OptionList& io, StatusArguments& status) {
  io("paths", status.paths,
     {.value = "PATH",
      .help = "Warehouse files, folders of tables, or tables",
      .type = OptionType::kPaths,
      .required = true,
      .operand = true});
  io("expect", status.expect,
     {.value = "DATE",
      .help = "Exit with 1 if a table or one of its folders lacks this date",
      .type = OptionType::kDate});
  io("format", status.format,
     {.help = "How to print it (text)",
      .choices = {"text", kPrometheus},
      .own_section = true,
      .command_line = true});
}

void Fields(OptionList& io, RollbackArguments& rollback) {
  io("to", rollback.to,
     {.value = "DATE",
      .help = "The last date that stays",
      .type = OptionType::kDate,
      .required = true});
  DryRunField(io, rollback.dry_run);
}

void Fields(OptionList& io, DropOptions& drop) {
  io("date", drop.date,
     {.value = "DATE",
      .help = "The date of the loads",
      .type = OptionType::kDate,
      .required = true});
  io("part", drop.parts,
     {.value = "VALUE",
      .help = "Only the load of this part",
      .type = OptionType::kParts,
      .may_be_empty = true});
  io("batch", drop.batch, {.value = "NAME", .help = "Only the load of this batch"});
  DryRunField(io, drop.dry_run);
}

void Fields(OptionList& io, RestoreArguments& restore) {
  io("commit", restore.commit,
     {.value = "N", .help = "The commit, as the log numbers it", .required = true});
}

void Fields(OptionList& io, RenameArguments& rename) {
  io("old", rename.old_name,
     {.value = "OLD",
      .help = "Inputs may go on using this name",
      .required = true,
      .operand = true});
  io("new", rename.new_name,
     {.value = "NEW", .help = "The new name", .required = true, .operand = true});
}

void Fields(OptionList& io, EraseArguments& arguments) {
  EraseOptions& erase = arguments.erase;
  io("key-value", erase.key_values,
     {.value = "KEY",
      .help = "A key, with commas between its columns",
      .type = OptionType::kKeys,
      .required = true,
      .may_be_empty = true});
  io("keys", erase.keys.paths,
     {.value = "INPUT",
      .help = "Rows that have the key's columns",
      .type = OptionType::kPaths,
      .excludes = {"key-value"},
      .takes_rows = true});
  io("where", erase.where,
     {.value = "CONDITION",
      .help = "Every key that ever had a row which meets it",
      .type = OptionType::kTexts,
      .excludes = {"key-value", "keys"}});
  io("subject", arguments.subject,
     {.value = "KIND=VALUE",
      .help = "In each table of a warehouse file, the keys of this subject; then publish",
      .excludes = {"key-value", "keys", "where"}});
  io("forever", erase.forever, {.help = "Keep them out of new days too"});
  DryRunField(io, erase.dry_run);
  Fields(io, erase.keys);
}

void Fields(OptionList& io, ExpireArguments& expire) {
  io("before", expire.before,
     {.value = "DATE",
      .help = "The first date that can still be read",
      .type = OptionType::kDate,
      .required = true});
  io("keep", expire.keep,
     {.value = "TIME",
      .help = "Or how much to keep before the newest load, such as 7y or 90d",
      .type = OptionType::kDuration,
      .excludes = {"before"},
      .own_section = true});
  DryRunField(io, expire.dry_run);
}

void Fields(OptionList& io, AlterOptions& alter) {
  io("remove", alter.remove, {.help = "Forget these columns, and ignore them in inputs"});
  io("compare", alter.compare, {.help = "Let these start versions"});
  io("no-compare", alter.no_compare, {.help = "Let these start none, and go stale"});
  io("overwrite", alter.overwrite, {.help = "Let these start none, and show their last value"});
  io("type", alter.types,
     {.value = "A:TYPE,...",
      .help = "Other types, in which no value changes",
      .type = OptionType::kTypes});
  io("part-by", alter.part_by,
     {.value = "COLUMN", .help = "The column that tells a row's shard or region"});
  io("version-column", alter.version_column,
     {.value = "NAME", .help = "A surrogate key for each version"});
  io("comment", alter.comments,
     {.value = "COLUMN=TEXT",
      .help = "A column's comment, for Hive's DDL and Iceberg's schema",
      .type = OptionType::kPairs});
  io("drop", alter.drop,
     {.help = "Pass over these columns or folders of inputs", .own_section = true});
  io("time-zone", alter.time_zone,
     {.value = "ZONE", .help = "The zone of a table that has none yet", .own_section = true});
  DryRunField(io, alter.dry_run);
}

void Fields(OptionList& io, VacuumArguments& vacuum) {
  io("keep", vacuum.keep,
     {.value = "TIME",
      .help = "Keep commits and files this young (7d)",
      .type = OptionType::kDuration});
  DryRunField(io, vacuum.dry_run);
}

}  // namespace zipchain
