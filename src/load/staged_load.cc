#include "load/staged_load.h"

#include "base/check.h"
#include "table/index/index.h"
#include "table/rows/merge_rows.h"

namespace zipchain {

void StagedLoad::Add(const StagedLoad& other) {
  end = std::max(end, other.end);
  instants.Include(other.instants);
  parts.insert(other.parts.begin(), other.parts.end());
  if (time_zone.empty()) time_zone = other.time_zone;
  tally.Add(other.tally);
  fetched += other.fetched;
  unpaired += other.unpaired;
  Append(rows, other.rows);
  Append(statements, other.statements);
  Append(completed, other.completed);
  Append(ends, other.ends);
  Append(provisional, other.provisional);
}

void ApplyToState(const TableHandle& table, const LoadPlan& plan, const StagedLoad& staged,
                  TableState& state, StagedFiles& staging) {
  DebugCheckSorted(state.dropped);
  std::vector<Load>& loads = state.recent.loads;
  for (const Load& load : plan.removed) state.dropped.push_back(load.id);
  std::ranges::sort(state.dropped);
  const auto is_dropped = [&](LoadId id) { return std::ranges::binary_search(state.dropped, id); };
  std::erase_if(loads, [&](const Load& load) { return is_dropped(load.id); });
  for (const Load& load : plan.added) {
    loads.insert(std::ranges::upper_bound(loads, load.rank(), {}, &Load::rank), load);
    ++state.next_load;
  }
  state.next_row = std::max(state.next_row, staged.end);
  state.versions += staged.tally.versions;
  state.open_versions += staged.tally.open_versions;
  Invariant(0 <= state.open_versions && state.open_versions <= state.versions,
            "the open versions are some of all versions");
  Append(state.recent.rows, staged.rows);
  AddEnds(staged.ends, state);
  // A run of one dropped load need not wait for a merge.
  std::erase_if(state.runs, [&](const IndexRun& run) {
    return std::ranges::all_of(run, [&](const RunFile& file) {
      return file.loads.least == file.loads.most && is_dropped(file.loads.least);
    });
  });
  if (!staged.statements.empty()) state.runs.push_back(staged.statements);
  if (!staged.completed.empty()) state.runs.push_back(staged.completed);
  MergeRuns(table, state, staging);
  MergeEnds(table, state, staging);
  MergeSmallRowsFiles(table, state, staging);
}

}  // namespace zipchain
