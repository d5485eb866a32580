#include "load/refold.h"

#include <algorithm>

#include "base/text.h"
#include "history/fold.h"
#include "history/reviser.h"
#include "load/candidates.h"
#include "table/ends.h"
#include "table/index.h"
#include "table/ledger.h"

namespace zipchain {
namespace {

LoadListEdit EditOf(const TableHandle& table, const TableState& base, const LoadPlan& plan) {
  const Timeline& timeline = base.timeline();
  LoadListEdit edit{.order = OrderOf(table, base, plan.added)};
  for (const Load& load : plan.removed) edit.removed.push_back(load.id);
  std::ranges::sort(edit.removed);
  const auto mark = [&](const Load& load) {
    return SnapshotMark{.load = load.id, .instant = timeline.InstantOfDate(load.date)};
  };
  for (const Load& load : SnapshotsSince(*table.storage, base, plan.since())) {
    if (!edit.Removes(load.id)) edit.snapshots.push_back(mark(load));
  }
  if (plan.added && plan.added->snapshot) edit.new_snapshot = mark(*plan.added);
  edit.skip_unchanged = plan.added && plan.added->skipped_unchanged;
  return edit;
}

// The files that may hold statements of the removed loads.
IndexRun FilesOfRemoved(const TableState& state, const LoadPlan& plan) {
  IndexRun files = state.cold;
  for (const IndexRun& run : state.runs) Append(files, run);
  std::erase_if(files, [&](const RunFile& file) {
    return std::ranges::none_of(plan.removed, [&](const Load& load) {
      return file.loads.Holds(load.id) && file.instants.Meets(load.instants);
    });
  });
  return files;
}

// Takes the keys of one slice in order, and keeps those that change.
class SliceReviser {
 public:
  SliceReviser(const TableState& base, const LoadListEdit& edit, RefoldTally& tally,
               KeyChanges& out)
      : base_(base), tally_(tally), out_(out), reviser_(edit, out.after) {}

  void Add(KeyHash key, std::span<const Statement> before, std::span<const Statement> incoming,
           std::span<const Span> written) {
    RevisedStatements& after = out_.after;
    const size_t first = after.all.size();
    reviser_.Revise(key, before, incoming);
    tally_.counts.unchanged += reviser_.repeated();
    if (reviser_.in_force_before_snapshot()) {
      ++tally_.before_snapshot;
      if (incoming.empty() || incoming[0].deletes()) ++tally_.snapshot_deletes;
    }
    if (!reviser_.changed() && written.empty()) {
      after.all.resize(first);
      after.is_new.resize(first);
      return;
    }
    for (const Statement& statement : std::span(after.all).subspan(first)) {
      if (statement.row < base_.next_row ||
          std::ranges::binary_search(written, statement.row, {}, &Span::row))
        continue;
      out_.unwritten.push_back({statement.row, base_.timeline().Floor(statement.instant),
                                UnwrittenRow::DigestOf(statement)});
    }
    out_.keys.push_back({before, written, after.all.size(), out_.unwritten.size()});
  }

 private:
  const TableState& base_;
  RefoldTally& tally_;
  KeyChanges& out_;
  StatementReviser reviser_;
};

class Refolder {
 public:
  Refolder(const TableHandle& table, const TableState& base, const LoadPlan& plan,
           const Candidates* candidates)
      : context_(table.context),
        base_(base),
        plan_(plan),
        candidates_(candidates),
        edit_(EditOf(table, base, plan)),
        index_(table, base, plan.since()),
        removed_(table.context, *table.storage, {FilesOfRemoved(base, plan)}, Access::kScattered) {}

  // About how many statements the whole range of hashes holds for it.
  int64_t work() const {
    const int64_t own = (candidates_ != nullptr ? candidates_->count() : 0) + removed_.count();
    return own + (edit_.new_snapshot ? index_.count() : std::min(index_.count(), 4 * own));
  }

