// The rows of one load before they are deduplicated, sorted by key in bounded memory.
#pragma once

#include <array>

#include "history/fold.h"
#include "load/refold/deduplicator.h"
#include "load/scan/row_reader.h"
#include "sort/record_sorter.h"

namespace zipchain {

// What a scan leaves for the refold, in files where they are other processes.
struct SpilledCandidates {
  std::vector<SpillFile> rows;
  std::vector<SpillFile> order;
  std::vector<SpillFile> sequence;

  void Add(const SpilledCandidates& other);
  std::vector<SpillFile> Files() const;
};

class Candidates {
 public:
  explicit Candidates(const Context& context, StagedFiles* scratch = nullptr,
                      const SpilledCandidates& spilled = {});

  // Takes the rows `picks` of a batch whose first row has the id `first`. `written` lists those of
  // them that are in rows/. Both lists ascend.
  void Add(int worker, const StatedRows& rows, RowId first, std::span<const int32_t> picks,
           std::span<const int32_t> written);
  void Seal();
  // Lets more be added after Seal, which must then be called again.
  void Reopen();
  SpilledCandidates SpillAll() {
    return {rows_.SpillAll(), order_.SpillAll(), sequence_.SpillAll()};
  }

  int64_t count() const { return rows_.count(); }
  // Safe to call from several threads.
  DeduplicatedRows Deduplicate(SortKeyRange range, const DeduplicationRules& rules) const;

 private:
  Context context_;
  RecordSorter<Candidate> rows_;
  RecordSorter<OrderPiece> order_;
  RecordSorter<RowSequence> sequence_;
};

// Refuses so many statements of a slice of keys, since only one key can have crowded it so.
void RequireRoomForKey(const Context& context, int64_t statements);

}  // namespace zipchain
