// Sorts any number of statements by key in bounded memory. What does not fit is spilled as runs.
#pragma once

#include "table/run.h"

namespace zipchain {

class StatementSorter {
 public:
  // `spilled` holds runs that other processes left in the storage of `scratch`.
  StatementSorter(Context context, StagedFiles& scratch, std::vector<IndexRun> spilled = {});

  // Each worker may call this from its own thread.
  void Add(int worker, std::span<const Statement> statements);
  // Ends the adding.
  void Seal();
  // Ends the adding, and leaves nothing in memory.
  std::vector<IndexRun> SpillAll();

  int64_t count() const { return count_; }
  // In key order. Safe to call from several threads.
  std::vector<Statement> Slice(HashRange range) const;

 private:
  using Segment = std::vector<Statement>;

  void Close(Segment segment);
  void Spill();
  void SliceSegments(HashRange range, std::vector<Statement>& out) const;

  Context context_;
  StagedFiles& scratch_;
  int64_t capacity_;  // in statements
  size_t segment_size_;
  std::vector<Segment> filling_;
  std::mutex mutex_;
  std::vector<Segment> segments_;  // each sorted
  int64_t in_memory_ = 0;
  int64_t count_ = 0;
  std::vector<IndexRun> spilled_;
  std::optional<RunReader> reader_;
};

// Stands in for a key hash where statements are to be sorted by row id, all of them below `end`.
inline uint64_t RowAsHash(RowId row, RowId end) {
  return row * (UINT64_MAX / std::max<RowId>(end, 1));
}

}  // namespace zipchain
