// The stored statements of a commit, by key.
//
// Runs may repeat a statement, and may hold those of dropped loads. What the index gives has
// neither.
#pragma once

#include "base/parallel.h"
#include "history/fold.h"
#include "table/index/run.h"
#include "table/log/log.h"

namespace zipchain {

// Finds loads by their ids, and reads the archive only for one that is not recent.
PositionOrder OrderOf(const TableHandle& table, const TableState& state,
                      const std::vector<Load>& added = {});

// Whether the statements from `since` on cannot be told without the cold run.
inline bool ReadsCold(const TableState& state, Instant since) {
  return !state.cold.empty() && since <= state.cold_until;
}

// Safe to share between threads. Its lists are sorted by key and then by position.
class StatementIndex {
 public:
  // The index gives the right versions only from `since` on, so a later one may spare the cold run.
  // `probes` is as for RunReader.
  StatementIndex(const TableHandle& table, const TableState& state, Instant since = kMinInstant,
                 std::optional<int64_t> probes = {});

  int64_t count() const { return reader_.count(); }

  std::vector<Statement> Scan(SortKeyRange range) const;
  // Only the statements that are of these parts, which may be some of a key's.
  std::vector<Statement> ScanParts(SortKeyRange range, const PartSet& parts) const;
  // May give other keys too, whose high words are the same.
  std::vector<Statement> Probe(std::span<const uint64_t> hashes) const;
  // The ranges ascend, and lie apart.
  std::vector<Statement> Probe(std::span<const SortKeyRange> ranges) const;

  // Calls visit(worker, statements) for every key, on all threads. `parts` is as for ScanParts.
  template <typename Visit>
  void ForEachKey(std::string_view stage, const Visit& visit,
                  const PartSet* parts = nullptr) const {
    const int64_t slices = SliceCount(context_, count());
    ForEachParallel(context_, Counter(slices), [&](int worker, int64_t slice) {
      context_.Report(stage, slice, slices);
      const SortKeyRange range = SubRange(kFullRange, slice, slices);
      const std::vector<Statement> statements =
          parts != nullptr ? ScanParts(range, *parts) : Scan(range);
      for (std::span rest = statements; !rest.empty();) visit(worker, TakeKey(rest, rest[0].key()));
    });
  }

 private:
  void Arrange(std::vector<Statement>& statements) const;

  Context context_;

  std::vector<LoadId> dropped_;
  std::shared_ptr<const ErasedSince> erased_since_;
  PositionOrder order_;
  RunReader reader_;
};

// What a probe for these sorted keys takes.
std::vector<uint64_t> HighWordsOf(std::span<const KeyHash> keys);
// Calls `visit` with the statements of each of `keys` that has any. `keys` are sorted.
void ForEachKeyAmong(const TableHandle& table, const TableState& state,
                     std::span<const KeyHash> keys,
                     const std::function<void(std::span<const Statement>)>& visit);

// Merges the newest runs of the state if PickMerge asks for it.
void MergeRuns(const TableHandle& table, TableState& state, StagedFiles& staging);

}  // namespace zipchain