  FoldedChanges Slice(PlaceRange range) const {
    Settled settled =
        candidates_ == nullptr
            ? Settled()
            : candidates_->Settle(range, {base_.next_load, base_.timeline(),
                                          edit_.new_snapshot.has_value(), plan_.last_wins});
    RefoldTally tally{.statements = std::ssize(settled.statements),
                      .digest = settled.digest,
                      .uncompared_digest = settled.uncompared_digest,
                      .conflict = settled.conflict};
    if (plan_.only_compares) return {tally};

    const std::vector<Statement> stored = Stored(range, settled.statements);
    KeyChanges changes = Revise(stored, settled, tally);
    settled.statements = std::vector<Statement>();  // makes room for the versions of a crowded key
    // A change in the cold time may make any of the key's statements one that a new day needs.
    FoldedChanges folded =
        FoldChanges(std::move(changes),
                    {base_.timeline(), plan_.own_instant(base_.timeline()), index_.reads_cold()});
    folded.tally.Add(tally);
    return folded;
  }

 private:
  std::vector<Statement> Stored(PlaceRange range, std::span<const Statement> incoming) const {
    if (edit_.new_snapshot) return index_.Scan(range);
    std::vector<Statement> of_removed;
    removed_.Scan(range, of_removed);
    std::vector<uint64_t> hashes;
    const auto add = [&](const Statement& statement) {
      if (hashes.empty() || hashes.back() != statement.hash_high)
        hashes.push_back(statement.hash_high);
    };
    std::ranges::for_each(incoming, add);
    for (const Statement& statement : of_removed) {
      if (edit_.Removes(statement.load)) add(statement);
    }
    SortByPlace(hashes);
    hashes.erase(std::ranges::unique(hashes).begin(), hashes.end());
    return index_.Probe(hashes);
  }

  KeyChanges Revise(std::span<const Statement> before, const Settled& settled,
                    RefoldTally& tally) const {
    std::span incoming = settled.statements;
    std::span writers = settled.writers;
    std::span written = settled.written;
    // Taking loads away must always be possible, and leaves no key with more than it had.
    if (!incoming.empty()) RequireRoomForKey(context_, std::ssize(before) + std::ssize(incoming));
    KeyChanges changes;
    if (!edit_.new_snapshot) changes.after.all.reserve(before.size() + incoming.size());
    SliceReviser reviser(base_, edit_, tally, changes);
    while (!before.empty() || !incoming.empty()) {
      const bool is_old =
          incoming.empty() || (!before.empty() && before[0].key() < incoming[0].key());
      const KeyHash key = is_old ? before[0].key() : incoming[0].key();
      const size_t count = !writers.empty() && writers[0].key == key
                               ? std::exchange(writers, writers.subspan(1))[0].count
                               : 0;
      reviser.Add(key, TakeKey(before, key), TakeKey(incoming, key),
                  std::exchange(written, written.subspan(count)).first(count));
    }
    Invariant(written.empty(), "every row that was written belongs to a key of the load");
    return changes;
  }

  Context context_;
  const TableState& base_;
  const LoadPlan& plan_;
  const Candidates* candidates_;
  LoadListEdit edit_;
  StatementIndex index_;
  RunReader removed_;
};

}  // namespace

Refolded Refold(const TableHandle& table, const TableState& base, const LoadPlan& plan,
                const Incoming& incoming, PlaceRange range, StagedFiles* staging) {
  const Context& context = table.context;
  const Refolder refolder(table, base, plan, incoming.candidates);
  const int64_t slices = SliceCount(context, ExpectedIn(range, refolder.work()));
  Pipeline results(context, CountedTasks(slices, [&](int64_t slice) {
                     context.Report("working out versions", slice, slices);
                     return refolder.Slice(PartOf(range, slice, slices));
                   }));
  RefoldWriter writer(context, staging);
  while (const auto result = results.Next()) {
    writer.Add(*result);
    if (staging != nullptr && !result->unwritten.empty())
      incoming.unwritten->Add(0, result->unwritten);
  }
  return writer.Finish();
}

}  // namespace zipchain
