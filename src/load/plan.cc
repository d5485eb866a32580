#include "load/plan.h"

#include <algorithm>

#include "base/check.h"
#include "base/error.h"
#include "table/parts.h"

namespace zipchain {

namespace {

// Such as "a load of the part 'eu'".
std::string Described(const Load& load) {
  if (load.name.empty() && !load.of_part) return "a load";
  return Cat("a load of the ", load.of_part ? "part " : "batch ", Quoted(load.name));
}

// Whether the digest of that load may not be what its input would give now.
bool IsRecounted(const Load& load, const TableState& state) {
  return load.id < state.recounted_loads;
}

// Decides what a new load does to the loads that its date has already. The input has not been read
// yet, so this can only name the `rerun_candidates`: if the input turns out to equal one of them,
// the call commits nothing.
//
// Say the date has the plain load L and the amendment M, and a plain load N comes:
//
//   flag       removed  candidates  if N equals neither
//   none       L        L, M        it is refused (`must_repeat`)
//   --replace  L        L           it takes L's place, and M stays after it
//   --amend    nothing  M           it follows M
//
// With no flag L counts as removed although nothing is ever committed. After an erase its digest
// may be stale, and then only trying N in its place shows whether N is the same load.
void PlanRerun(std::span<const Load> of_date, Rerun rerun, AddedLoad& load,
               std::vector<Load>& removed) {
  const auto is_unnamed = [](const Load& other) { return other.name.empty() && !other.of_part; };
  load.corrects = rerun != Rerun::kRefuse;
  if (rerun == Rerun::kAmend) {
    if (!of_date.empty() && is_unnamed(of_date.back())) load.rerun_candidates = {of_date.back()};
    return;
  }
  const Load* old = LoadInPlaceOf(of_date, load);
  if (rerun == Rerun::kRefuse && is_unnamed(load))
    std::ranges::copy_if(of_date, std::back_inserter(load.rerun_candidates), is_unnamed);
  if (old == nullptr || (rerun == Rerun::kRefuse && old->amendment)) return;
  removed.push_back(*old);
  load.must_repeat = rerun == Rerun::kRefuse;
  if (load.must_repeat || old->skipped_unchanged == load.skipped_unchanged)
    load.rerun_candidates.push_back(*old);
}

}  // namespace

bool AddedLoad::IsRepeat() const {
  return std::ranges::any_of(rerun_candidates, [&](const Load& other) {
    const bool mends = corrects && other.uncompared_digest != uncompared_digest;
    return !mends && other.snapshot == snapshot && other.statements == statements &&
           other.digest == digest && other.taken_at == taken_at;
  });
}

bool LoadPlan::is_rerun() const {
  return !added.empty() && std::ranges::all_of(added, &AddedLoad::must_repeat);
}

std::optional<PartSet> LoadPlan::FewParts(const TableDefinition& definition) const {
  if (added.empty() || !added[0].of_part || 3 * added.size() > definition.parts.size())
    return std::nullopt;
  PartSet parts;
  for (const Load& load : added) parts.set(definition.PartNamed(load.name));
  return parts;
}

Instant LoadPlan::since() const {
  Instant first = added.empty() ? kOpenEnd : added[0].instants.least;
  for (const Load& load : removed) first = std::min(first, load.instants.least);
  return first;
}

Instant LoadPlan::own_instant(const TimeModel& time_model) const {
  if (added.empty()) return kOpenEnd - 1;
  const Load& own = added[0];
  const Instant end_of_day = time_model.EndOfDay(own.date);
  Instant last = time_model.InstantOfDate(own.date);
  for (const Load& load : removed) {
    if (load.date == own.date) last = std::max(last, std::min(load.instants.most, end_of_day));
  }
  return std::max(last, std::min(own.instants.most, end_of_day));
}

const Load* LoadInPlaceOf(std::span<const Load> of_date, const Load& load) {
  DebugCheckSorted(of_date, &Load::rank);
  for (const Load& other : of_date) {
    if (other.role() == load.role() && other.name == load.name) return &other;
  }
  // Where a date has only amendments, the first of them stands for its plain load.
  const bool stands_in =
      load.role() == LoadRole::kPlain && !of_date.empty() && of_date[0].amendment;
  return stands_in ? of_date.data() : nullptr;
}

std::vector<Load> LoadsInPlace(const TableDefinition& definition, std::span<const Load> of_date,
                               const LoadOptions& options) {
  const bool by_parts = IsByParts(options);
  std::vector<Load> loads;
  for (const std::string& name :
       by_parts ? PartsNamed(definition, options.parts) : std::vector{options.batch}) {
    const Load* load = LoadInPlaceOf(of_date, {.of_part = by_parts, .name = name});
    if (load == nullptr) return {};
    loads.push_back(*load);
  }
  return loads;
}

std::vector<Load> LoadsOfCall(const TableDefinition& definition, std::span<const Load> of_date,
                              const LoadOptions& options) {
  const bool amends = options.rerun == Rerun::kAmend;
  std::vector<Load> loads = amends || options.parts_present
                                ? std::vector(of_date.begin(), of_date.end())
                                : LoadsInPlace(definition, of_date, options);
  std::erase_if(loads, [&](const Load& load) {
    if (amends) return load.of_part || !load.name.empty();
    return options.parts_present ? !load.of_part : load.amendment;
  });
  return loads;
}

LoadPlan PlanLoad(const TableState& state, const std::vector<Load>& loads, Instant date,
                  const LoadOptions& options, const std::vector<std::string>& parts,
                  std::optional<Instant> taken_at) {
  DebugCheckSorted(loads, &Load::rank);
  DebugCheckSorted(parts);
  const TimeModel& time_model = state.time_model();
  if (time_model.InstantOfDate(date) >= time_model.limit()) {
    Refuse("the date ", time_model.Format(date), " is not before the open end, ",
           time_model.Format(time_model.limit()), "; give an earlier --date");
  }
  Load load{.id = state.next_load,
            .date = date,
            .snapshot = options.kind == LoadKind::kSnapshot,
            .amendment = options.rerun == Rerun::kAmend,
            .skipped_unchanged = options.skip_unchanged,
            .of_part = IsByParts(options),
            .taken_at = taken_at};
  load.timed = load.snapshot && !options.time_column.empty();
  if (load.snapshot) load.instants.Include(load.instant(time_model));

  const auto own = std::ranges::equal_range(loads, date, {}, &Load::date);
  LoadPlan plan;
  if (options.rerun == Rerun::kDiscardLater) plan.removed.assign(own.begin(), loads.end());
  for (const std::string& name : load.of_part ? parts : std::vector{options.batch}) {
    load.name = name;
    AddedLoad& added = plan.added.emplace_back(AddedLoad{load});
    ++load.id;
    if (options.rerun != Rerun::kDiscardLater) PlanRerun(own, options.rerun, added, plan.removed);
  }
  const auto is_recounted = [&](const Load& old) { return IsRecounted(old, state); };
  plan.only_compares = plan.is_rerun() && (plan.since() <= state.frozen_until() ||
                                           std::ranges::none_of(plan.removed, is_recounted));
  return plan;
}

bool IsRepeat(const LoadPlan& plan, const TableState& state, const Counts& changes,
              const std::string& input) {
  // What is stored of a load does not always tell its digest. Then the versions decide.
  const auto has_its_time = [](const AddedLoad& load) {
    return load.taken_at == load.rerun_candidates.back().taken_at;
  };
  const bool changes_nothing =
      plan.is_rerun() && !plan.only_compares && std::ranges::all_of(plan.added, has_its_time) &&
      changes.opened + changes.closed + changes.reopened + changes.removed + changes.overwritten ==
          0;
  if (changes_nothing || std::ranges::all_of(plan.added, &AddedLoad::IsRepeat)) return true;
  for (const AddedLoad& load : plan.added) {
    if (!load.must_repeat || load.IsRepeat()) continue;
    const bool is_in_doubt = IsRecounted(load.rerun_candidates.back(), state) &&
                             (plan.only_compares || !plan.is_rerun());
    Refuse(
        state.time_model().Format(load.date), " already has ", Described(load), ", and ", input,
        is_in_doubt ? " differs from what erase or alter has left of it" : " differs from it",
        "; add --replace to take its place and keep later days, ",
        load.snapshot || load.role() != LoadRole::kPlain ? "" : "--amend to add changes after it, ",
        "or --discard-later to drop every load of that date and later");
  }
  return false;
}

void CheckKeepsTime(const LoadPlan& plan, const std::vector<Load>& met) {
  if (plan.added.empty() || !plan.added[0].snapshot || plan.added[0].taken_at || plan.is_rerun())
    return;
  const auto stays = [&](const Load& load) {
    return load.amendment && std::ranges::count(plan.removed, load.id, &Load::id) == 0;
  };
  const auto had_time = [](const Load& load) { return load.taken_at.has_value(); };
  if (std::ranges::any_of(plan.removed, had_time) && std::ranges::any_of(met, stays))
    Refuse(
        "the snapshot that this replaces has a time, and amendments follow it; say when this one "
        "was taken with --taken-at");
}

void CheckNotFrozen(const LoadPlan& plan, const TableState& state) {
  if (plan.since() > state.frozen_until()) return;
  Refuse("this would change what was stated on ", state.time_model().Format(plan.since()),
         ", but expire has frozen the history through ",
         state.time_model().Format(state.frozen_until()), "; state the correction on a later date");
}

void CheckRefolded(const RefoldTally& tally, const TableState& state, const std::string& input) {
  if (tally.thawed > 0) {
    Refuse("this would change the history of ", Counted(tally.thawed, "key"),
           " where expire has frozen it, through ", state.time_model().Format(state.frozen_until()),
           "; state the correction on a later date");
  }
  if (tally.in_doubt > 0) {
    Refuse(
        input, " and another load have events of ", Counted(tally.in_doubt, "key"),
        " that are close in time and may be from two servers, so their positions do not tell the "
        "later; "
        "add --last-wins to let their times decide, and then the order of the loads");
  }
  if (tally.contradicted > 0) {
    Refuse(input, " ends with other rows for ", Counted(tally.contradicted, "key"),
           " than that date's snapshot has, and nothing tells which is later; load the snapshot "
           "again with "
           "--replace --taken-at and the time at which it was taken, and then this feed");
  }
}

std::string DescribeLoad(const LoadPlan& plan, const LoadOptions& options) {
  constexpr size_t kShownParts = 4;
  std::string kind = options.kind == LoadKind::kSnapshot ? "snapshot" : "changes";
  if (plan.added.size() > kShownParts) kind += Cat(", ", plan.added.size(), " parts");
  for (const Load& load : plan.added) {
    if (load.amendment) return kind + ", amend";
    if (load.role() != LoadRole::kPlain && plan.added.size() <= kShownParts)
      kind += (load.of_part ? ", part " : ", batch ") + load.name;
  }
  if (plan.removed.empty() || options.rerun == Rerun::kRefuse) return kind;
  return kind + (options.rerun == Rerun::kReplace ? ", replace" : ", discard-later");
}

}  // namespace zipchain
