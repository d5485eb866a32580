#include "load/job.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <atomic>

#include "base/error.h"
#include "history/fold.h"
#include "input/feeds/feed.h"
#include "load/candidates.h"
#include "load/columns.h"
#include "load/known_rows.h"
#include "table/ends.h"
#include "table/ledger.h"
#include "table/said_columns.h"
#include "table/spans.h"

namespace zipchain {
namespace {

[[noreturn]] void InputChanged() {
  Fail(
      "the input changed while it was being read; nothing was committed, so run the command again");
}

// The loads that a plan for this date must see.
std::vector<Load> LoadsMet(FileTree& storage, const TableState& state, Instant date, Rerun rerun) {
  // An amendment sees only the date's last load, so thousands of them need not read the archives.
  const auto own = std::ranges::equal_range(state.recent.loads, date, {}, &Load::date);
  if (rerun == Rerun::kAmend && !own.empty() && own.back().amendment) return {own.back()};
  return LoadsDated(storage, state, {date, rerun == Rerun::kDiscardLater ? kForever : date});
}

std::vector<int32_t> WithRows(const std::vector<Statement>& statements, bool partial) {
  std::vector<int32_t> picks;
  for (int32_t i = 0; i < std::ssize(statements); ++i) {
    if (!statements[i].deletes() && statements[i].partial == partial) picks.push_back(i);
  }
  return picks;
}

// Whether the table had a load before this one, in the order of their dates.
bool FollowsALoad(const TableState& state, const Load& load) {
  const auto is_before = [&](Instant date) { return date < load.date; };
  return load.amendment || std::ranges::any_of(state.recent.loads, is_before, &Load::date) ||
         std::ranges::any_of(state.archives, [&](const Archive& archive) {
           return is_before(archive.dates.least);
         });
}

int64_t CountInForce(const TableHandle& table, const TableState& state, Instant instant) {
  std::atomic<int64_t> count = 0;
  std::vector<std::vector<Version>> buffers(table.context.threads());
  StatementIndex(table, state, instant)
      .ForEachKey("counting keys", [&](int worker, std::span<const Statement> of_key) {
        Fold(of_key, state.timeline(), buffers[worker]);
        if (InForceAt(buffers[worker], instant) != nullptr)
          count.fetch_add(1, std::memory_order_relaxed);
      });
  return count;
}

}  // namespace

LoadJob::LoadJob(TableHandle table, TableState base, LoadRequest request,
                 const std::vector<InputFile>& files)
    : table_(std::move(table)),
      state_(std::move(base)),
      request_(std::move(request)),
      date_(state_.timeline().ParseLoadDate(request_.date, "--date")) {
  const LoadOptions& options = request_.options;
  const bool is_feed = IsFeed(request_.input.format);
  plan_ = PlanLoad(state_, LoadsMet(*table_.storage, state_, date_, options.rerun), date_, options);
  plan_.last_wins = is_feed || options.last_wins;
  plan_.follows_log = is_feed && options.time_column.empty();
  plan_.is_timed = is_feed || !options.time_column.empty();
  follows_a_load_ = FollowsALoad(state_, plan_.added.value());
  const TableState before = state_;
  AdmitColumns(files, {date_, options.evolve, UnstoredColumns(options, before.definition)}, state_);
  RequireSameValues(table_, before, state_.definition);
}

RowReader LoadJob::ReaderOf(const OpenedInput& source) const {
  return {state_.definition,
          source.files(),
          request_.input,
          {request_.options.partial, date_, follows_a_load_},
          request_.options};
}

LoadPlan LoadJob::PlanFor(const StagedLoad& staged) const {
  LoadPlan plan = plan_;
  Load& load = plan.added.value();
  load.instants.Include(staged.instants);
  load.statements = staged.tally.statements;
  load.digest = staged.tally.digest;
  load.uncompared_digest = staged.tally.uncompared_digest;
  return plan;
}

Batch LoadJob::AsVersions(const StatedRows& rows, std::vector<Array> values, RowId first,
                          std::span<const int32_t> picks) const {
  std::vector<Span> spans;
  spans.reserve(picks.size());
  for (const int32_t i : picks)
    spans.push_back({first + i, state_.timeline().Floor(rows.statements[i].instant), kForever});
  if (!rows.statements[picks[0]].partial)
    return WithSpans(state_.definition.columns, std::move(values), spans);
  values.push_back(Take(rows.masks, picks));
  return WithSpans(WithMasks(state_.definition.columns), std::move(values), spans);
}

StagedLoad LoadJob::Scan(const OpenedInput& source, int64_t offset, Candidates& candidates,
                         RowsWriter& rows, StagedFiles& scratch) const {
  const RowReader reader = ReaderOf(source);
  // Most rows of a whole table repeat what is in force, and are not worth writing.
  const bool is_whole =
      request_.options.kind == LoadKind::kSnapshot || request_.options.skip_unchanged;
  const bool sifts = writes() && is_whole && state_.versions > 0;
  const Instant instant = state_.timeline().InstantOfDate(date_);
  // What a load replaces will not be in force.
  const auto known =
      sifts ? KnownRows::At(table_, state_, plan_.removed.empty() ? instant : date_ - 1)
            : std::nullopt;

  RowsWriter provisional(table_.context, scratch, WithMasks(state_.definition.columns));
  std::vector<StagedLoad> parts(table_.context.threads());
  const RowId first_row = state_.next_row + offset;
  const int64_t ordinals = source.ForEachBatch(
      {.columns = reader.Choice(sifts || plan_.only_compares),
       .width = std::ssize(state_.definition.columns)},
      [&](int worker, const InputBatch& batch) {
        const StatedRows stated = reader.Read(batch);
        std::vector<int32_t> picks;
        if (known) picks = known->Unknown(stated.statements);
        if (writes() && !sifts) picks = WithRows(stated.statements, false);
        const auto versions_of = [&](std::span<const int32_t> some) {
          return AsVersions(stated, reader.ValuesAt(batch, stated, some), first_row + batch.first,
                            some);
        };
        if (stated.masks && !plan_.only_compares)
          provisional.Add(worker, versions_of(WithRows(stated.statements, true)));
        if (!picks.empty()) rows.Add(worker, versions_of(picks));
        candidates.Add(worker, stated, first_row + batch.first, picks);
        Bounds<Instant> instants;
        for (size_t i = 0; i < stated.statements.size(); ++i) {
          if (!stated.skipped[i]) instants.Include(stated.statements[i].instant);
        }
        parts[worker].instants.Include(instants);
        parts[worker].tally.counts.rows += batch.rows->num_rows();
      });
  StagedLoad staged{.end = first_row + ordinals, .provisional = provisional.Finish()};
  for (const StagedLoad& part : parts) staged.Add(part);
  return staged;
}

StagedLoad LoadJob::Refold(const StagedLoad& scanned, const Candidates& candidates,
                           PlaceRange range, StagedFiles& staging, Leftovers& leftovers) const {
  Refolded refolded = zipchain::Refold(table_, state_, PlanFor(scanned), &candidates, range,
                                       leftovers, writes() ? &staging : nullptr);
  return {.tally = refolded.tally,
          .statements = std::move(refolded.statements),
          .ends = std::move(refolded.ends)};
}

void LoadJob::CheckLosses(const LoadPlan& plan, const RefoldTally& tally,
                          const std::string& input) const {
  const LoadOptions& options = request_.options;
  if (LosesTooMany(tally.snapshot_deletes, tally.before_snapshot, options)) {
    Refuse(input, " would delete ", tally.snapshot_deletes, " of the ", tally.before_snapshot,
           " keys in force, more than ", options.max_delete,
           "%; if the snapshot is complete, raise --max-delete, and if it is a day's changes, use "
           "--changes");
  }
  if (plan.removed.empty()) return;
  // A bound from the log mostly spares counting the keys.
  const Instant instant = plan.own_instant(state_.timeline());
  if (!LosesTooMany(tally.lost, tally.lost, options)) return;
  int64_t fewest = state_.open_versions;
  for (const Load& load : ReadLedger(*table_.storage, state_).loads) {
    if (load.instants.most > instant) fewest -= load.statements;
  }
  if (!LosesTooMany(tally.lost, fewest, options)) return;
  const int64_t in_force = CountInForce(table_, state_, instant);
  if (!LosesTooMany(tally.lost, in_force, options)) return;
  Refuse(input, " would leave ", in_force - tally.lost, " of the ", in_force, " keys in force on ",
         state_.timeline().Format(date_),
         "; to add changes to that day's load, use --amend, and if the loss is meant, raise "
         "--max-delete");
}

bool LoadJob::Accept(const StagedLoad& staged, const std::string& input) const {
  if (!staged.tally.conflict.empty())
    Refuse(input,
           " has two rows of one key that differ; remove one, or use --order-by or --last-wins");
  const LoadPlan plan = PlanFor(staged);
  if (IsRepeat(plan, state_.timeline(), input)) return false;
  CheckNotEmpty(plan, request_.options, input);
  if (staged.tally.deferred == 0) CheckLosses(plan, staged.tally, input);
  return true;
}

void LoadJob::BlameConflict(const StagedLoad& staged, const OpenedInput& source,
                            int64_t offset) const {
  if (staged.tally.conflict.empty()) return;
  const RowReader reader = ReaderOf(source);
  std::vector<std::string> places;
  std::string key;
  std::vector<int64_t> ordinals = staged.tally.conflict;
  for (int64_t& ordinal : ordinals) ordinal -= state_.next_row + offset;
  source.Revisit(ordinals, [&](const InputBatch& batch, int64_t row) {
    places.push_back(batch.Where(row));
    key = state_.definition.DescribeKey(reader.Read(batch).values, row);
  });
  if (places.empty()) return;
  Refuse(Join(places, " and "), ": the key ", key,
         " has two rows that differ at one instant; remove one, or name ",
         request_.options.order_by.empty() ? "" : "more of ",
         "the columns that tell the later with --order-by, or add --last-wins");
}

StagedLoad LoadJob::Fetch(const StagedLoad& staged, const OpenedInput& source, int64_t offset,
                          const RecordSorter<UnwrittenRow>& unwritten, StagedFiles& staging,
                          StagedFiles& scratch) const {
  const RowReader reader = ReaderOf(source);
  const RowId first_row = state_.next_row + offset;
  const auto wanted_in = [&](int64_t first, int64_t end) {
    if (first_row + end > staged.end) InputChanged();
    if (first == end) return std::vector<UnwrittenRow>();
    return unwritten.Slice(PlacesOf(first_row + first, first_row + end - 1));
  };
  RowsWriter rows(table_.context, writes() ? staging : scratch, state_.definition.columns);
  std::atomic<int64_t> fetched = 0;
  const InputPass pass{"reading changed rows", reader.Choice(true),
                       [&](int64_t first, int64_t end) { return !wanted_in(first, end).empty(); },
                       std::ssize(state_.definition.columns)};
  source.ForEachBatch(pass, [&](int worker, const InputBatch& batch) {
    const std::vector<UnwrittenRow> wanted =
        wanted_in(batch.first, batch.first + batch.rows->num_rows());
    if (wanted.empty()) return;
    std::vector<int32_t> picks;
    std::vector<Span> spans;
    for (const UnwrittenRow& row : wanted) {
      picks.push_back(static_cast<int32_t>(row.row - first_row - batch.first));
      spans.push_back({row.row, row.start, kForever});
    }
    const bool is_decoded = batch.undecoded.columns.empty();
    const StatedRows stated = reader.Read(is_decoded ? batch : batch.Only(picks));
    for (size_t i = 0; i < picks.size(); ++i) {
      const Statement& found = stated.statements[is_decoded ? picks[i] : i];
      if (found.deletes() || UnwrittenRow::DigestOf(found) != wanted[i].digest) InputChanged();
    }
    rows.Add(worker, WithSpans(state_.definition.columns,
                               is_decoded ? Take(stated.values, picks) : stated.values, spans));
    fetched += std::ssize(picks);
  });
  StagedLoad done{.fetched = fetched};
  (writes() ? done.rows : done.provisional) = rows.Finish();
  return done;
}

void LoadJob::Complete(StagedLoad& staged, const RecordSorter<DeferredRecord>& deferred,
                       StagedFiles& staging, StagedFiles& scratch) const {
  if (staged.fetched != staged.tally.unwritten) InputChanged();
  CompleteDeferred(table_, state_, PlanFor(staged), deferred, scratch,
                   writes() ? &staging : nullptr, staged);
}

std::optional<CommitResult> LoadJob::Commit(const StagedLoad& staged, bool accepted,
                                            Transaction& transaction) const {
  const LoadPlan plan = PlanFor(staged);
  CommitResult summary{.dry_run = request_.options.dry_run,
                       .operation = "apply",
                       .date = state_.timeline().Format(date_),
                       .detail = DescribeLoad(plan, request_.options),
                       .loads_dropped = accepted ? std::ssize(plan.removed) : 0,
                       .counts = staged.tally.counts};
  if (!accepted) summary.counts = {.rows = summary.counts.rows, .unchanged = summary.counts.rows};
  if (!accepted || summary.dry_run) return transaction.Skip(summary);
  Invariant(staged.fetched == staged.tally.unwritten && staged.tally.deferred == 0,
            "every row is written before the commit");
  transaction.state() = state_;
  Enact(table_, plan, staged, transaction.state(), transaction.staging());
  return transaction.Commit(summary);
}

}  // namespace zipchain
