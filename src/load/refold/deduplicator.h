// From the rows that a load has for a key to its statements, one for each instant. No I/O.
//
// Rows go by their time; in a feed they go as its log has them, and an instant is raised to its
// predecessor's. At one instant the greatest in order wins, and the partial rows after it merge
// into it. Rows that tie must not differ.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "history/fold.h"
#include "history/log_order.h"
#include "input/feed_note.h"
#include "load/part_tally.h"

namespace zipchain {

struct Candidate {
  uint64_t hash_high = 0;
  uint32_t hash_low = 0;
  uint32_t written : 1 = 0;  // whether its row is in rows/ already
  uint32_t deletes : 1 = 0;
  uint32_t partial : 1 = 0;
  uint32_t uncompared : 29 = 0;  // a hash of the columns that the fingerprint leaves out
  Instant instant = 0;
  uint64_t content = 0;  // the fingerprint, or of a partial row a hash of what it said
  RowId row = 0;         // a deletion has one too, by which an error finds it
  RowTags tags;

  KeyHash key() const { return {hash_high, hash_low}; }
  Statement As(LoadId load) const {
    return {hash_high, hash_low, load, instant, partial ? 0 : content, row, partial != 0, tags};
  }
};

// A stretch of the sort key by which a row wins, filled up with zeros.
struct OrderPiece {
  uint64_t hash_high = 0;
  RowId row = 0;
  std::array<uint8_t, 20> bytes{};
  uint32_t number = 0;
};

// Where a row stands among its key's, if that is not told by its instant.
struct RowSequence {
  uint64_t hash_high = 0;
  RowId row = 0;
  Instant utc = 0;
  LogPosition position;
  RowTrace trace;
};

// One of the rows that make a statement which has yet to be completed.
struct RowFragment {
  enum class Kind : uint8_t { kPartial, kWhole, kDeletion };

  Statement said;  // with the statement's instant, and its own row
  Kind kind = Kind::kPartial;
  bool ties = false;  // with the fragment before it

  KeyHash key() const { return said.key(); }
};

// Two rows of a key that refuse the load.
struct RowConflict {
  enum class Kind : uint8_t {
    kTie,       // they differ, and nothing tells the later
    kTwoLogs,   // the same, since they are of two logs
    kOldLog,    // their positions say one thing, and their times and lines another
    kShards,    // two tables of the source each have the key
    kDeletion,  // a deletion may be of the row just inserted, or of one that had the key before
  };

  std::vector<RowId> rows;  // in order, or none
  Kind kind = Kind::kTie;

  bool empty() const { return rows.empty(); }
  // The first in the input is kept, so that the threads do not decide which is shown.
  void Include(const RowConflict& other) {
    if (!other.empty() && (empty() || other.rows < rows)) *this = other;
  }
  void Include(RowId a, RowId b, Kind why) { Include({{std::min(a, b), std::max(a, b)}, why}); }
};

// How a timed snapshot is stated. Its candidates have their rows' own times.
struct TimedSnapshot {
  Instant instant = 0;
  Instant previous = kMinInstant;  // of the snapshot before it

  // A guess at the start of the row's version, with which it is written. Ends mend a wrong one.
  Instant LikelyStart(Instant row_time) const { return row_time > previous ? row_time : instant; }
};

// The load's statements about a range of keys.
struct DeduplicatedRows {
  std::vector<Statement> statements;  // by key, and one for each instant, in order
  // The rows that are in rows/ already, winners or not, as they were written: by key, then row.
  std::vector<RowInterval> written;
  struct Writer {
    KeyHash key;
    size_t count = 0;
  };
  std::vector<Writer> writers;  // how many of those each key has, if it has any
  // These make up the statements that are partial, and are in their order.
  std::vector<RowFragment> fragments;
  PartTallies said;
  RowConflict conflict;
};

struct DeduplicationRules {
  LoadId load = 0;
  TimeModel time_model;
  bool snapshot = false;
  bool last_wins = false;
  bool follows_log = false;        // and not the time in UTC
  std::vector<LoadId> part_loads;  // by part, where each has a load of its own in place of `load`
  // For each scan, by its first row: the table's numbers for those that it gave to parts.
  std::map<RowId, std::vector<PartId>> part_numbers;
  bool lines_decide = false;  // where a feed leaves the order in doubt
  std::optional<TimedSnapshot> timed;

  LoadId LoadOf(const Candidate& candidate) const {
    return part_loads.empty() ? load : part_loads[candidate.tags.part];
  }
};

// Each list is sorted by key hash. The last two are of all the candidates, or are empty.
DeduplicatedRows Deduplicate(std::span<Candidate> candidates, std::span<OrderPiece> pieces,
                             std::span<RowSequence> sequence, const DeduplicationRules& rules);

}  // namespace zipchain
