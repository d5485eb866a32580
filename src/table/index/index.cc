#include "table/index/index.h"

#include <algorithm>

#include "base/check.h"
#include "base/error.h"
#include "table/log/ledger.h"
#include "table/log/merge_policy.h"

namespace zipchain {
namespace {

// Sorts what was read of several runs. The first is the oldest, and often nearly all of it. The
// others are then sorted apart and merged into it from the back, which moves each statement once.
void SortRuns(std::vector<Statement>& statements) {
  const auto oldest_end = std::ranges::is_sorted_until(statements, {}, &Statement::key);
  if (oldest_end - statements.begin() < statements.end() - oldest_end) return RadixSort(statements);
  std::vector<Statement> newer(oldest_end, statements.end());
  RadixSort(newer);
  auto old = oldest_end;
  for (auto out = statements.end(); !newer.empty(); newer.pop_back()) {
    while (old != statements.begin() && newer.back().key() < old[-1].key()) *--out = *--old;
    *--out = newer.back();
  }
}

std::vector<IndexRun> RunsOf(const TableState& state, bool with_cold) {
  std::vector<IndexRun> runs = state.runs;
  if (with_cold) runs.push_back(state.cold);
  return runs;
}

}  // namespace

PositionOrder OrderOf(const TableHandle& table, const TableState& state,
                      const std::vector<Load>& added) {
  return PositionOrder(RanksOfLoads(table.storage, state, added));
}

StatementIndex::StatementIndex(const TableHandle& table, const TableState& state, Instant since,
                               std::optional<int64_t> probes)
    : context_(table.context),

      dropped_(state.dropped),
      erased_since_(state.erased_since),
      order_(OrderOf(table, state)),
      reader_(table.context, *table.storage, RunsOf(state, ReadsCold(state, since)), probes) {}

std::vector<Statement> StatementIndex::Scan(SortKeyRange range) const {
  std::vector<Statement> statements;
  statements.reserve(ExpectedIn(range, count()) * 11 / 10);
  reader_.Scan(range, statements);
  Arrange(statements);
  return statements;
}

std::vector<Statement> StatementIndex::ScanParts(SortKeyRange range, const PartSet& parts) const {
  std::vector<Statement> statements;
  reader_.ScanParts(range, parts, statements);
  Arrange(statements);
  return statements;
}

std::vector<Statement> StatementIndex::Probe(std::span<const uint64_t> hashes) const {
  std::vector<Statement> statements;
  reader_.Probe(hashes, statements);
  Arrange(statements);
  return statements;
}

std::vector<Statement> StatementIndex::Probe(std::span<const SortKeyRange> ranges) const {
  std::vector<Statement> statements;
  reader_.Probe(ranges, statements);
  Arrange(statements);
  return statements;
}

void StatementIndex::Arrange(std::vector<Statement>& statements) const {
  if (!dropped_.empty()) {
    std::erase_if(statements, [&](const Statement& statement) {
      return std::ranges::binary_search(dropped_, statement.load);
    });
  }
  if (erased_since_) {
    std::erase_if(statements, [&](const Statement& statement) {
      return std::ranges::binary_search(erased_since_->keys, statement.key());
    });
  }
  SortRuns(statements);
  // A statement may be both in the cold run and in another. One that was worked out again is there
  // with its old timing too, or with its old row, whose id is lower.
  const auto is_newer = [](const Statement& a, const Statement& b) {
    return a.timing.revision != b.timing.revision ? a.timing.IsNewerThan(b.timing) : a.row > b.row;
  };
  size_t kept = 0;
  for (std::span rest = statements; !rest.empty();) {
    std::span of_key = TakeKey(rest, rest[0].key());
    if (of_key.size() > 1) {
      std::ranges::sort(of_key, [&](const Statement& a, const Statement& b) {
        if (a.IsSameAs(b)) return is_newer(a, b);
        return std::pair(a.own_instant(), a.load) < std::pair(b.own_instant(), b.load);
      });
      of_key =
          of_key.first(of_key.size() - std::ranges::unique(of_key, &Statement::IsSameAs).size());
      if (!std::ranges::is_sorted(of_key, std::cref(order_)))
        std::ranges::sort(of_key, std::cref(order_));
    }
    if (of_key.data() != &statements[kept]) std::ranges::copy(of_key, &statements[kept]);
    kept += of_key.size();
  }
  statements.resize(kept);
}

std::vector<uint64_t> HighWordsOf(std::span<const KeyHash> keys) {
  std::vector<uint64_t> hashes(keys.size());
  std::ranges::transform(keys, hashes.begin(), &KeyHash::high);
  hashes.erase(std::ranges::unique(hashes).begin(), hashes.end());
  return hashes;
}

void ForEachKeyAmong(const TableHandle& table, const TableState& state,
                     std::span<const KeyHash> keys,
                     const std::function<void(std::span<const Statement>)>& visit) {
  DebugCheckSorted(keys);
  const std::vector<uint64_t> hashes = HighWordsOf(keys);
  const StatementIndex index(table, state, kMinInstant, std::ssize(hashes));
  for (std::span<const uint64_t> left = hashes; !left.empty();) {
    const auto some =
        left.first(std::min<size_t>(left.size(), table.context.tuning().slice_statements));
    left = left.subspan(some.size());
    const std::vector<Statement> statements = index.Probe(some);
    for (std::span rest = statements; !rest.empty();) {
      const auto of_key = TakeKey(rest, rest[0].key());
      if (std::ranges::binary_search(keys, of_key[0].key())) visit(of_key);
    }
  }
}

void MergeRuns(const TableHandle& table, TableState& state, StagedFiles& staging) {
  std::vector<int64_t> sizes(state.runs.size());
  std::ranges::transform(state.runs, sizes.begin(), CountOf);
  const auto picked = static_cast<int64_t>(PickMerge(sizes));
  if (picked == 0) return;
  const RunReader reader(table.context, *table.storage,
                         {state.runs.end() - picked, state.runs.end()});
  const int64_t slices = SliceCount(table.context, reader.count());
  Pipeline merged(table.context, CountedTasks(slices, [&](int64_t slice) {
                    std::vector<Statement> statements;
                    reader.Scan(SubRange(kFullRange, slice, slices), statements);
                    std::erase_if(statements, [&](const Statement& statement) {
                      return std::ranges::binary_search(state.dropped, statement.load);
                    });
                    SortRuns(statements);
                    return statements;
                  }));
  RunWriter writer(table.context, staging);
  while (const auto statements = merged.Next()) writer.Add(*statements);
  for (int64_t i = 0; i < picked; ++i, state.runs.pop_back()) {
    for (const RunFile& file : state.runs.back()) staging.Discard(file.name);
  }
  if (IndexRun run = writer.Finish(); !run.empty()) state.runs.push_back(std::move(run));
}

}  // namespace zipchain
