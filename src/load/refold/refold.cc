#include "load/refold/refold.h"

#include <algorithm>

#include "base/check.h"
#include "base/text.h"
#include "history/backdating.h"
#include "history/completion.h"
#include "history/fold.h"
#include "history/log_order.h"
#include "history/reviser.h"
#include "load/refold/candidates.h"
#include "load/refold/list_edit.h"
#include "sort/pooled.h"
#include "table/index/index.h"
#include "table/log/ledger.h"
#include "table/rows/ends.h"

namespace zipchain {
namespace {

constexpr int64_t kCrowdedSlice = int64_t{1} << 18;

// The files that may hold statements of the removed loads.
IndexRun FilesOfRemoved(const TableState& state, const LoadPlan& plan) {
  IndexRun files = IndexFilesOf(state);
  std::erase_if(files, [&](const RunFile& file) {
    return std::ranges::none_of(plan.removed, [&](const Load& load) {
      return file.loads.Holds(load.id) && file.instants.Meets(load.instants);
    });
  });
  return files;
}

struct RefoldedSlice {
  FoldedChanges folded;
  std::vector<DeferredRecord> deferred;
};

// Takes the keys of one slice in order, and keeps those that change.
class SliceReviser {
 public:
  SliceReviser(const TableState& base, const LoadPlan& plan, const LoadListEdit& edit,
               std::span<const RowFragment> fragments)
      : base_(base),
        edit_(edit),
        is_timed_(plan.is_timed),
        fragments_(fragments),
        placer_(edit.order, edit.removed, edit.since, plan.lines_decide),
        reviser_(edit, changes.after) {}

  void Add(KeyHash key, std::span<const Statement> before, std::span<const Statement> incoming,
           std::span<const RowInterval> written) {
    if (written.empty() && reviser_.OnlyRepeats(before, incoming)) {
      ++tally.counts.unchanged;
      ++tally.parts[incoming[0].tags.part].held;
      return;
    }
    RevisedStatements& after = changes.after;
    const size_t first = after.all.size();
    const std::span<const Statement> placed = placer_.Place(before, incoming);
    reviser_.Revise(key, before, placed, placer_.moved());
    const std::span<Statement> own = std::span(after.all).subspan(first);
    const std::span<StatementAge> age = std::span(after.age).subspan(first);
    const Instant backdated_from = edit_.timed.empty() ? kOpenEnd : Backdate(edit_, own, age);
    tally.in_doubt += int{placer_.is_in_doubt()};
    tally.thawed += int{Thaws(before, backdated_from)};
    tally.counts.unchanged += reviser_.repeated();
    if (is_timed_ && !incoming.empty() && placer_.moved().empty()) CountLate(before, placed);
    if (const auto part = reviser_.met_part()) {
      ++tally.parts[*part].held;
      if (std::ranges::all_of(incoming, &Statement::deletes)) ++tally.parts[*part].deleted;
    }
    if (!reviser_.changed() && backdated_from == kOpenEnd && written.empty())
      return after.Truncate(first);

    const bool defers = FindUnfinished(before, own, age,
                                       base_.definition.options.no_compare.empty(), unfinished_) ||
                        std::ranges::count(age, StatementAge::kUndecided) > 0;
    if (!defers) {
      for (const Statement& statement : own) NeedRow(statement, written, changes.unwritten);
      changes.keys.push_back({before, written, after.all.size(), changes.unwritten.size()});
      return;
    }
    const std::span fragments = TakeKey(fragments_, key);
    Defer(key, {{before.begin(), before.end()},
                {{own.begin(), own.end()}, {age.begin(), age.end()}},
                unfinished_,
                {fragments.begin(), fragments.end()},
                {written.begin(), written.end()}});
    after.Truncate(first);
  }

  KeyChanges changes;
  RefoldTally tally;
  std::vector<DeferredRecord> deferred;
  std::vector<UnwrittenRow> unwritten_of_deferred;

 private:
  // The plan has checked the instants of the loads, but a statement may hold from an earlier one.
  bool Thaws(std::span<const Statement> before, Instant backdated_from) const {
    const Instant frozen = edit_.frozen_until;
    if (frozen == kMinInstant) return false;
    const auto goes = [&](const Statement& old) {
      return old.acts_at() <= frozen && edit_.Removes(old.load);
    };
    const auto moves = [&](const Statement& moved) { return moved.own_instant() <= frozen; };
    return backdated_from <= frozen || std::ranges::any_of(before, goes) ||
           std::ranges::any_of(placer_.moved(), moves);
  }

