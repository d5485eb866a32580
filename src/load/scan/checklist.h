// The rows in force, against which a snapshot is checked off, so that it writes and sorts only the
// rows that changed. checklist.cc explains it with an example.
#pragma once

#include <array>
#include <memory>

#include "load/refold/key_changes.h"
#include "load/scan/row_reader.h"
#include "load/scan/tag_table.h"

namespace zipchain {

// Which rows of a batch go on, by their places in it.
struct CheckedRows {
  std::vector<int32_t> sorted;   // these become candidates
  std::vector<int32_t> written;  // and these of them seem to be new
};

struct ChecklistScope {
  Instant instant = 0;  // at which its rows are in force
  // Only a key whose statements are all before this can be ticked off.
  Instant ticks_before = kMinInstant;
  std::optional<PartSet> parts;  // if only their rows are wanted
};

class Checklist {
 public:
  // Null if it does not fit in memory.
  static std::unique_ptr<Checklist> Of(const TableHandle& table, const TableState& state,
                                       const ChecklistScope& scope);
  Checklist(const Context& context, int64_t keys, Instant ticks_before);

  Instant ticks_before() const { return ticks_before_; }

  // Each worker of the scan may call this from its own thread.
  CheckedRows Check(int worker, const StatedRows& rows);

  // The refold calls these two, from any thread. It reads the index only in the unsettled ranges,
  // and then leaves out the keys that were ticked off. Both lists are sorted by key.
  std::vector<SortKeyRange> Unsettled(SortKeyRange range) const { return tags_.Unsettled(range); }
  void DropTicked(std::vector<Statement>& stored, std::span<const Statement> incoming);

  // Call this once, after the refold. If a tick was wrong it gives false, and then the input must
  // pass through Recall, and the refold must be done again.
  bool Confirm();
  // Gives the rows whose ticks are in doubt, and takes those back.
  std::vector<int32_t> Recall(int worker, const StatedRows& rows);
  // Whether Recall has met the same rows as Check did.
  bool RecalledAll() const;

  // What the rows that were ticked off count for.
  RefoldTally Tally() const;

 private:
  static constexpr int kSliceBits = 10;
  using Sums = std::array<uint64_t, 1 << kSliceBits>;
  struct Worker {
    Sums listed{};  // of the keys that can be ticked off
    Sums ticked{};  // of the rows that ticked a tag off
    PartTallies parts;
  };

  static size_t SliceOf(const Statement& statement) {
    return statement.hash_high >> (64 - kSliceBits);
  }
  uint32_t TagOf(uint64_t checksum) const;
  bool CanBeTicked(std::span<const Statement> of_key) const;
  void List(int worker, std::span<const Statement> of_key, Instant instant);

  TagTable tags_;
  uint32_t tag_mask_;
  Instant ticks_before_;
  std::vector<Worker> workers_;
  std::array<std::atomic<uint64_t>, 1 << kSliceBits> unticked_{};
  std::bitset<1 << kSliceBits> in_doubt_;
};

}  // namespace zipchain
