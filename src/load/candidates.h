// The rows of one load before its duplicates are settled, and the rule that settles them: of a
// key's rows at one instant the greatest in order wins, and rows that tie must not differ.
#pragma once

#include <array>

#include "history/fold.h"
#include "load/row_reader.h"
#include "sort/record_sorter.h"

namespace zipchain {

struct Candidate {
  uint64_t hash_high = 0;
  uint32_t hash_low = 0;
  uint32_t written : 1 = 0;  // whether its row is in rows/ already
  uint32_t deletes : 1 = 0;
  uint32_t uncompared : 30 = 0;  // a hash of the columns that the fingerprint leaves out
  Instant instant = 0;
  uint64_t fingerprint = 0;
  RowId row = 0;  // a deletion has one too, by which an error finds it

  KeyHash key() const { return {hash_high, hash_low}; }
};

// A stretch of the sort key by which a row wins, filled up with zeros.
struct OrderPiece {
  uint64_t hash_high = 0;
  RowId row = 0;
  std::array<uint8_t, 20> bytes{};
  uint32_t number = 0;
};

// What a scan leaves for the refold, in files where they are other processes.
struct SpilledCandidates {
  std::vector<SpillFile> rows;
  std::vector<SpillFile> order;

  void Add(const SpilledCandidates& other);
  std::vector<SpillFile> Files() const;
};

// The load's statements about a range of keys.
struct Settled {
  std::vector<Statement> statements;  // by key, and one for each instant, in order
  // The rows that are in rows/ already, winners or not, as they were written: by key, then row.
  std::vector<Span> written;
  struct Writer {
    KeyHash key;
    size_t count = 0;
  };
  std::vector<Writer> writers;  // how many of those each key has, if it has any
  uint64_t digest = 0;
  uint64_t uncompared_digest = 0;
  std::vector<RowId> conflict;  // the first two rows that tie and differ, or none
};

struct SettlementRules {
  LoadId load = 0;
  Timeline timeline;
  bool snapshot = false;
  bool last_wins = false;
};

class Candidates {
 public:
  explicit Candidates(const Context& context, StagedFiles* scratch = nullptr,
                      const SpilledCandidates& spilled = {});

  // `first` is the id of the batch's first row, and `written` lists the rows that are in rows/.
  void Add(int worker, const StatedRows& rows, RowId first, std::span<const int32_t> written);
  void Seal();
  SpilledCandidates SpillAll() { return {rows_.SpillAll(), order_.SpillAll()}; }

  int64_t count() const { return rows_.count(); }
  // Safe to call from several threads.
  Settled Settle(PlaceRange range, const SettlementRules& rules) const;

 private:
  Context context_;
  RecordSorter<Candidate> rows_;
  RecordSorter<OrderPiece> order_;
};

// Refuses so many statements of a slice of keys, since only one key can have crowded it so.
void RequireRoomForKey(const Context& context, int64_t statements);

}  // namespace zipchain