  // A partial row of the input is no row of the table's, and is put by when it is read.
  void NeedRow(const Statement& statement, std::span<const RowInterval> written,
               std::vector<UnwrittenRow>& out) const {
    const RowId row = statement.row;
    if (row < base_.next_row || statement.partial || (!out.empty() && out.back().row == row) ||
        std::ranges::binary_search(written, row, {}, &RowInterval::row))
      return;
    out.push_back(
        {row, base_.time_model().Floor(statement.acts_at()), UnwrittenRow::DigestOf(statement)});
  }

  void Defer(KeyHash hash, DeferredKey key) {
    const size_t first = unwritten_of_deferred.size();
    for (const Statement& statement : key.after.all)
      NeedRow(statement, key.written, unwritten_of_deferred);
    for (const RowFragment& fragment : key.fragments) {
      if (fragment.kind == RowFragment::Kind::kWhole)
        NeedRow(fragment.said, key.written, unwritten_of_deferred);
    }
    for (const UnwrittenRow& row : std::span(unwritten_of_deferred).subspan(first))
      key.written.push_back({row.row, row.start, kOpenEnd});
    AppendRecords(hash, key, deferred);
    ++tally.deferred;
  }

  void CountLate(std::span<const Statement> before, std::span<const Statement> incoming) {
    for (; !before.empty() && before.back().instant > incoming[0].instant;
         before = before.first(before.size() - 1)) {
      const Statement& old = before.back();
      if (edit_.Removes(old.load) ||
          !edit_.order(old, {.load = incoming[0].load, .instant = old.instant}))
        continue;
      tally.counts.late +=
          std::ranges::lower_bound(incoming, old.instant, {}, &Statement::instant) -
          incoming.begin();
      return;
    }
  }

  const TableState& base_;
  const LoadListEdit& edit_;
  bool is_timed_;
  std::span<const RowFragment> fragments_;
  LogPlacer placer_;
  StatementReviser reviser_;
  std::vector<bool> unfinished_;
};

class Refolder {
 public:
  Refolder(const TableHandle& table, const TableState& base, const LoadPlan& plan,
           const ScannedInput& input)
      : context_(table.context),
        base_(base),
        plan_(plan),
        candidates_(input.candidates),
        checklist_(input.checklist),
        edit_(EditOf(table, base, plan)),
        few_parts_(plan.FewParts(base.definition)),
        rules_{base.next_load,     base.time_model(), !edit_.added.empty(),
               plan.last_wins,     plan.follows_log,  {},
               input.part_numbers, plan.lines_decide, plan.timed},
        fold_rules_(FoldRulesOf(table, base, plan)),
        reads_all_(ReadsAllKeys(plan)),
        removed_(table.context, *table.storage, {FilesOfRemoved(base, plan)}),
        index_(table, base, ReachOf(*table.storage, base, plan),
               edit_.added.empty() && !reads_all_ ? std::optional(own_count()) : std::nullopt) {
    Invariant(checklist_ == nullptr || checklist_->ticks_before() <= edit_.since,
              "rows are ticked off only where a repeat changes nothing");
    for (const SnapshotPosition& snapshot : edit_.added.all()) {
      if (!snapshot.is_conditional()) continue;
      rules_.part_loads.resize(base.definition.parts.size() + 1);
      rules_.part_loads[snapshot.tags.part] = snapshot.load;
    }
  }

  // About how many statements the whole range of hashes holds for it.
  int64_t work() const {
    return own_count() + (edit_.added.empty() && !reads_all_
                              ? std::min(index_.count(), 4 * own_count())
                              : index_.count());
  }

  // Unless it `writes`, it asks only for those unwritten rows that deferred keys need.
  RefoldedSlice Slice(SortKeyRange range, bool writes) const {
    DeduplicatedRows deduplicated =
        candidates_ == nullptr ? DeduplicatedRows() : candidates_->Deduplicate(range, rules_);
    const RefoldTally said{.parts = deduplicated.said, .conflict = deduplicated.conflict};
    if (plan_.only_compares && checklist_ == nullptr) return {{said}};
    const std::vector<Statement> stored = Stored(range, deduplicated.statements);
    if (plan_.only_compares) return {{said}};  // the checklist has seen the keys that it needs

    SliceReviser reviser(base_, plan_, edit_, deduplicated.fragments);
    Revise(stored, deduplicated, reviser);
    // This makes room for the versions of a crowded key.
    const bool is_crowded = std::ssize(deduplicated.statements) > kCrowdedSlice;
    deduplicated.statements = std::vector<Statement>();
    if (is_crowded) ReleasePooled();
    FoldedChanges folded = FoldChanges(std::move(reviser.changes), fold_rules_);
    if (!writes) folded.unwritten.clear();
    Append(folded.unwritten, reviser.unwritten_of_deferred);
    folded.tally.unwritten = std::ssize(folded.unwritten);
    folded.tally.Add(said);
    folded.tally.Add(reviser.tally);
    return {std::move(folded), std::move(reviser.deferred)};
  }

