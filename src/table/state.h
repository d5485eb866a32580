// A table at one commit: the content of a log entry. docs/format.md describes each field.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "history/statement.h"
#include "storage/sealed.h"
#include "table/definition.h"
#include "zipchain/results.h"

namespace zipchain {

inline constexpr int kFormat = 1;

// The least and the greatest of some values.
template <typename T>
struct Bounds {
  T least = std::numeric_limits<T>::max();
  T most = std::numeric_limits<T>::min();

  bool empty() const { return least > most; }
  bool Holds(T value) const { return least <= value && value <= most; }
  bool Meets(const Bounds& other) const { return least <= other.most && other.least <= most; }
  void Include(T value) { Include({value, value}); }
  void Include(const Bounds& other) {
    least = std::min(least, other.least);
    most = std::max(most, other.most);
  }
};

// A Parquet file of rows, or one of ends.
struct SpanFile : FileRef {
  int64_t count = 0;
  Bounds<RowId> rows;
  Bounds<Instant> starts;  // these two leave out empty spans
  Bounds<Instant> ends;

  bool MayOverlap(const Period& period) const {
    return !starts.empty() && period.Overlaps(starts.least, ends.most);
  }
};

// A file of statements, sorted by key hash.
struct RunFile : FileRef {
  int64_t count = 0;
  Bounds<uint64_t> hashes;
  Bounds<LoadId> loads;
  Bounds<Instant> instants;
  Bounds<RowId> rows;  // leaves out deletions
};

// Files whose ranges of key hash follow one another.
using IndexRun = std::vector<RunFile>;

struct Load {
  LoadId id = 0;
  Instant date = 0;
  bool snapshot = false;
  bool amendment = false;
  bool skipped_unchanged = false;
  int64_t statements = 0;  // that the input made, stored or not
  uint64_t digest = 0;     // of those, in any order
  Bounds<Instant> instants;

  LoadRank rank() const { return {date, amendment, id}; }
};

// The two lists that grow by a line a day.
struct Ledger {
  std::vector<Load> loads;  // by rank
  std::vector<SpanFile> rows;
};

// The older part of the ledger, in a file that a new day does not read.
struct Archive : FileRef {
  Instant last_date = kDawn;
};

struct TableState {
  CommitResult summary;
  TableDefinition definition;

  // A commit hands out none of these twice, even after a restore.
  int next_column = 1;
  LoadId next_load = 1;
  RowId next_row = 0;

  int64_t horizon = 0;     // the oldest commit that vacuum has left whole
  int64_t generation = 0;  // counts the commits that staged work cannot be rebased over
  int64_t open_versions = 0;
  int64_t versions = 0;

  Ledger recent;
  std::optional<Archive> archive;
  std::vector<SpanFile> ends;  // oldest first; a later one overrules
  std::vector<IndexRun> runs;  // oldest first
  // Holds the statements up to `cold_until` that a later load has no need of.
  IndexRun cold;
  Instant cold_until = kDawn;
  std::vector<LoadId> dropped;  // sorted; runs may still hold their statements

  int64_t commit() const { return summary.commit; }
  const Timeline& timeline() const { return definition.timeline; }
};

int64_t CountOf(const IndexRun& run);
// A statement's share in Load::digest. That of a snapshot leaves out its one instant, so that an
// import can carry a row's share from day to day.
uint64_t DigestOf(const Statement& statement, bool of_snapshot = false);

// These throw if the text is damaged or of a newer format; `location` goes into the message.
std::string EncodeState(const TableState& state);
TableState DecodeState(std::string_view text, const std::string& location);
std::string EncodeLedger(const Ledger& ledger);
Ledger DecodeLedger(std::string_view text);

}  // namespace zipchain
