// What Table's methods report. ToJson gives the objects that the command line prints with --json;
// later releases only add fields to them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "zipchain/error.h"
#include "zipchain/options.h"

namespace zipchain {

// A version is known by its key and its start.
struct Counts {
  int64_t rows = 0;         // read from the input
  int64_t opened = 0;       // versions that are new, or have another row than before
  int64_t closed = 0;       // versions that got an end, or another one
  int64_t reopened = 0;     // versions that lost their end
  int64_t removed = 0;      // versions that are gone, or gave way to another row
  int64_t unchanged = 0;    // rows that repeat what was known
  int64_t incomplete = 0;   // partial rows with nothing before them to take the rest from
  int64_t late = 0;         // rows whose time is before what an earlier load said of their key
  int64_t overwritten = 0;  // versions that show other values in their overwritten columns
  int64_t blocked = 0;      // rows that were dropped since their key is erased

  ZIPCHAIN_API Counts& operator+=(const Counts& other);
};

struct CommitResult {
  int64_t commit = 0;      // the table's newest commit after the call
  bool committed = false;  // false if there was nothing to do, and on a dry run
  bool dry_run = false;
  std::string operation;  // the name of the command
  std::string date;       // of the load, where there is one
  std::string detail;     // such as "snapshot, replace"
  std::string time;       // when it was committed, in UTC
  int64_t loads_dropped = 0;
  Counts counts;
  std::vector<std::string> warnings;  // of what was passed over or assumed; the log keeps none
  std::string left_to_do;             // the steps that remove forgotten values from the disk
  int64_t never_held = 0;  // of the keys that an erase was given, those that the table never had
  std::vector<std::string> added_columns;  // these three tell what --evolve did
  std::vector<std::string> omitted_columns;
  std::vector<std::string> widened_columns;
  std::string time_zone_set;  // the table's zone, if this load gave it one
};

struct BackfillResult {
  int64_t commit = 0;
  Counts counts;                      // the sum over `days`
  std::vector<CommitResult> days;     // those loaded, in order
  std::vector<std::string> skipped;   // days that already had a load
  std::vector<std::string> missing;   // days with no folder
  std::vector<std::string> warnings;  // of the skipped days
};

struct VerifyResult {
  int64_t commit = 0;
  int64_t files = 0;
  int64_t versions = 0;
  std::vector<std::string> faults;  // none in a sound table
  std::vector<std::string> notices;
};

struct VacuumResult {
  int64_t commit = 0;
  bool committed = false;
  bool dry_run = false;
  int64_t horizon = 0;  // the oldest commit that can still be read
  int64_t bytes = 0;
  std::vector<std::string> files;  // those removed
};

// Of Iceberg, `written`, `removed` and `unchanged` tell of data files.
struct PublishResult {
  int64_t commit = 0;
  int64_t rows = 0;                  // in the partitions that were written
  std::vector<std::string> written;  // partitions, such as "dt=2022-01-01"; a flat folder is "."
  std::vector<std::string> removed;
  int64_t unchanged = 0;
  bool partitions_due = false;  // whether the metastore has partitions to add or to drop
  std::vector<std::string> added_columns;
  std::string moved_aside;  // where an adopted folder's files are now
  std::string snapshot;     // the id of the newest Iceberg snapshot, in decimal digits
  int64_t deleted = 0;      // rows that this publish took out of the Iceberg table
  std::vector<std::string> warnings;
  std::vector<std::string> left_out_columns;  // those of the table that the folder does not show
  std::string name;                           // of the table in its catalog, if it is in one
  std::vector<std::string> holds_erased;      // those warnings that tell of forgotten values
};

struct Finding {
  std::string kind;  // such as "overlap"; docs/hive.md lists them
  int64_t count = 0;
  std::vector<std::string> examples;
};

struct AuditResult {
  int64_t rows = 0;
  int64_t keys = 0;
  int64_t open_versions = 0;
  std::vector<Finding> faults;
  std::vector<Finding> notices;
};

struct ImportResult : CommitResult {
  int64_t loads = 0;
  int64_t repaired = 0;  // rows that were changed or dropped
  std::string repair_file;
};

struct LoadStats {
  std::string date;
  std::string kind;  // changes, snapshot, part, batch or amendment
  int64_t opened = 0;
  int64_t closed = 0;
  std::string name;  // of the part or the batch
};

struct ColumnChurn {
  std::string column;
  int64_t versions = 0;  // in which it differs from the version just before
  int64_t alone = 0;     // in which nothing else does
};

struct Stats {
  int64_t commit = 0;
  int64_t keys = 0;
  int64_t open_versions = 0;
  int64_t closed_versions = 0;
  std::string first_date;
  std::string last_date;
  std::vector<std::string> missing_dates;
  std::vector<LoadStats> loads;
  std::vector<ColumnChurn> churn;  // the busiest first
  bool churn_sampled = false;      // whether it is scaled up from a share of the keys
  int64_t bytes_stored = 0;
  int64_t estimated_bytes_latest_only = 0;
  int64_t estimated_bytes_daily_copies = 0;
};

struct ColumnDescription {
  std::string name;
  std::string type;
  std::string role;  // key, compared, overwritten or no-compare
  std::string comment;
  std::vector<std::string> former_names;
};

struct Description {
  int64_t commit = 0;
  TableOptions options;  // with the defaults filled in, and the names that the columns have now
  std::vector<ColumnDescription> columns;
  std::vector<std::string> parts;
  int64_t erased_keys = 0;
  std::string expired_before;
};

// What may be wrong with a table whose loads have succeeded.
struct TableHealth {
  std::vector<std::string> folders_behind;     // each with the reason
  std::string unusual_night;                   // the newest day and its changes, if they stand out
  bool erased_on_disk = false;                 // whether files may still hold forgotten values
  std::vector<std::string> erased_in_folders;  // those that may too, each with the way out
};

// One step of a night, as it has ended.
struct NightStep {
  std::string name;  // of the table
  std::string step;  // such as "apply"
  std::string date;
  int64_t milliseconds = 0;
  bool changed = false;
  int64_t commit = 0;
  Counts counts;
  std::string error;
  std::string reason;
  int exit_code = 0;
};

// What a night, or the erasure of a subject, did to one table.
struct TableNight {
  std::string name;
  bool created = false;
  std::vector<CommitResult> loads;
  std::vector<PublishResult> publishes;
  std::vector<std::string> upkeep;  // "verify", "compact" and "vacuum"
  std::vector<std::string> warnings;
  // Of the step that failed, after which the table's others were left.
  std::string error;
  std::string reason;
  int exit_code = 0;                   // as the command's, but 5 for input that has not come
  std::vector<CommitResult> erasures;  // of erase and expire
  int64_t milliseconds = 0;
  TableHealth health;
};

struct NightResult {
  std::string date;
  bool dry_run = false;
  int exit_code = 0;  // the least of those of the tables that failed
  std::vector<TableNight> tables;
};

// What follow has just done to one table.
struct FollowStep {
  std::string name;  // in its warehouse file, or empty
  std::vector<CommitResult> loads;
  std::vector<PublishResult> publishes;
  std::vector<std::string> upkeep;  // "compact" and "vacuum"
  std::vector<std::string> warnings;
};

struct FollowedTable {
  std::string name;
  int64_t commit = 0;
  int64_t loads = 0;
  Counts counts;  // the sum over those
};

struct FollowResult {
  std::vector<FollowedTable> tables;
  std::vector<std::string> dropped_slots;
};

struct TableStatus {
  std::string name;
  std::string location;
  bool exists = false;
  int64_t commit = 0;
  std::string last_date;
  std::vector<std::string> missing_dates;
  int64_t open_versions = 0;
  int64_t closed_versions = 0;
  std::vector<std::string> due;  // "compact" and "vacuum"
  bool behind = false;           // it or a folder lacks the date that was expected
  std::string error;             // why it cannot be read
  // These are of a table that is followed. A figure that is not known is -1.
  std::string follows;       // the source
  int64_t lag_seconds = -1;  // the table has every change that is older
  std::string slot;
  int64_t slot_bytes = -1;                 // of the log, which the server keeps for the slot
  std::string slot_error;                  // why that is not known
  std::vector<std::string> overdue_dates;  // whose input is not loaded as it is now
  std::string input_error;                 // why those are not known
  TableHealth health;
};

struct WarehouseStatus {
  std::string expect;
  bool ok = true;  // none is behind or has an error
  std::vector<TableStatus> tables;
};

// Of a call that failed: its error, reason and exit_code.
ZIPCHAIN_API std::string ErrorToJson(const arrow::Status& status);
ZIPCHAIN_API std::string ToJson(const CommitResult& result);
ZIPCHAIN_API std::string ToJson(const VerifyResult& result);
ZIPCHAIN_API std::string ToJson(const VacuumResult& result);
ZIPCHAIN_API std::string ToJson(const PublishResult& result);
ZIPCHAIN_API std::string ToJson(const AuditResult& result);
ZIPCHAIN_API std::string ToJson(const ImportResult& result);
ZIPCHAIN_API std::string ToJson(const Stats& stats);
ZIPCHAIN_API std::string ToJson(const Description& description);
ZIPCHAIN_API std::string ToJson(const NightStep& step);
ZIPCHAIN_API std::string ToJson(const TableNight& table);
ZIPCHAIN_API std::string ToJson(const NightResult& result);
ZIPCHAIN_API std::string ToJson(const FollowStep& step);
ZIPCHAIN_API std::string ToJson(const FollowResult& result);
ZIPCHAIN_API std::string ToJson(const WarehouseStatus& status);
ZIPCHAIN_API std::string ToJson(const BackfillResult& result);
ZIPCHAIN_API std::string ToJson(const std::vector<CommitResult>& log);

}  // namespace zipchain
