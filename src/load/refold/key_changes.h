// The last step of every load, correction and import: from the statements that some keys had and
// now have, to the statements and ends that must be stored, and the counts that users see.
#pragma once

#include "history/reviser.h"
#include "load/part_tally.h"
#include "load/refold/deduplicator.h"
#include "table/index/run.h"
#include "table/rows/ends.h"
#include "zipchain/results.h"

namespace zipchain {

// Sums over keys.
struct RefoldTally {
  Counts counts;
  PartTallies parts;
  // These two say how many more versions, and open ones, the table has afterwards.
  int64_t versions = 0;
  int64_t open_versions = 0;

  int64_t unwritten = 0;  // rows that statements need and that must be read again
  int64_t deferred = 0;   // keys that these sums leave out until they are completed
  RowConflict conflict;
  // These three count the keys that refuse the edit.
  int64_t thawed = 0;        // their history would change where expire has frozen it
  int64_t in_doubt = 0;      // their event and another load's are of one instant and of two logs
  int64_t contradicted = 0;  // a snapshot with no time overrules the feed that is to follow it
  // These count the keys in force at the plan's own instant that change or go. `changed_rows` has
  // the old and the new row of some of them.
  int64_t changed_keys = 0;
  int64_t deleted_keys = 0;
  std::vector<std::pair<RowId, RowId>> changed_rows;

  void Add(const RefoldTally& other);
};

struct Refolded {
  RefoldTally tally;
  IndexRun statements;
  std::vector<RowsFile> ends;
};

// A row that a statement needs, and that must be read from the input again.
struct UnwrittenRow {
  RowId row = 0;
  Instant start = 0;    // with which it is to be written, as open
  uint64_t digest = 0;  // of its key and fingerprint, by which it is known again

  static uint64_t DigestOf(const Statement& statement);
};

// The keys of one slice that change, in order.
struct KeyChanges {
  struct Key {
    std::span<const Statement> before;
    std::span<const RowInterval> written;  // new rows as they stand in rows/, whether needed or not
    size_t after_end = 0;                  // these two begin where the last key's end
    size_t unwritten_end = 0;
  };
  std::vector<Key> keys;
  RevisedStatements after;
  std::vector<UnwrittenRow> unwritten;
};

struct FoldedChanges {
  RefoldTally tally;
  std::vector<Statement> statements;
  std::vector<RowInterval> ends;
  std::vector<UnwrittenRow> unwritten;
};

struct FoldRules {
  TimeModel time_model;
  Instant own_instant = kOpenEnd - 1;  // at which lost keys are counted
  bool stores_whole_keys = false;      // and not only their new statements
  // Of a feed that amends a day: its load, and that day's snapshots which have no --taken-at.
  LoadId amendment = 0;
  std::vector<LoadId> amended;
};

FoldedChanges FoldChanges(KeyChanges changes, const FoldRules& rules);

// Takes the slices in order. With no staging it only counts.
class RefoldWriter {
 public:
  RefoldWriter(const Context& context, StagedFiles* staging);
  void Add(const FoldedChanges& slice);
  Refolded Finish();

 private:
  RefoldTally tally_;
  std::optional<RunWriter> statements_;
  std::optional<EndsWriter> ends_;
};

}  // namespace zipchain
