// The arguments of Table's methods. Dates, types and words are spelled as on the command line, and
// an empty string means the default. Column names ignore case.
#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace zipchain {

// Given when the table is created. Alter can change some.
struct TableOptions {
  std::vector<std::string> key;         // a name may be followed by ":nocase" and ":nullable"
  std::string types;                    // "a:int,b:decimal(12,2)"; others come from the first load
  std::vector<std::string> no_compare;  // stored, but start no version
  std::vector<std::string> drop;        // never stored
  std::string grain;                    // "day", "timestamp" or "instant"
  std::string interval;                 // "closed" or "half-open"
  std::string open_end;                 // a date or "null"
  std::string start_column;
  std::string end_column;
  std::string version_column;         // adds a surrogate key of this name to every read
  std::vector<std::string> comments;  // each "COLUMN=TEXT", for DDL and Iceberg's schema
  std::string table_comment;
  std::vector<std::string> overwrite;  // start no version; a version shows their last values
  std::string part_by;                 // the column that tells a row's shard or region
  bool if_not_exists = false;          // take a table that is there, if it has these options
  std::string time_zone;               // by default that of the first load which converts a time
  // The URI of a database or a metastore, whose `source_table` gives what the other options leave
  // out.
  std::string like;
  std::string source_table;
  std::string style;  // "dbt" or "fivetran", whose grain, names and open end are then the defaults
};

// Rows to read: paths, or a stream, which is read once.
struct Input {
  std::vector<std::string> paths;  // files, folders, "-" for standard input, or a server's URI
  std::shared_ptr<arrow::RecordBatchReader> stream;

  std::string format;                // a word of --input-format
  std::vector<std::string> columns;  // names by position
  std::string delimiter;
  std::vector<std::string> nulls;  // the spellings of NULL
  std::string encoding;
  bool ragged = false;       // pad or cut rows of the wrong length
  std::string source_table;  // "table", "database.table" or "schema.table" of a feed; * is any text
  std::string time_zone;     // the table's, which only its first load needs to name
  std::string source_types;  // "c:datetime(6),d:enum('a','b')", in the source's own SQL
  std::string decimals;      // "base64" or "text": how Debezium was told to send them
  std::string escape;        // the character before special ones, in CSV and Hive's text
  std::string date_format;   // as for strftime, such as "%d/%m/%Y"
  std::string rows_at;       // the member of a JSON document that holds the rows, or "a.b"
  std::string partition_name;       // of the folders that are days; by default "dt"
  std::string connector_config;     // a file of Debezium's settings
  std::string source_table_column;  // keeps the table of each row of a feed
  // The options that come from settings which other inputs share, and that this one may ignore.
  std::vector<std::string> shared_options;
  std::string query;  // of a database, in place of `source_table`
  std::string day;    // of a metastore's table, the only one to read; a load takes its date
};

enum class LoadKind : uint8_t {
  kChanges,   // a key that the load does not mention stays as it was
  kSnapshot,  // a key that the load does not hold is deleted
};

// What a load does to a date that already has another.
enum class Rerun : uint8_t {
  kRefuse,
  kReplace,       // take the place of the date's load of that part or batch, or of its plain one
  kAmend,         // follow the date's last load
  kDiscardLater,  // drop the loads of this date and of every later one
};

// Which rows of a database a load of changes reads.
struct CursorOptions {
  std::string column;          // those whose value is at least the greatest of the last load
  std::string overlap;         // less this time, or this count
  bool finds_deleted = false;  // and all keys too, so as to delete those that are gone
};

struct LoadOptions {
  LoadKind kind = LoadKind::kChanges;
  Rerun rerun = Rerun::kRefuse;
  std::vector<std::string> delete_when;  // conditions, such as "op IN ('D', 'X')"
  std::string time_column;
  std::vector<std::string> order_by;
  bool skip_unchanged = false;
  bool evolve = false;
  double max_delete = 10;  // percent; 100 also allows an empty snapshot
  bool dry_run = false;
  std::string partial;     // "absent" or "nulls": what in a row stands for an unchanged value
  bool last_wins = false;  // of rows that tie, the later in the input
  std::vector<std::string> skip_when;  // conditions too
  std::vector<std::string> parts;  // a snapshot is of these values of the part column; \N is NULL
  bool parts_present = false;      // or of those that it holds
  std::string batch;               // the name of these changes among the date's loads
  // Guards. Each refuses the load.
  bool require_success = false;  // a folder without _SUCCESS, as input that has not come
  std::optional<int64_t> expect_rows;
  std::optional<int64_t> min_rows;
  std::optional<double>
      max_change;  // the percentage of the keys in force that it changes or deletes
  std::vector<std::string> not_null;
  std::optional<int64_t> max_gap;  // the days by which its date is past the newest
  std::string taken_at;            // when in its date a snapshot was taken
  CursorOptions cursor;
};

struct FollowOptions {
  std::string source;                // postgresql://HOST/DB or kafka://BROKER/TOPIC
  Input input;                       // how to read it, with no paths
  LoadOptions load;                  // what its rows say, and the guards that the command takes
  std::string every;                 // the time between commits; by default "1m"
  std::vector<std::string> publish;  // folders; a new one becomes an Iceberg table
  bool until_idle = false;           // end at the present
  bool resync = false;               // go on from a new snapshot
  bool stop = false;                 // only give the source's slot up
  std::string kafka_config;          // a file of librdkafka's properties
  std::vector<std::string> skip_messages;  // each "PARTITION:OFFSET"
};

