// The fields of each result, declared once. Its JSON, its dataclass in Python and its table in the
// reference follow from that. Later releases only add fields.
#pragma once

#include "base/counts.h"
#include "base/fields.h"

namespace zipchain {

void Fields(auto& io, Is<Counts> auto& counts) {
  io.Result("Counts", "The rows that were read, and what became of versions.");
  for (const auto& [name, member, help] : kCountFields) io(name, counts.*member, help);
}

void Fields(auto& io, Is<CommitResult> auto& result) {
  io.Result("CommitResult", "What a command that commits has done.");
  io.Base(result.counts);
  io("commit", result.commit, "The newest commit after the call");
  io("committed", result.committed,
     "Whether the call made it; false after a dry run, and where there was nothing to do");
  io("dry_run", result.dry_run, "Whether it was a dry run");
  io("operation", result.operation, "The name of the command");
  io("date", result.date, "The date of the load, if there is one");
  io("detail", result.detail, "Such as snapshot, replace");
  io("time", result.time, "When it was committed, in UTC");
  io("loads_dropped", result.loads_dropped, "The loads that it took away");
  io("warnings", result.warnings, "What was passed over or assumed; the log keeps none");
  io("left_to_do", result.left_to_do,
     "What must still be done before forgotten values are gone from the disk");
  io("never_held", result.never_held,
     "Keys that an erase was given, and of which the table has no trace");
  io("added_columns", result.added_columns, "The columns that evolve added");
  io("omitted_columns", result.omitted_columns,
     "The columns that the input lacked, and that evolve made NULL");
  io("widened_columns", result.widened_columns, "The columns whose type evolve widened");
  io("time_zone_set", result.time_zone_set, "The table's zone, if this load gave it one");
}

void Fields(auto& io, Is<BackfillResult> auto& result) {
  io.Result("BackfillResult", "What backfill has done. Its counts are the sums over its days.");
  io.Base(result.counts);
  io("commit", result.commit, "The newest commit after the call");
  io("days", result.days, "The days that were loaded, in order");
  io("skipped", result.skipped, "The days that already had a load");
  io("missing", result.missing, "The days that have no folder");
  io("warnings", result.warnings, "What was noticed about the skipped days");
}

void Fields(auto& io, Is<ImportResult> auto& result) {
  io.Result("ImportResult", "What import has done.");
  io.Base(static_cast<const CommitResult&>(result));
  io("loads", result.loads, "The loads that the history was cut into");
  io("repaired", result.repaired, "Rows that were changed or dropped");
  io("repair_file", result.repair_file, "The file that lists those rows");
}

void Fields(auto& io, Is<VerifyResult> auto& result) {
  io.Result("VerifyResult", "What verify has found.");
  io("commit", result.commit, "The commit that was checked");
  io("files", result.files, "The files that were checked");
  io("versions", result.versions, "The versions that it has");
  io("faults", result.faults, "None in a sound table");
  io("notices", result.notices, "What is worth knowing, and no fault");
}

void Fields(auto& io, Is<VacuumResult> auto& result) {
  io.Result("VacuumResult", "What vacuum has removed.");
  io("commit", result.commit, "The newest commit after the call");
  io("committed", result.committed, "Whether the call made it");
  io("dry_run", result.dry_run, "Whether it was a dry run");
  io("horizon", result.horizon, "The oldest commit that can still be read");
  io("bytes", result.bytes, "The size of the files");
  io("files", result.files, "The files that were removed");
}

void Fields(auto& io, Is<PublishResult> auto& result) {
  io.Result("PublishResult", "What publish has done.");
  io("commit", result.commit, "The commit that the folder shows now");
  io("rows", result.rows, "The rows that were written");
  io("written", result.written,
     "Partitions, or Iceberg's data files, that were written; a flat folder is .");
  io("removed", result.removed, "Those that were removed");
  io("unchanged", result.unchanged, "How many stayed as they were");
  io("partitions_due", result.partitions_due,
     "Whether the metastore needs the statements of sql partitions");
  io("name", result.name, "The table's name in its catalog, if it is in one");
  io("added_columns", result.added_columns, "The columns that the folder has gained");
  io("moved_aside", result.moved_aside, "Where an adopted folder's files are now");
  io("snapshot", result.snapshot, "The id of the newest Iceberg snapshot");
  io("deleted", result.deleted, "Rows that were taken out of the Iceberg table");
  io("left_out_columns", result.left_out_columns,
     "The table's columns that the folder does not show");
  io("holds_erased", result.holds_erased,
     "The warnings about what still holds values that erase, expire or alter has removed");
  io("warnings", result.warnings, "What was passed over or assumed");
}

void Fields(auto& io, Is<Finding> auto& finding) {
  io.Result("Finding", "One kind of fault or notice of an audit.");
  io("kind", finding.kind, "Such as overlap");
  io("count", finding.count, "The rows that have it");
  io("examples", finding.examples, "The first of those");
}

void Fields(auto& io, Is<AuditResult> auto& result) {
  io.Result("AuditResult", "What audit has found.");
  io("rows", result.rows, "The rows that were read");
  io("keys", result.keys, "The keys among them");
  io("open_versions", result.open_versions, "The rows that have no end");
  io("faults", result.faults, "None in a sound table");
  io("notices", result.notices, "What is worth knowing, and no fault");
}

void Fields(auto& io, Is<LoadStats> auto& load) {
  io.Result("LoadStats", "The versions of today's history that one load opens and closes.");
  io("date", load.date, "The date of the load");
  io("kind", load.kind, "One of changes, snapshot, part, batch and amendment");
  io("opened", load.opened, "The versions that it opens");
  io("closed", load.closed, "The versions that it closes");
  io("name", load.name, "The name of the part or the batch");
}

void Fields(auto& io, Is<ColumnChurn> auto& churn) {
  io.Result("ColumnChurn", "How often one column changes.");
  io("column", churn.column, "The column");
  io("versions", churn.versions, "The versions in which it differs from the one just before");
  io("alone", churn.alone, "Those in which nothing else does");
}

void Fields(auto& io, Is<Stats> auto& stats) {
  io.Result("Stats", "A table's history in figures.");
  io("commit", stats.commit, "The newest commit");
  io("keys", stats.keys, "The keys that it has ever had");
  io("open_versions", stats.open_versions, "The versions in force");
  io("closed_versions", stats.closed_versions, "All other versions");
  io("first_date", stats.first_date, "The date of the first load");
  io("last_date", stats.last_date, "The date of the last load");
  io("missing_dates", stats.missing_dates, "The days between those that have no load");
  io("loads", stats.loads, "Every load, in order");
  io("churn", stats.churn, "Every compared column, the busiest first");
  io("churn_sampled", stats.churn_sampled,
     "Whether those counts are scaled up from a sample of the keys");
  io("bytes_stored", stats.bytes_stored, "The size of the table");
  io("estimated_bytes_latest_only", stats.estimated_bytes_latest_only,
     "The size of only the latest copy");
  io("estimated_bytes_daily_copies", stats.estimated_bytes_daily_copies,
     "The size of a full copy for each day");
}

void Fields(auto& io, Is<ColumnDescription> auto& column) {
  io.Result("ColumnDescription", "One column of a table.");
  io("name", column.name, "Its name now");
  io("type", column.type, "Its type, as Hive spells it");
  io("role", column.role, "One of key, compared, overwritten and no-compare");
  io("comment", column.comment, "Its comment");
  io("former_names", column.former_names, "The names that inputs may still use");
}

void Fields(auto& io, Is<Description> auto& table) {
  io.Result("Description", "A table's key, columns and options, with the defaults filled in.");
  io("commit", table.commit, "The newest commit");
  io("key", table.options.key, "As for init");
  io("columns", table.columns, "Every column, in order");
  io("types", table.options.types, "As for init");
  io("no_compare", table.options.no_compare, "As for init");
  io("overwrite", table.options.overwrite, "As for init");
  io("drop", table.options.drop, "As for init");
  io("part_by", table.options.part_by, "As for init");
  io("style", table.options.style, "As for init");
  io("grain", table.options.grain, "As for init");
  io("time_zone", table.options.time_zone, "As for init, or as a load has set it");
  io("interval", table.options.interval, "As for init");
  io("open_end", table.options.open_end, "As for init");
  io("start_column", table.options.start_column, "As for init");
  io("end_column", table.options.end_column, "As for init");
  io("version_column", table.options.version_column, "As for init");
  io("table_comment", table.options.table_comment, "As for init");
  io("parts", table.parts, "The values that the part column has had");
  io("erased_keys", table.erased_keys, "How many keys are erased");
  io("expired_before", table.expired_before, "The first date that can be read, after an expire");
}

void Fields(auto& io, Is<TableHealth> auto& health) {
  io.Result("TableHealth", "What may be wrong with a table whose loads have succeeded.");
  io("folders_behind", health.folders_behind,
     "The published folders that do not show the table as it is, each with the reason");
  io("unusual_night", health.unusual_night, "The newest day and its changes, if they stand out");
  io("erased_on_disk", health.erased_on_disk,
     "Whether its files may still hold what erase, expire or alter has removed");
  io("erased_in_folders", health.erased_in_folders,
     "The other folders that may still hold that, each with what to do");
}

void Fields(auto& io, Is<NightStep> auto& step) {
  io.Result("NightStep", "One step of run, as it has ended.");
  io.Base(step.counts);
  io("name", step.name, "The table's name in the warehouse file");
  io("step", step.step,
     "One of init, catch-up, apply, expire, verify, publish, compact and vacuum");
  io("date", step.date, "The date of the night, or of the earlier load");
  io("milliseconds", step.milliseconds, "How long it took");
  io("changed", step.changed, "Whether it committed or wrote anything");
  io("commit", step.commit, "The commit that it made, checked or published, or else 0");
  io("error", step.error, "Its message, if it failed");
  io("reason", step.reason, "The reason of that error");
  io("exit_code", step.exit_code, "The command's, but 5 for input that has not come");
}

void Fields(auto& io, Is<TableNight> auto& table) {
  io.Result("TableNight", "What a night, or the erasure of a subject, did to one table.");
  io.Base(table.health);
  io("name", table.name, "Its name in the warehouse file");
  io("created", table.created, "Whether it was created");
  io("loads", table.loads, "The result of each load");
  io("publishes", table.publishes, "The result of each publish");
  io("erasures", table.erasures, "The result of each erase or expire");
  io("upkeep", table.upkeep, "Any of verify, compact and vacuum");
  io("milliseconds", table.milliseconds, "How long all its steps took");
  io("warnings", table.warnings, "Those of all its steps");
  io("error", table.error, "The message of the step that failed");
  io("reason", table.reason, "The reason of that error");
  io("exit_code", table.exit_code, "That step's, but 5 for input that has not come");
}

void Fields(auto& io, Is<NightResult> auto& night) {
  io.Result("NightResult", "What run, or erase with a subject, has done.");
  io("date", night.date, "The date of the loads");
  io("dry_run", night.dry_run, "Whether it was a dry run");
  io("exit_code", night.exit_code, "The least among the tables that failed");
  io("tables", night.tables, "Each table, in the order of the file");
}

void Fields(auto& io, Is<FollowStep> auto& step) {
  io.Result("FollowStep", "What follow has just done to one table.");
  io("name", step.name, "Its name in the warehouse file, if there is one");
  io("loads", step.loads, "The result of each load");
  io("publishes", step.publishes, "The result of each publish");
  io("upkeep", step.upkeep, "Any of compact and vacuum");
  io("warnings", step.warnings, "Such as a connection that was lost");
}

void Fields(auto& io, Is<FollowedTable> auto& table) {
  io.Result("FollowedTable",
            "What follow has done to one table. Its counts are the sums over its loads.");
  io.Base(table.counts);
  io("name", table.name, "Its name in the warehouse file, if there is one");
  io("commit", table.commit, "Its newest commit");
  io("loads", table.loads, "The loads that were committed");
}

void Fields(auto& io, Is<FollowResult> auto& result) {
  io.Result("FollowResult", "What follow has done.");
  io("tables", result.tables, "Each table");
  io("dropped_slots", result.dropped_slots, "The slots that stop has dropped");
}

void Fields(auto& io, Is<TableStatus> auto& table) {
  io.Result("TableStatus", "How far one table has come.");
  io.Base(table.health);
  io("name", table.name, "Its name in the warehouse file, or that of its folder");
  io("location", table.location, "Its path or URI");
  io("exists", table.exists, "Whether it has been created");
  io("commit", table.commit, "Its newest commit");
  io("last_date", table.last_date, "The date of its last load");
  io("missing_dates", table.missing_dates, "The earlier days that have no load");
  io("open_versions", table.open_versions, "The versions in force");
  io("closed_versions", table.closed_versions, "All other versions");
  io("due", table.due, "Any of compact and vacuum");
  io("behind", table.behind,
     "Whether it lacks the expected date, has an overdue one, or has a folder that is behind");
  io("overdue_dates", table.overdue_dates,
     "The days up to the expected one whose input has come, and is not loaded as it is now");
  io("input_error", table.input_error, "Why the inputs could not be looked at");
  io("error", table.error, "Why it cannot be read");
  io("follows", table.follows, "The source that it follows, if any");
  io("lag_seconds", table.lag_seconds,
     "It has every change that is older; -1 if that is not known");
  io("slot", table.slot, "Its replication slot, if it follows PostgreSQL");
  io("slot_bytes", table.slot_bytes,
     "The log that the server keeps for that; -1 if that is not known");
  io("slot_error", table.slot_error, "Why that is not known");
}

void Fields(auto& io, Is<WarehouseStatus> auto& status) {
  io.Result("WarehouseStatus", "What status has found.");
  io("expect", status.expect, "The date that was expected");
  io("ok", status.ok, "Whether no table is behind or has an error");
  io("tables", status.tables, "Each table");
}

}  // namespace zipchain
