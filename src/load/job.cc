#include "load/job.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "bind/columns.h"
#include "bind/hints.h"
#include "input/input_unit.h"
#include "load/guards.h"
#include "load/option_checks.h"
#include "load/refold/candidates.h"
#include "load/refold/list_edit.h"
#include "table/log/ledger.h"
#include "table/rows/ends.h"
#include "values/time_options.h"

namespace zipchain {
namespace {

// The loads that a plan for this date must see.
std::vector<Load> LoadsMet(FileTree& storage, const TableState& state, Instant date, Rerun rerun) {
  // An amendment sees only the date's last load, so thousands of them need not read the archives.
  const auto own = std::ranges::equal_range(state.recent.loads, date, {}, &Load::date);
  if (rerun == Rerun::kAmend && !own.empty() && own.back().amendment) return {own.back()};
  return LoadsDated(storage, state, {date, rerun == Rerun::kDiscardLater ? kOpenEnd : date});
}

// Whether the table had a load before this one, in the order of their dates.
bool FollowsALoad(const TableState& state, const std::vector<Load>& met, const Load& load) {
  const auto is_before = [&](Instant date) { return date < load.date; };
  const auto precedes = [&](const Load& other) {
    return other.date == load.date && (load.amendment || std::pair(other.role(), other.name) <
                                                             std::pair(load.role(), load.name));
  };
  return std::ranges::any_of(met, precedes) ||
         std::ranges::any_of(state.recent.loads, is_before, &Load::date) ||
         std::ranges::any_of(state.archives, [&](const Archive& archive) {
           return is_before(archive.dates.least);
         });
}

TableState WithZoneSettled(TableState state, const Input& input) {
  SettleZone(input, state.definition);
  return state;
}

}  // namespace

TableHints HintsOfLoad(const TableHandle& table, const TableState& state,
                       const LoadRequest& request) {
  TableHints hints = HintsOf(state.definition, request.input);
  if (!request.date.empty()) hints.date = ParseLoadDate(state.time_model(), request.date, "--date");
  hints.stored_text = StoredTexts(table, state);
  std::vector<std::string> unused = state.definition.options.drop;
  std::erase_if(unused, [named = ColumnsNamedBy(request.options)](const std::string& name) {
    return FindName(named, name).has_value();
  });
  hints.is_unused = [unused](const std::string& name) {
    return FindName(unused, Trim(name)).has_value();
  };
  hints.is_changes = request.options.kind == LoadKind::kChanges;
  hints.other_folders =
      request.options.evolve ? TableHints::OtherFolders::kAdd : TableHints::OtherFolders::kRefuse;
  return hints;
}

LoadJob::LoadJob(TableHandle table, TableState base, LoadRequest request, SourceTraits traits,
                 const std::vector<InputUnit>& files)
    : table_(std::move(table)),
      had_zone_(!base.definition.options.time_zone.empty()),
      state_(WithZoneSettled(std::move(base), request.input)),
      request_(std::move(request)),
      traits_(traits),
      date_(ParseLoadDate(state_.time_model(), request_.date, "--date")),
      zone_(ZoneOf(request_.input, state_.definition)) {
  const LoadOptions& options = request_.options;
  if (!options.taken_at.empty())
    taken_at_ = ParseTakenAt(state_.time_model(), zone_, date_, options.taken_at);
  if (const TimeModel& time_model = state_.time_model(); request_.read_at) {
    const Instant own = time_model.OfUtc(*request_.read_at, zone_);
    if (time_model.grain != Grain::kDay) read_at_ = std::min(own, time_model.EndOfDay(date_));
  }
  if (options.kind == LoadKind::kSnapshot && !options.time_column.empty())
    timed_ = {instant(),
              std::max(SnapshotBefore(*table_.storage, state_, date_), state_.frozen_until())};
  parts_.by_parts = IsByParts(options);
  CheckLoadNames(state_.definition, parts_.by_parts, options.batch);
  CheckGap(table_, state_, date_, options);
  const TableState before = state_;
  AdmitColumns(files,
               {date_, options.evolve, UnstoredColumns(options, before.definition),
                !request_.input.columns.empty()},
               state_);
  RequireSameValues(table_, before, state_.definition);
  CheckSourceTypes(state_.definition, request_.input);
  ReportColumns(before.definition, state_.definition, columns_);
  if (options.evolve && options.partial.empty())
    columns_.omitted_columns = OmittedColumns(before.definition, files, date_);

  met_ = LoadsMet(*table_.storage, state_, date_, options.rerun);
  if (options.rerun == Rerun::kReplace && met_.empty()) CheckFindsItsLoad(table_, state_, date_);
  parts_.named = PartsNamed(state_.definition, options.parts);
  for (const std::string& name : parts_.named) state_.definition.AddPart(name);
  for (const Load& load : met_) {
    if (request_.skips_loaded_parts && load.of_part) parts_.passed_over.push_back(load.name);
  }
  plan_ = PlanOf(parts_.named);
  follows_a_load_ = !parts_.by_parts && FollowsALoad(state_, met_, plan_.added.at(0));
}

LoadPlan LoadJob::PlanOf(std::vector<std::string> parts) const {
  const LoadOptions& options = request_.options;
  const bool is_feed = traits_.is_feed;
  std::erase_if(parts, [&](const std::string& name) {
    return std::ranges::count(parts_.passed_over, name) > 0;
  });
  LoadPlan plan = PlanLoad(state_, met_, date_, options, parts, taken_at_);
  CheckKeepsTime(plan, met_);
  plan.is_feed = is_feed;
  plan.lines_decide = options.last_wins;
  plan.timed = timed_;
  plan.last_wins = is_feed || options.last_wins;
  plan.follows_log = is_feed && options.time_column.empty();
  plan.is_timed = is_feed || (!options.time_column.empty() && !timed_);
  return plan;
}

TableState LoadJob::StateAfter(const StagedLoad& scanned) const {
  TableState state = state_;
  AdoptZone(scanned.time_zone, state.definition);
  AdoptZone(zone_.used(), state.definition);
  for (const auto& [first_row, parts] : scanned.parts) {
    for (const auto& [number, name] : parts) state.definition.AddPart(name);
  }
  return state;
}

LoadPlan LoadJob::PlanFor(const StagedLoad& staged) const {
  std::set<std::string> present;
  for (const auto& [first_row, parts] : staged.parts) {
    for (const auto& [number, name] : parts) present.insert(name);
  }
  LoadPlan plan = request_.options.parts_present ? PlanOf({present.begin(), present.end()}) : plan_;
  const TableDefinition definition = StateAfter(staged).definition;
  for (Load& load : plan.added) {
    const PartTally said = load.of_part ? staged.tally.parts.Of(definition.PartNamed(load.name))
                                        : staged.tally.parts.Sum();
    load.instants.Include(staged.instants);
    load.input_fingerprint = request_.input_fingerprint;
    load.settings_fingerprint = request_.settings_fingerprint;
    load.position = request_.position;
    load.statements = said.statements;
    load.digest = said.digest;
    load.uncompared_digest = said.uncompared_digest;
  }
  return plan;
}

StagedLoad LoadJob::Refold(const StagedLoad& scanned, const Candidates& candidates,
                           Checklist* checklist, SortKeyRange range, StagedFiles& staging,
                           PendingWork& pending) const {
  const TableState state = StateAfter(scanned);
  ScannedInput input{&candidates};
  if (checklist != nullptr && checklist->ticks_before() != kMinInstant) input.checklist = checklist;
  // A scan that met no part has only deletions, and those keep kNoPart under any scan's numbers.
  if (!scanned.parts.empty()) input.part_numbers[0] = {kNoPart};
  for (const auto& [first_row, parts] : scanned.parts) {
    std::vector<PartId>& numbers = input.part_numbers[first_row];
    numbers.resize(parts.rbegin()->first + 1);
    for (const auto& [number, name] : parts) numbers[number] = state.definition.PartNamed(name);
  }
  Refolded refolded = zipchain::Refold(table_, state, PlanFor(scanned), input, range, pending,
                                       writes() ? &staging : nullptr);
  return {.tally = refolded.tally,
          .statements = std::move(refolded.statements),
          .ends = std::move(refolded.ends)};
}

bool LoadJob::Accept(const StagedLoad& staged, const std::string& input) const {
  if (!staged.tally.conflict.empty())
    Refuse(input,
           " has two rows of one key that differ; remove one, or use --order-by or --last-wins");
  const LoadPlan plan = PlanFor(staged);
  const LoadOptions& options = request_.options;
  if (staged.unpaired > 0)
    Refuse(input, " has ", Counted(staged.unpaired, "update"),
           " with a row before and none after, so it was cut short; extract it again");
  CheckRowCount(staged.tally.counts.rows, options, input);
  if (plan.added.empty() && staged.parts.empty() && staged.tally.counts.blocked == 0 &&
      options.max_delete < 100)
    Refuse(input, " has no rows, and so no parts; if that is meant, add --max-delete 100");
  const bool is_unfinished = staged.tally.deferred > 0;
  if (is_unfinished && plan.is_rerun()) return true;
  if (IsRepeat(plan, state_, staged.tally.counts, input)) return false;
  CheckNotFrozen(plan, state_);
  CheckRefolded(staged.tally, state_, input);
  const TableState after = StateAfter(staged);
  CheckNotEmpty(plan, after.definition, options, staged.tally.parts, staged.tally.counts.blocked,
                input);
  if (!is_unfinished) CheckLosses(table_, after, plan, options, staged.tally.parts, input);
  return true;
}

void LoadJob::Complete(StagedLoad& staged, const RecordSorter<DeferredRecord>& deferred,
                       StagedFiles& staging, StagedFiles& scratch) const {
  if (staged.fetched != staged.tally.unwritten) InputChanged();
  CompleteDeferred(table_, StateAfter(staged), PlanFor(staged), deferred, scratch,
                   writes() ? &staging : nullptr, staged);
}

std::optional<CommitResult> LoadJob::Commit(const StagedLoad& staged, bool accepted,
                                            Transaction& transaction) const {
  const LoadPlan plan = PlanFor(staged);
  CommitResult summary{
      .dry_run = request_.options.dry_run,
      .operation = "apply",
      .date = state_.time_model().Format(date_),
      .detail = DescribeLoad(plan, request_.options),
      .loads_dropped = accepted ? std::ssize(plan.removed) -
                                      std::ranges::count_if(plan.added, &AddedLoad::IsRepeat)
                                : 0,
      .counts = staged.tally.counts};
  TableState after = StateAfter(staged);
  if (accepted) {
    summary.added_columns = columns_.added_columns;
    summary.omitted_columns = columns_.omitted_columns;
    summary.widened_columns = columns_.widened_columns;
    if (!had_zone_) summary.time_zone_set = after.definition.options.time_zone;
  }
  if (accepted) CheckChanges(table_, state_, plan, request_.options, staged);
  const Counts& read = staged.tally.counts;
  if (!accepted)
    summary.counts = {
        .rows = read.rows, .unchanged = read.rows - read.blocked, .blocked = read.blocked};
  if (accepted && request_.preview) {
    ApplyToState(table_, plan, staged, after, transaction.staging());
    request_.preview(state_, after);
    return transaction.Skip(summary);
  }
  if (!accepted || summary.dry_run) return transaction.Skip(summary);
  Invariant(staged.fetched == staged.tally.unwritten && staged.tally.deferred == 0,
            "every row is written before the commit");
  transaction.state() = std::move(after);
  ApplyToState(table_, plan, staged, transaction.state(), transaction.staging());
  return transaction.Commit(summary);
}

}  // namespace zipchain
