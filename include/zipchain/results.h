// What Table's methods report. ToJson gives the objects that the command line prints with --json;
// later releases only add fields to them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace zipchain {

// A version is known by its key and its start.
struct Counts {
  int64_t rows = 0;       // read from the input
  int64_t opened = 0;     // versions that are new, or have another row than before
  int64_t closed = 0;     // versions that got an end, or another one
  int64_t reopened = 0;   // versions that lost their end
  int64_t removed = 0;    // versions that are gone, or gave way to another row
  int64_t unchanged = 0;  // rows that repeat what was known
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
};

struct BackfillResult {
  int64_t commit = 0;
  Counts counts;                     // the sum over `days`
  std::vector<CommitResult> days;    // those loaded, in order
  std::vector<std::string> skipped;  // days that already had a load
  std::vector<std::string> missing;  // days with no folder
};

std::string ToJson(const CommitResult& result);
std::string ToJson(const BackfillResult& result);
std::string ToJson(const std::vector<CommitResult>& log);

}  // namespace zipchain
