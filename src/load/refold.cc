#include "load/refold.h"

#include <algorithm>

#include "base/text.h"
#include "history/fold.h"
#include "history/reviser.h"
#include "load/candidates.h"
#include "table/ends.h"
#include "table/index.h"

namespace zipchain {
namespace {

LoadListEdit EditOf(const TableHandle& table, const TableState& base, const LoadPlan& plan) {
  const Timeline& timeline = base.timeline();
  TableState both = base;
  if (base.archive && plan.since() <= timeline.InstantOfDate(base.archive->last_date))
    Unarchive(*table.storage, both);
  const std::vector<Load> old_loads = both.recent.loads;
  if (plan.added) both.recent.loads.push_back(*plan.added);
  LoadListEdit edit{.order = OrderOf(table, both)};
  for (const Load& load : plan.removed) edit.removed.push_back(load.id);
  std::ranges::sort(edit.removed);
  const auto mark = [&](const Load& load) {
    return SnapshotMark{.load = load.id, .instant = timeline.InstantOfDate(load.date)};
  };
  for (const Load& load : old_loads) {
    if (load.snapshot && mark(load).instant >= plan.since() && !edit.Removes(load.id))
      edit.snapshots.push_back(mark(load));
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

struct SliceResult {
  RefoldTally tally;
  std::vector<Statement> statements;
  std::vector<Span> ends;
  std::vector<Statement> unwritten;
};

// Takes the keys of one slice in order.
class KeyFolder {
 public:
  KeyFolder(const TableState& base, const LoadPlan& plan, const LoadListEdit& edit,
            bool rewrites_chains)
      : base_(base),
        is_snapshot_(edit.new_snapshot.has_value()),
        only_compares_(plan.only_compares),
        own_instant_(plan.own_instant(base.timeline())),
        rewrites_chains_(rewrites_chains),
        settlement_(base.next_load, plan.last_wins),
        revision_(edit) {}

  void Add(KeyHash key, std::span<const Statement> before, std::span<Statement> candidates) {
    RefoldTally& tally = result_.tally;
    settlement_.Settle(candidates);
    const std::vector<Statement>& incoming = settlement_.statements();
    tally.statements += std::ssize(incoming);
    for (const Statement& statement : incoming) tally.digest += DigestOf(statement, is_snapshot_);
    if (only_compares_) return;

    revision_.Revise(key, before, incoming);
    tally.counts.unchanged += revision_.repeated();
    if (revision_.in_force_before_snapshot()) {
      ++tally.before_snapshot;
      if (incoming.empty() || incoming[0].deletes()) ++tally.snapshot_deletes;
    }
    const bool changed = !revision_.added().empty() || revision_.after().size() != before.size();
    if (!changed && settlement_.stored().empty()) return;
    // A change in the cold time may make any of the key's statements one that a new day needs.
    if (changed)
      Append(result_.statements, rewrites_chains_ ? revision_.after() : revision_.added());
    Fold(before, base_.timeline(), old_);
    Fold(revision_.after(), base_.timeline(), new_);
    Count();
    WriteEnds();
  }

  SliceResult Finish() {
    result_.tally.conflict = settlement_.conflict();
    return std::move(result_);
  }

 private:
  void Count() {
    RefoldTally& tally = result_.tally;
    int64_t kept = 0;
    for (const Version& version : new_) {
      const Version* old = InForceAt(old_, version.start);
      if (old == nullptr || old->start != version.start || old->fingerprint != version.fingerprint)
        continue;
      ++kept;
      if (old->end != version.end)
        ++(version.end == kForever ? tally.counts.reopened : tally.counts.closed);
    }
    tally.counts.opened += std::ssize(new_) - kept;
    tally.counts.removed += std::ssize(old_) - kept;
    tally.versions += std::ssize(new_) - std::ssize(old_);
    const auto gain_at = [&](Instant instant) {
      return int{InForceAt(new_, instant) != nullptr} - int{InForceAt(old_, instant) != nullptr};
    };
    tally.open_versions += gain_at(kForever - 1);
    tally.lost -= gain_at(own_instant_);
  }

  // A new row is written as if its version were open. Entries mend that, and the old versions.
  void WriteEnds() {
    const auto as_written = [&](const Statement& s) {
      return Span{s.row, base_.timeline().Floor(s.instant), kForever};
    };
    written_.assign(old_.begin(), old_.end());
    for (const Statement& stored : settlement_.stored()) written_.push_back(as_written(stored));
    for (const Statement& statement : revision_.added()) {
      if (statement.row < base_.next_row ||
          std::ranges::binary_search(settlement_.stored(), statement.row, {}, &Statement::row))
        continue;
      written_.push_back(as_written(statement));
      result_.unwritten.push_back(
          {.instant = statement.instant, .fingerprint = DigestOf(statement), .row = statement.row});
      ++result_.tally.unwritten;
    }
    if (written_.size() > 1) std::ranges::sort(written_);
    AppendEnds(written_, new_, result_.ends);
  }

  const TableState& base_;
  bool is_snapshot_;
  bool only_compares_;
  Instant own_instant_;
  bool rewrites_chains_;
  Settlement settlement_;
  StatementReviser revision_;
  std::vector<Version> old_;
  std::vector<Version> new_;
  std::vector<Span> written_;
  SliceResult result_;
};

class Refolder {
 public:
  Refolder(const TableHandle& table, const TableState& base, const LoadPlan& plan,
           const StatementSorter* candidates)
      : base_(base),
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

  SliceResult Slice(HashRange range) const {
    std::vector<Statement> candidates =
        candidates_ != nullptr ? candidates_->Slice(range) : std::vector<Statement>();
    const std::vector<Statement> stored = Stored(range, candidates);
    KeyFolder folder(base_, plan_, edit_, index_.reads_cold());
    std::span before = stored;
    std::span incoming = candidates;
    while (!before.empty() || !incoming.empty()) {
      const bool is_old =
          incoming.empty() || (!before.empty() && before[0].key() < incoming[0].key());
      const KeyHash key = is_old ? before[0].key() : incoming[0].key();
      folder.Add(key, TakeKey(before, key), TakeKey(incoming, key));
    }
    return folder.Finish();
  }

 private:
  std::vector<Statement> Stored(HashRange range, const std::vector<Statement>& candidates) const {
    if (plan_.only_compares) return {};
    if (edit_.new_snapshot) return index_.Scan(range);
    std::vector<Statement> affected;
    removed_.Scan(range, affected);
    std::erase_if(affected,
                  [&](const Statement& statement) { return !edit_.Removes(statement.load); });
    Append(affected, candidates);
    SortByKey(affected);
    std::vector<uint64_t> hashes(affected.size());
    std::ranges::transform(affected, hashes.begin(), &Statement::hash_high);
    hashes.erase(std::ranges::unique(hashes).begin(), hashes.end());
    return index_.Probe(hashes);
  }

  const TableState& base_;
  const LoadPlan& plan_;
  const StatementSorter* candidates_;
  LoadListEdit edit_;
  StatementIndex index_;
  RunReader removed_;
};

}  // namespace

void RefoldTally::Add(const RefoldTally& other) {
  counts += other.counts;
  statements += other.statements;
  digest += other.digest;
  versions += other.versions;
  open_versions += other.open_versions;
  before_snapshot += other.before_snapshot;
  snapshot_deletes += other.snapshot_deletes;
  lost += other.lost;
  unwritten += other.unwritten;
  if (!other.conflict.empty() && (conflict.empty() || other.conflict < conflict))
    conflict = other.conflict;
}

Refolded Refold(const TableHandle& table, const TableState& base, const LoadPlan& plan,
                const Incoming& incoming, HashRange range, StagedFiles* staging) {
  const Context& context = table.context;
  const Refolder refolder(table, base, plan, incoming.candidates);
  const double share = static_cast<double>(range.most - range.least) * 0x1p-64;
  const int64_t slices =
      SliceCount(context, static_cast<int64_t>(share * static_cast<double>(refolder.work())));
  Pipeline results(context, CountedTasks(slices, [&](int64_t slice) {
                     context.Report("working out versions", slice, slices);
                     return refolder.Slice(PartOf(range, slice, slices));
                   }));
  Refolded refolded;
  if (staging == nullptr) {
    while (const auto result = results.Next()) refolded.tally.Add(result->tally);
    return refolded;
  }
  RunWriter statements(context, *staging);
  EndsWriter ends(context, *staging);
  while (auto result = results.Next()) {
    refolded.tally.Add(result->tally);
    statements.Add(result->statements);
    ends.Add(result->ends);
    for (Statement& row : result->unwritten)
      row.hash_high = PlaceOf(row.row, base.next_row, incoming.end);
    if (!result->unwritten.empty()) incoming.unwritten->Add(0, result->unwritten);
  }
  refolded.statements = statements.Finish();
  refolded.ends = ends.Finish();
  return refolded;
}

}  // namespace zipchain