// With no parts and no batch, every load of the date.
struct DropOptions {
  std::string date;
  std::vector<std::string> parts;
  std::string batch;
  bool dry_run = false;
};

// Give `key_values`, as for a read, or `keys`: rows that have the key's columns.
struct EraseOptions {
  std::vector<std::string> key_values;
  Input keys;
  bool forever = false;  // keep their rows out of every later load, and not only out of old days
  bool dry_run = false;
  std::vector<std::string> where;  // every key that ever had a row which meets one of these goes
};

struct AlterOptions {
  std::vector<std::string> remove;
  std::vector<std::string> compare;
  std::vector<std::string> no_compare;
  std::vector<std::string> overwrite;
  std::string types;  // "a:string,b:decimal(12,2)"
  std::string part_by;
  std::string version_column;
  std::vector<std::string> comments;  // each "COLUMN=TEXT"
  bool dry_run = false;
  std::vector<std::string> drop;  // more columns or folders of inputs that are not stored
  std::string time_zone;          // of a table that has none yet, or no load
};

// Both ends are included, and either may be left open.
struct DateRange {
  std::string from;
  std::string to;
};

// At most one of current, as_of and period; with none, every version.
struct ReadOptions {
  bool current = false;
  std::string as_of;
  DateRange period;
  std::vector<std::string> key_values;  // each a line of CSV with a field per key column
  std::vector<std::string> select;
  std::optional<int64_t> commit;
  bool sort = false;              // by key, then start
  std::vector<std::string> with;  // any of "is_current", "version", "end_reason" and "loaded_at"
  bool collapse = false;          // merge touching versions that do not differ in `select`
  std::optional<int64_t> limit;
  std::string where;  // a condition, such as "city = 'Xian' AND paid > 0"
  std::string
      every;  // "day", "week", "month", "quarter" or "year": the state at each end in `period`
};

// One share of a ScanPlan, for one of several parallel readers.
struct ScanSplit {
  int index = 0;
  int count = 1;
};

struct ChangesOptions {
  DateRange period;
  std::vector<std::string> columns;  // only the rows that changed one of these
  std::optional<int64_t> commit;
};

struct TimelineOptions {
  std::vector<std::string> others;  // the locations of the tables to join
  std::vector<std::string> on;  // this table's columns for their keys; by default the keys' names
};

struct JoinOptions {
  std::string at;               // the facts' column of dates or times
  std::vector<std::string> on;  // the facts' columns for the parts of the key; by default its names
  bool unordered = false;       // the facts may come in any order, which is faster
  bool earliest = false;        // a fact from before its key's first version gets that version
  std::vector<std::string>
      select;          // the table's columns to give, with no start or end unless named
  std::string prefix;  // of their names
};

struct ReportOptions {
  std::string path;
  std::vector<std::string> key_values;  // whose versions to show; by default the busiest keys'
  std::string expect;  // of many tables, the date that each should have; by default the newest
};

// A folder remembers these, so only its first publish needs them.
struct PublishOptions {
  std::string layout;     // "partitioned" or "flat"
  std::string format;     // "orc", "parquet", "hive" or "iceberg"
  std::string delimiter;  // of Hive's text
  std::vector<std::string> columns;
  bool typed_dates = false;  // start and end as dates or timestamps, not as text
  bool adopt = false;        // take over a folder that something else wrote
  bool current = false;      // the open versions alone
  // These are for a catalog.
  std::string catalog;   // http(s):// of a REST catalog, or thrift:// of a Hive Metastore
  std::string name;      // "database.table" in the catalog
  std::string keep;      // how long files stay after others have taken their place, such as "7d"
  std::string location;  // of the folder as the engines see it, if that differs
  // These are for the Hive formats.
  std::string reader;     // who reads it: "hive2" to "hive4", "spark2" to "spark4", or "standard"
  std::string time_zone;  // in which that runs
  bool compact_dates = false;                // days as 20220102
  std::string partition_name;                // by default "dt"
  std::vector<std::string> with;             // as for a read, in any format
  std::vector<std::string> catalog_options;  // each "KEY=VALUE"
  bool in_place = false;  // replace the files of Hive's partitions where they are
};

struct NightOptions {
  std::string date;
  std::vector<std::string> only;  // the names of some tables
  bool replace = false;
  int jobs = 1;  // tables at a time, which share the threads and the memory limit
  bool dry_run = false;
  bool catch_up = false;         // first load the earlier dates whose input has come since
  std::vector<std::string> set;  // settings that overrule the file's, such as "max-delete=100"
};

struct ImportOptions {
  bool snapshot = false;  // count it as built from snapshots, of which the last is of `date`
  std::string date;
  bool repair = false;
  std::string repair_file;  // for the rows that were changed or dropped; by default repairs.csv in
                            // the table
  std::string style;        // of the input, if it is not the table's own
};

struct SqlOptions {
  std::string kind;     // "ddl", "partitions", "view" or "job"
  std::string dialect;  // "hive", "spark", "duckdb" or "trino"
  std::string name;     // of the table or view, as "table" or "database.table"
  std::string source;   // the job's source table
  std::string
      location;        // of the published folder, or for a view of the table, as the engine sees it
  std::string folder;  // of the published folder as zipchain sees it, if that differs
  PublishOptions layout;               // where there is no published folder to tell
  std::string types;                   // the columns, where nothing is loaded
  LoadKind load = LoadKind::kChanges;  // what the job's source holds
  std::optional<int64_t> commit;       // of the view
};

}  // namespace zipchain
