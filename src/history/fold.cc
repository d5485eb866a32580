#include "history/fold.h"

#include <algorithm>
#include <utility>

#include "base/check.h"

namespace zipchain {
namespace {

// Calls visit(statement, unit) for the last statement that takes effect in each unit.
template <typename Visit>
void ForEachUnit(std::span<const Statement> statements, const TimeModel& time_model,
                 const Visit& visit) {
  DebugCheckSorted(statements, &Statement::instant);
  static constexpr Statement kNothing;
  const Statement* last = &kNothing;
  Instant unit = 0;
  for (const Statement& statement : statements) {
    if (!statement.TakesEffectAfter(*last)) continue;
    const Instant own = time_model.Floor(statement.acts_at());
    if (last != &kNothing && own != unit) visit(*last, unit);
    last = &statement;
    unit = own;
  }
  if (last != &kNothing) visit(*last, unit);
}

}  // namespace

void Fold(std::span<const Statement> statements, const TimeModel& time_model,
          std::vector<Version>& versions) {
  versions.clear();
  versions.reserve(statements.size());
  ForEachUnit(statements, time_model, [&](const Statement& statement, Instant unit) {
    Version* open =
        versions.empty() || versions.back().end != kOpenEnd ? nullptr : &versions.back();
    if (open != nullptr && !statement.deletes() && statement.fingerprint == open->fingerprint) {
      if (statement.tags == open->tags) return;
      open->row = statement.row;
      open->tags = statement.tags;
      return;
    }
    if (open != nullptr) {
      open->end = unit;
      open->closed_by = statement.load;
    }
    if (!statement.deletes()) {
      versions.push_back({{statement.row, unit, kOpenEnd},
                          statement.fingerprint,
                          statement.load,
                          0,
                          statement.tags});
    }
  });
}

// Compaction moves a key's old statements out of a new day's way, and this picks those that must
// stay. A new day needs only the open version: the statement that opened it, which has its start,
// and the one whose row it shows, which differs if overwritten columns have changed since.
//
// Say a letter is the compared columns, and a digit the overwritten ones:
//
//   statements  A1  B1   B2  B3   B4   B4
//   needed      no  yes  no  yes  yes  only with `keeps_last`
//
// B1 opened the version and B4 is shown. B3 is what was shown before: a new statement may take
// B4's place within its day, and is then compared with that. A key that is deleted needs nothing.
void FindNeeded(std::span<const Statement> statements, const TimeModel& time_model, bool keeps_last,
                std::vector<bool>& needed) {
  const Statement* opener = nullptr;
  const Statement* shown = nullptr;
  // Without it, a row that brings back the opener's overwritten values would pass for a repeat.
  const Statement* shown_before = nullptr;
  const Statement* last = nullptr;
  ForEachUnit(statements, time_model, [&](const Statement& statement, Instant /*unit*/) {
    last = &statement;
    if (statement.deletes()) {
      opener = nullptr;
    } else if (opener == nullptr || opener->fingerprint != statement.fingerprint) {
      opener = shown = shown_before = &statement;
    } else if (shown->tags != statement.tags) {
      shown_before = std::exchange(shown, &statement);
    }
  });
  needed.assign(statements.size(), false);
  if (opener == nullptr) return;
  // A timed snapshot's row is a repeat only if it has the time of the last one too.
  keeps_last = keeps_last || last->timing.has_row_time() || shown->timing.has_row_time();
  for (const Statement* statement : {opener, shown_before, shown, keeps_last ? last : shown})
    needed[statement - statements.data()] = true;
}

const Version* InForceAt(std::span<const Version> versions, Instant instant) {
  const auto found = std::ranges::upper_bound(versions, instant, {}, &Version::end);
  return found != versions.end() && found->start <= instant ? &*found : nullptr;
}

void ReconcileEnds(std::span<const Version> versions, std::vector<RowInterval>& ends,
                   size_t first) {
  thread_local std::vector<bool> stands;
  stands.assign(versions.size(), false);
  size_t kept = first;
  for (const RowInterval interval : std::span(ends).subspan(first)) {
    const Version* now = InForceAt(versions, interval.start);
    if (now == nullptr || now->start != interval.start || now->row != interval.row) {
      ends[kept++] = {interval.row, interval.start, interval.start};
      continue;
    }
    stands[now - versions.data()] = true;
    if (now->end != interval.end) ends[kept++] = *now;
  }
  ends.resize(kept);
  for (size_t i = 0; i < versions.size(); ++i) {
    if (!stands[i]) ends.push_back(versions[i]);
  }
}

}  // namespace zipchain
