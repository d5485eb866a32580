// What a load or a correction has written and counted, and how that becomes the next state.
#pragma once

#include <map>
#include <set>

#include "load/plan.h"
#include "load/refold/key_changes.h"

namespace zipchain {

// What the steps so far have found and written.
struct StagedLoad {
  RowId end = 0;  // of the row ids that the input has used
  Bounds<Instant> instants;
  // For each scan, by its first row: the parts that it met, by the numbers that it gave them.
  std::map<RowId, std::map<PartId, std::string>> parts;
  std::string time_zone;  // in which the scan has converted a time, if it has
  RefoldTally tally;
  int64_t fetched = 0;
  int64_t unpaired = 0;  // how many more updates have their row before than have their row after
  std::vector<RowsFile> rows;
  IndexRun statements;  // ranges must be added in order
  IndexRun completed;   // the statements of the keys that were deferred
  std::vector<RowsFile> ends;
  std::vector<RowsFile>
      provisional;  // rows that only completing needs, which are no part of the table

  void Add(const StagedLoad& other);
};

// Carries out a plan on the state: its loads, counts and files.
void ApplyToState(const TableHandle& table, const LoadPlan& plan, const StagedLoad& staged,
                  TableState& state, StagedFiles& staging);

}  // namespace zipchain
