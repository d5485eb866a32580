// Works out what a plan does to the keys in a range of key hash: their new statements, and the
// ends that follow. It reads the index and no stored row.
#pragma once

#include "load/plan.h"
#include "table/log.h"
#include "table/statement_sorter.h"

namespace zipchain {

// Sums over keys.
struct RefoldTally {
  Counts counts;
  int64_t statements = 0;  // of the new load, and their digest
  uint64_t digest = 0;
  int64_t versions = 0;  // these two are gains
  int64_t open_versions = 0;
  int64_t before_snapshot = 0;  // keys in force just before the new snapshot
  int64_t snapshot_deletes = 0;
  int64_t lost = 0;       // how many fewer keys are in force at the plan's own instant
  int64_t unwritten = 0;  // rows that statements need and that must be read again
  std::vector<RowId> conflict;

  void Add(const RefoldTally& other);
};

struct Refolded {
  RefoldTally tally;
  IndexRun statements;
  std::vector<SpanFile> ends;
};

// Unwritten rows are sorted by this in the place of a key hash. All ids are below `end`.
inline uint64_t PlaceOf(RowId row, RowId first, RowId end) {
  return RowAsHash(row - first, end - first);
}

struct Incoming {
  const StatementSorter* candidates = nullptr;
  RowId end = 0;  // of their row ids
  StatementSorter* unwritten =
      nullptr;  // gets the row, the instant and, as fingerprint, the digest
};

// With no staging it only counts.
Refolded Refold(const TableHandle& table, const TableState& base, const LoadPlan& plan,
                const Incoming& incoming, HashRange range, StagedFiles* staging);

}  // namespace zipchain
