#include "load/plan.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace zipchain {

Instant LoadPlan::since() const {
  Instant first = added ? added->instants.least : kForever;
  for (const Load& load : removed) first = std::min(first, load.instants.least);
  return first;
}

Instant LoadPlan::own_instant(const Timeline& timeline) const {
  if (!added) return kForever - 1;
  const Instant end_of_day = Midnight(added->date) + kDay - 1;
  Instant last = timeline.InstantOfDate(added->date);
  for (const Load& load : removed) {
    if (load.date == added->date) last = std::max(last, std::min(load.instants.most, end_of_day));
  }
  return std::max(last, std::min(added->instants.most, end_of_day));
}

void CheckLoadOptions(const LoadOptions& options, bool is_feed) {
  if (std::isnan(options.max_delete) || options.max_delete < 0 || options.max_delete > 100) {
    WrongCall("--max-delete is a percentage from 0 to 100");
  }
  if (!options.partial.empty() && options.partial != "absent" && options.partial != "nulls")
    WrongCall("--partial is absent or nulls, not ", Quoted(options.partial));
  if (options.kind != LoadKind::kSnapshot) return;
  if (!options.partial.empty()) WrongCall("--partial is for --changes; a snapshot has whole rows");
  if (options.rerun == Rerun::kAmend)
    WrongCall("--amend is for --changes; to correct a snapshot, use --replace");
  if (!options.time_column.empty())
    WrongCall("--time-column is for --changes; a snapshot is of one instant");
  if (options.skip_unchanged)
    WrongCall("--skip-unchanged is for --changes; a snapshot stores only what changed");
  if (is_feed) WrongCall("a binlog feed is a load of --changes, not a --snapshot");
}

LoadPlan PlanLoad(const TableState& state, const std::vector<Load>& loads, Instant date,
                  const LoadOptions& options) {
  const Timeline& timeline = state.timeline();
  if (timeline.InstantOfDate(date) >= timeline.limit()) {
    Refuse("the date ", timeline.Format(date), " is not before the open end, ",
           timeline.Format(timeline.limit()), "; give an earlier --date");
  }
  Load load{.id = state.next_load,
            .date = date,
            .snapshot = options.kind == LoadKind::kSnapshot,
            .skipped_unchanged = options.skip_unchanged};
  if (load.snapshot) load.instants.Include(timeline.InstantOfDate(date));
  const auto own = std::ranges::equal_range(loads, date, {}, &Load::date);
  LoadPlan plan;
  if (options.rerun == Rerun::kDiscardLater) {
    plan.removed.assign(own.begin(), loads.end());
  } else if (!own.empty() && options.rerun == Rerun::kReplace) {
    plan.removed = {own.front()};
    if (own.front().skipped_unchanged == load.skipped_unchanged) plan.twins = plan.removed;
  } else if (!own.empty() && options.rerun == Rerun::kAmend) {
    load.amendment = true;
    plan.twins = {own.back()};
  } else if (!own.empty()) {
    plan.twins.assign(own.begin(), own.end());
    plan.only_compares = true;
  }
  plan.added = load;
  return plan;
}

bool IsRepeat(const LoadPlan& plan, const Timeline& timeline, const std::string& input) {
  if (!plan.added) return false;
  const Load& load = *plan.added;
  const bool repeats = std::ranges::any_of(plan.twins, [&](const Load& twin) {
    // A rerun may differ in the --no-compare columns, but a correction is there to mend them.
    const bool mends = !plan.only_compares && twin.uncompared_digest != load.uncompared_digest;
    return !mends && twin.snapshot == load.snapshot && twin.statements == load.statements &&
           twin.digest == load.digest;
  });
  if (repeats || !plan.only_compares) return repeats;
  Refuse(timeline.Format(load.date), " already has a load, and ", input,
         " differs from it; add --replace to take its place "
         "and keep later days, --amend to add changes after it, or --discard-later to drop it and "
         "all later days");
}

void CheckNotEmpty(const LoadPlan& plan, const LoadOptions& options, const std::string& input) {
  if (!plan.added || plan.added->statements > 0 || options.max_delete == 100) return;
  if (plan.added->snapshot) {
    Refuse(input,
           " has no rows, and an empty snapshot deletes every key; if that is meant, add "
           "--max-delete 100");
  }
  for (const Load& load : plan.removed) {
    if (load.date != plan.added->date || load.statements == 0) continue;
    Refuse(input, " has no rows, but would replace a load of ", load.statements,
           "; if that is meant, add --max-delete 100");
  }
}

bool LosesTooMany(int64_t lost, int64_t of, const LoadOptions& options) {
  constexpr int64_t kAlwaysAllowed = 100;
  return lost > kAlwaysAllowed &&
         100 * static_cast<double>(lost) > options.max_delete * static_cast<double>(of);
}

std::string DescribeLoad(const LoadPlan& plan, const LoadOptions& options) {
  const std::string kind = options.kind == LoadKind::kSnapshot ? "snapshot" : "changes";
  if (plan.added && plan.added->amendment) return kind + ", amend";
  if (plan.removed.empty()) return kind;
  return kind + (options.rerun == Rerun::kReplace ? ", replace" : ", discard-later");
}

}  // namespace zipchain
