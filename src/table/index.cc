#include "table/index.h"

#include <algorithm>
#include <map>

#include "base/error.h"

namespace zipchain {
namespace {

class Ranks {
 public:
  Ranks(std::shared_ptr<FileTree> storage, const TableState& state)
      : storage_(std::move(storage)), archived_{.archive = state.archive} {
    for (const Load& load : state.recent.loads) recent_[load.id] = load.rank();
  }

  LoadRank Of(LoadId id) {
    if (const auto found = recent_.find(id); found != recent_.end()) return found->second;
    const std::scoped_lock lock(mutex_);
    if (old_.empty()) {
      for (const Load& load : ReadLedger(*storage_, archived_).loads) old_[load.id] = load.rank();
    }
    if (!old_.contains(id)) Fail("the index speaks of a load that the log lacks; run verify");
    return old_[id];
  }

 private:
  std::shared_ptr<FileTree> storage_;
  TableState archived_;
  std::map<LoadId, LoadRank> recent_;
  std::mutex mutex_;
  std::map<LoadId, LoadRank> old_;
};

std::vector<IndexRun> RunsOf(const TableState& state, bool with_cold) {
  std::vector<IndexRun> runs = state.runs;
  if (with_cold) runs.push_back(state.cold);
  return runs;
}

}  // namespace

PositionOrder OrderOf(const TableHandle& table, const TableState& state) {
  return PositionOrder(
      [ranks = std::make_shared<Ranks>(table.storage, state)](LoadId id) { return ranks->Of(id); });
}

StatementIndex::StatementIndex(const TableHandle& table, const TableState& state, Instant since)
    : context_(table.context),
      reads_cold_(!state.cold.empty() && since <= state.cold_until),
      dropped_(state.dropped),
      order_(OrderOf(table, state)),
      reader_(table.context, *table.storage, RunsOf(state, reads_cold_), Access::kScattered) {}

std::vector<Statement> StatementIndex::Scan(HashRange range) const {
  std::vector<Statement> statements;
  const double share = static_cast<double>(range.most - range.least) * 0x1p-64;
  statements.reserve(static_cast<size_t>(1.1 * share * static_cast<double>(count())));
  reader_.Scan(range, statements);
  Arrange(statements);
  return statements;
}

std::vector<Statement> StatementIndex::Probe(std::span<const uint64_t> hashes) const {
  std::vector<Statement> statements;
  reader_.Probe(hashes, statements);
  Arrange(statements);
  return statements;
}

void StatementIndex::Arrange(std::vector<Statement>& statements) const {
  if (!dropped_.empty()) {
    std::erase_if(statements, [&](const Statement& statement) {
      return std::ranges::binary_search(dropped_, statement.load);
    });
  }
  SortByKey(statements);
  for (std::span rest = statements; !rest.empty();) {
    const auto of_key = TakeKey(rest, rest[0].key());
    if (of_key.size() > 1) std::ranges::sort(of_key, std::cref(order_));
  }
  // A statement may be both in the cold run and in another.
  statements.erase(std::ranges::unique(statements).begin(), statements.end());
}

size_t PickMerge(std::span<const int64_t> sizes, int64_t added) {
  constexpr size_t kFewest = 4;
  const int64_t most_work = std::max(int64_t{1} << 20, 256 * added);
  size_t picked = 0;
  int64_t newer = 0;
  for (size_t count = 1; count <= sizes.size(); ++count) {
    const int64_t oldest = sizes[sizes.size() - count];
    if (newer + oldest > most_work) break;
    // A file is merged only into one of three times its size, so it is rewritten few times.
    if (count >= kFewest && 2 * oldest <= newer) picked = count;
    newer += oldest;
  }
  return picked;
}

void MergeRuns(const TableHandle& table, TableState& state, StagedFiles& staging) {
  std::vector<int64_t> sizes(state.runs.size());
  std::ranges::transform(state.runs, sizes.begin(), CountOf);
  const auto picked = static_cast<int64_t>(sizes.empty() ? 0 : PickMerge(sizes, sizes.back()));
  if (picked == 0) return;
  const RunReader reader(table.context, *table.storage,
                         {state.runs.end() - picked, state.runs.end()}, Access::kScattered);
  const int64_t slices = SliceCount(table.context, reader.count());
  Pipeline merged(table.context, CountedTasks(slices, [&](int64_t slice) {
                    std::vector<Statement> statements;
                    reader.Scan(PartOf(kAllHashes, slice, slices), statements);
                    std::erase_if(statements, [&](const Statement& statement) {
                      return std::ranges::binary_search(state.dropped, statement.load);
                    });
                    SortByKey(statements);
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
