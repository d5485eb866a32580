// A timed snapshot's statement stands at the snapshot's instant like any other, and keeps its row's
// own time. It is backdated, and so holds from that time, unless something else speaks of the key
// in between: a stored statement, or a snapshot that could hold or lack the key.
//
// Say day 9's snapshot has a row whose time is day 5:
//
//   the table also has             the row holds from
//   a snapshot of day 2            day 5
//   and then gets one of day 7     day 9, since day 7 knew better
//   and then drops that again      day 5
//
// So the mark is worked out again by every edit that reaches the key or the snapshots before it.
#include "history/backdating.h"

#include <algorithm>

namespace zipchain {
namespace {

// Whether a snapshot of that part, or with kNoPart a whole one, lies between the row's time and it.
bool FollowsASnapshot(const LoadListEdit& edit, const Statement& statement, PartId part) {
  const auto is_between = [&](const SnapshotList& list) {
    const std::span<const SnapshotPosition> snapshots = list.Of(part);
    const auto next = std::ranges::lower_bound(snapshots, statement, std::cref(edit.order));
    return next != snapshots.begin() && next[-1].instant >= statement.timing.value;
  };
  return is_between(edit.surviving) || is_between(edit.added);
}

bool IsContradicted(const LoadListEdit& edit, const Statement& statement,
                    const Statement* preceding) {
  if (preceding != nullptr &&
      (preceding->instant >= statement.timing.value ||
       (!preceding->deletes() && FollowsASnapshot(edit, statement, preceding->tags.part))))
    return true;
  return FollowsASnapshot(edit, statement, kNoPart) ||
         FollowsASnapshot(edit, statement, statement.tags.part);
}

}  // namespace

Instant Backdate(const LoadListEdit& edit, std::span<Statement> statements,
                 std::span<StatementAge> ages) {
  Instant changed_from = kOpenEnd;
  const Statement* preceding = nullptr;
  for (size_t i = 0; i < statements.size(); ++i) {
    Statement& statement = statements[i];
    Timing& timing = statement.timing;
    if (timing.has_row_time() && statement.instant >= edit.since) {
      const bool was = timing.source == Timing::kBackdated;
      const bool is = std::ranges::binary_search(edit.timed, statement.load) &&
                      (was || timing.value > edit.frozen_until) &&
                      !IsContradicted(edit, statement, preceding);
      if (is != was) {
        timing.source = is ? Timing::kBackdated : Timing::kRowTime;
        changed_from = std::min(changed_from, timing.value);
      }
      if (is != was && ages[i] == StatementAge::kOld) {
        ++timing.revision;
        ages[i] = StatementAge::kRevised;
      }
    }
    // A row that is yet to be completed may turn out to be of any part.
    const bool is_unknown = preceding != nullptr && preceding->partial;
    if (is_unknown || statement.TakesEffectAfter(preceding != nullptr ? *preceding : Statement()))
      preceding = &statement;
  }
  return changed_from;
}

}  // namespace zipchain
