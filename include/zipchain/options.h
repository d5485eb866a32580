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

// Fixed when the table is created.
struct TableOptions {
  std::vector<std::string> key;
  std::string types;                    // "a:int,b:decimal(12,2)"; others come from the first load
  std::vector<std::string> no_compare;  // stored, but start no version
  std::vector<std::string> drop;        // never stored
  std::string grain;                    // "day" or "timestamp"
  std::string interval;                 // "closed" or "half-open"
  std::string open_end;                 // a date or "null"
  std::string start_column;
  std::string end_column;
  std::string version_column;  // adds a surrogate key of this name to every read
};

// Rows to read: paths, or a stream, which is read once.
struct Input {
  std::vector<std::string> paths;  // files, folders, or "-" for standard input
  std::shared_ptr<arrow::RecordBatchReader> stream;

  std::string format;                // csv, jsonl, orc, parquet, hive, maxwell, canal or debezium
  std::vector<std::string> columns;  // names by position
  std::string delimiter;
  std::optional<std::string> null;
  std::string encoding;
  bool ragged = false;       // pad or cut rows of the wrong length
  std::string source_table;  // "table" or "database.table" in a binlog feed
  std::string time_zone;     // in which values with a zone become wall-clock times
};

enum class LoadKind : uint8_t {
  kChanges,   // a key that the load does not mention stays as it was
  kSnapshot,  // a key that the load does not hold is deleted
};

// What a load does to a date that already has another.
enum class Rerun : uint8_t {
  kRefuse,
  kReplace,       // take the place of the date's first load
  kAmend,         // follow the date's last load
  kDiscardLater,  // drop the loads of this date and of every later one
};

struct LoadOptions {
  LoadKind kind = LoadKind::kChanges;
  Rerun rerun = Rerun::kRefuse;
  std::string delete_when;  // "COLUMN=VALUE"
  std::string time_column;
  std::vector<std::string> order_by;
  bool skip_unchanged = false;
  bool evolve = false;
  double max_delete = 10;  // percent; 100 also allows an empty snapshot
  bool dry_run = false;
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
  bool sort = false;  // by key, then start
};

}  // namespace zipchain
