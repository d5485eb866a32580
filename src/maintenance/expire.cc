// Forgets the versions that ended before a date.
#include <algorithm>

#include "base/error.h"
#include "maintenance/maintenance.h"
#include "table/log/ledger.h"
#include "table/rewrite.h"
#include "values/time_options.h"

namespace zipchain {
namespace {

Instant NewestDate(FileTree& storage, const TableState& state) {
  const std::vector<Instant> dates = DatesOfLoadedDays(storage, state);
  return dates.empty() ? kMinInstant : dates.back();
}

// Counts back from the newest loaded day, so a table that is no longer loaded loses nothing more,
// but never from beyond today. Both days are of the table's wall clock.
Period DaysKept(const TableHandle& table, const TableState& state, const std::string& keep) {
  const Instant last = std::min(NewestLoadedDay(table, state).value_or(Now()), Now());
  return {Midnight(TimeBefore(Midnight(last), keep, "--keep")), Midnight(last)};
}

}  // namespace

CommitResult Expire(const TableHandle& table, const std::string& before, bool dry_run) {
  const TimeModel time_model = table.log().Head().time_model();
  const Instant first = ParseLoadDate(time_model, before, "--before");
  const CommitResult summary{
      .dry_run = dry_run, .operation = "expire", .detail = "before " + time_model.Format(first)};
  return Rewrite(
      table, summary,
      [&](const TableState& base, TableState& next,
          StagedFiles& /*staging*/) -> std::optional<RewriteRules> {
        if (base.forgotten.expired_before >= first) return std::nullopt;
        // It cannot be undone, so a slip of the year must not stop the loads for good.
        if (first > Now() && first > NewestDate(*table.storage, base))
          WrongCall("--before ", time_model.Format(first),
                    " is in the future, and would freeze the days that are still to be loaded");
        next.forgotten.expired_before = first;
        RewriteRules rules;
        rules.index.frozen_until = next.frozen_until();
        rules.sheds = true;
        rules.forgets = "the expired versions";
        return rules;
      });
}

CommitResult ExpireAllBut(const TableHandle& table, const std::string& keep, bool dry_run) {
  const TableState state = table.log().Head();
  const Period kept = DaysKept(table, state, keep);
  // With no load there is nothing to forget, and the first loads may be old ones.
  if (!NewestLoadedDay(table, state))
    return {.commit = state.commit(), .dry_run = dry_run, .operation = "expire"};
  return Expire(table, FormatDate(kept.from), dry_run);
}

bool IsExpiryDue(const TableHandle& table, const std::string& keep) {
  constexpr int kSteps = 100;
  const TableState state = table.log().Head();
  const Period kept = DaysKept(table, state, keep);
  const std::vector<Instant> days = DatesOfLoadedDays(*table.storage, state);
  // A date that leaps ahead may be a slip, which must stay possible to take back.
  constexpr Instant kLongestLeap = 31 * kDay;
  const auto newest = std::ranges::lower_bound(days, days.empty() ? 0 : days.back() - kDay + 1);
  if (newest == days.begin() || *newest - *std::prev(newest) > kLongestLeap) return false;
  const Instant oldest =
      state.time_model().WallClockOf(state.forgotten.expired_before.value_or(days[0]));
  return kept.from - oldest >= std::max(kDay, (kept.to - kept.from) / kSteps);
}

std::optional<Instant> NewestLoadedDay(const TableHandle& table, const TableState& state) {
  const Instant newest = NewestDate(*table.storage, state);
  if (newest == kMinInstant) return std::nullopt;
  return Midnight(state.time_model().WallClockOf(newest));
}

}  // namespace zipchain
