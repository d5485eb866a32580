#include "load/refold/list_edit.h"

#include <algorithm>
#include <set>

#include "history/log_order.h"
#include "table/index/index.h"
#include "table/log/ledger.h"

namespace zipchain {
namespace {

// The latest instant of the snapshots that pass the test. A new day finds it among the recent ones.
Instant LastSnapshot(FileTree& storage, const TableState& state,
                     const std::function<bool(const Load&)>& counts) {
  const auto last_of = [&](const std::vector<Load>& loads) {
    Instant last = kMinInstant;
    for (const Load& load : loads) {
      if (load.snapshot && counts(load)) last = std::max(last, load.instant(state.time_model()));
    }
    return last;
  };
  const Instant recent = last_of(state.recent.loads);
  return recent != kMinInstant ? recent : last_of(SnapshotsSince(storage, state, kMinInstant));
}

}  // namespace

Instant SnapshotBefore(FileTree& storage, const TableState& state, Instant date) {
  return LastSnapshot(storage, state, [&](const Load& load) { return load.date < date; });
}

Instant ReachOf(FileTree& storage, const TableState& base, const LoadPlan& plan) {
  const Instant since = plan.since();
  const auto has_timings = [](const RunFile& file) { return !file.timings.empty(); };
  const bool may_move = std::ranges::any_of(IndexFilesOf(base), has_timings);
  Instant reach = may_move ? since - (2 * kLongestLockWait) : since;

  std::vector<Load> touched = SnapshotsSince(storage, base, since);
  Append(touched, plan.added);
  std::set<std::pair<bool, std::string>> parts;
  for (const Load& timed : touched) {
    if (!timed.timed || !parts.emplace(timed.of_part, timed.name).second) continue;
    reach = std::min(reach, LastSnapshot(storage, base, [&](const Load& load) {
                       return load.instant(base.time_model()) < since &&
                              (!load.of_part || (timed.of_part && load.name == timed.name));
                     }));
  }
  return reach;
}

LoadListEdit EditOf(const TableHandle& table, const TableState& base, const LoadPlan& plan) {
  const TimeModel& time_model = base.time_model();
  LoadListEdit edit{.order = OrderOf(table, base, {plan.added.begin(), plan.added.end()}),
                    .drops_repeats = plan.skips_unchanged(),
                    .since = plan.since(),
                    .frozen_until = base.frozen_until()};
  for (const Load& load : plan.removed) edit.removed.push_back(load.id);
  std::ranges::sort(edit.removed);
  const auto add = [&](const Load& load, SnapshotList& list) {
    if (!load.snapshot || edit.Removes(load.id)) return;
    if (load.timed) edit.timed.push_back(load.id);
    list.Add({.load = load.id,
              .instant = load.instant(time_model),
              .tags = {.part = load.of_part ? base.definition.PartNamed(load.name) : kNoPart}});
  };
  std::vector<Load> snapshots =
      SnapshotsSince(*table.storage, base, ReachOf(*table.storage, base, plan));
  std::ranges::stable_sort(snapshots, {},
                           [&](const Load& load) { return load.instant(time_model); });
  for (const Load& load : snapshots) add(load, edit.surviving);
  for (const Load& load : plan.added) add(load, edit.added);
  std::ranges::sort(edit.timed);
  return edit;
}

FoldRules FoldRulesOf(const TableHandle& table, const TableState& base, const LoadPlan& plan) {
  // A change in the cold time may make any of the key's statements one that a new day needs.
  FoldRules rules{base.time_model(), plan.own_instant(base.time_model()),
                  ReadsCold(base, ReachOf(*table.storage, base, plan))};
  if (!plan.is_feed || plan.added.empty() || !plan.added[0].amendment ||
      base.time_model().grain != Grain::kDay)
    return rules;
  rules.amendment = plan.added[0].id;
  for (const Load& load : SnapshotsSince(*table.storage, base, plan.added[0].date)) {
    if (load.date == plan.added[0].date && !load.taken_at) rules.amended.push_back(load.id);
  }
  return rules;
}

}  // namespace zipchain