 private:
  // A snapshot that comes or goes decides how far the rows of a later, timed one reach back, even
  // for the keys of which it stores nothing.
  bool ReadsAllKeys(const LoadPlan& plan) const {
    const bool adds = !edit_.added.empty();
    if (adds && !few_parts_) return true;
    return (adds || std::ranges::any_of(plan.removed, &Load::snapshot)) &&
           std::ranges::any_of(edit_.surviving.all(), [&](const SnapshotPosition& snapshot) {
             return snapshot.instant >= edit_.since &&
                    std::ranges::binary_search(edit_.timed, snapshot.load);
           });
  }

  int64_t own_count() const {
    return (candidates_ != nullptr ? candidates_->count() : 0) + removed_.count();
  }

  std::vector<Statement> Stored(SortKeyRange range, std::span<const Statement> incoming) const {
    if (checklist_ != nullptr) {
      std::vector<Statement> stored = index_.Probe(checklist_->Unsettled(range));
      checklist_->DropTicked(stored, incoming);
      return stored;
    }
    if (reads_all_) return index_.Scan(range);
    std::vector<Statement> of_removed;
    removed_.Scan(range, of_removed);
    std::vector<uint64_t> hashes;
    const auto add = [&](const Statement& statement) {
      if (hashes.empty() || hashes.back() != statement.hash_high)
        hashes.push_back(statement.hash_high);
    };
    std::ranges::for_each(incoming, add);
    if (few_parts_) std::ranges::for_each(index_.ScanParts(range, *few_parts_), add);
    for (const Statement& statement : of_removed) {
      if (edit_.Removes(statement.load)) add(statement);
    }
    RadixSort(hashes);
    hashes.erase(std::ranges::unique(hashes).begin(), hashes.end());
    return index_.Probe(hashes);
  }

  void Revise(std::span<const Statement> before, const DeduplicatedRows& deduplicated,
              SliceReviser& reviser) const {
    DebugCheckSorted(before, &Statement::key);
    DebugCheckSorted(deduplicated.statements, &Statement::key);
    std::span incoming = deduplicated.statements;
    std::span writers = deduplicated.writers;
    std::span written = deduplicated.written;
    // Taking loads away must always be possible, and leaves no key with more than it had.
    if (!incoming.empty()) RequireRoomForKey(context_, std::ssize(before) + std::ssize(incoming));
    if (edit_.added.empty()) reviser.changes.after.all.reserve(before.size() + incoming.size());

    while (!before.empty() || !incoming.empty() || !writers.empty()) {
      // The events of a key may undo each other, and leave only rows that were written.
      KeyHash key = writers.empty() ? KeyHash{UINT64_MAX, UINT32_MAX} : writers[0].key;
      if (!before.empty()) key = std::min(key, before[0].key());
      if (!incoming.empty()) key = std::min(key, incoming[0].key());
      const size_t count = !writers.empty() && writers[0].key == key
                               ? std::exchange(writers, writers.subspan(1))[0].count
                               : 0;
      reviser.Add(key, TakeKey(before, key), TakeKey(incoming, key),
                  std::exchange(written, written.subspan(count)).first(count));
    }
    Invariant(written.empty(), "every row that was written belongs to a key of the load");
  }

  Context context_;
  const TableState& base_;
  const LoadPlan& plan_;
  const Candidates* candidates_;
  Checklist* checklist_;
  LoadListEdit edit_;
  std::optional<PartSet> few_parts_;
  DeduplicationRules rules_;
  FoldRules fold_rules_;
  bool reads_all_;
  RunReader removed_;
  StatementIndex index_;
};

}  // namespace

Refolded Refold(const TableHandle& table, const TableState& base, const LoadPlan& plan,
                const ScannedInput& input, SortKeyRange range, PendingWork& pending,
                StagedFiles* staging) {
  const Context& context = table.context;
  const Refolder refolder(table, base, plan, input);
  const int64_t slices = SliceCount(context, ExpectedIn(range, refolder.work()));
  Pipeline results(context, CountedTasks(slices, [&](int64_t slice) {
                     context.Report("working out versions", slice, slices);
                     return refolder.Slice(SubRange(range, slice, slices), staging != nullptr);
                   }));
  RefoldWriter writer(context, staging);
  while (const auto result = results.Next()) {
    writer.Add(result->folded);
    pending.unwritten.Add(0, result->folded.unwritten);
    pending.deferred.Add(0, result->deferred);
  }
  return writer.Finish();
}

}  // namespace zipchain
