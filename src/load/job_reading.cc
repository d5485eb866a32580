// The steps of a LoadJob that read its input.

#include <arrow/record_batch.h>

#include <atomic>

#include "base/error.h"
#include "bind/columns.h"
#include "load/conflicts.h"
#include "load/guards.h"
#include "load/job.h"
#include "table/rows/column_mask.h"
#include "table/rows/hidden_columns.h"
#include "values/time_options.h"

namespace zipchain {
namespace {

std::vector<int32_t> WithRows(const std::vector<Statement>& statements, bool partial) {
  std::vector<int32_t> picks;
  for (int32_t i = 0; i < std::ssize(statements); ++i) {
    if (!statements[i].deletes() && statements[i].partial == partial) picks.push_back(i);
  }
  return picks;
}

std::vector<int32_t> Unskipped(const StatedRows& rows) {
  std::vector<int32_t> picks;
  picks.reserve(rows.skipped.size());
  for (int32_t i = 0; i < std::ssize(rows.skipped); ++i) {
    if (!rows.skipped[i]) picks.push_back(i);
  }
  return picks;
}

}  // namespace

void InputChanged() {
  Fail(
      "the input changed while it was being read; nothing was committed, so run the command again");
}

RowReader LoadJob::ReaderOf(const OpenedInput& source) const {
  const LoadOptions& options = request_.options;
  RowTimes times{.time_model = state_.time_model(),
                 .zone = source.zone(),
                 .date = date_,
                 .instant = instant(),
                 .latest = LatestRowTime(state_.time_model(), date_, options),
                 .is_snapshot = options.kind == LoadKind::kSnapshot};
  if (!options.time_column.empty())
    times.column = ColumnNamed(state_.definition, options.time_column);
  return {
      state_.definition,
      source.files(),
      times,
      {kPartialWords.ParseIfGiven(request_.options.partial, "--partial"), date_, follows_a_load_},
      request_.options,
      {state_.definition, date_, ErasedKeys::Read(table_, state_), parts_}};
}

Batch LoadJob::AsVersions(const StatedRows& rows, std::vector<Array> values, RowId first,
                          std::span<const int32_t> picks) const {
  std::vector<RowInterval> intervals;
  intervals.reserve(picks.size());
  for (const int32_t i : picks) {
    const Instant own = rows.statements[i].instant;
    intervals.push_back(
        {first + i, state_.time_model().Floor(timed_ ? timed_->LikelyStart(own) : own), kOpenEnd});
  }
  if (!rows.statements[picks[0]].partial)
    return WithIntervals(state_.definition.columns, std::move(values), intervals);
  values.push_back(Take(rows.masks, picks));
  return WithIntervals(WithMasks(state_.definition.columns), std::move(values), intervals);
}

std::unique_ptr<Checklist> LoadJob::ChecklistFor(bool is_alone) const {
  if (!mostly_repeats()) return nullptr;
  const LoadOptions& options = request_.options;
  // What a load replaces will not be in force.
  const bool may_replace = !plan_.removed.empty() || options.parts_present;
  ChecklistScope scope{.instant = may_replace ? date_ - 1 : instant(),
                       .parts = plan_.FewParts(state_.definition)};
  // A key that comes twice costs a second reading, and these three options expect such keys.
  const bool repeats_keys = timed_ || options.last_wins || !options.order_by.empty();
  if (is_alone && options.kind == LoadKind::kSnapshot && !repeats_keys && !scope.parts)
    scope.ticks_before = std::min(plan_.since(), may_replace ? date_ : instant());
  return Checklist::Of(table_, state_, scope);
}

StagedLoad LoadJob::Scan(const OpenedInput& source, int64_t offset, Checklist* checklist,
                         Candidates& candidates, RowsWriter& rows, StagedFiles& scratch) const {
  const RowReader reader = ReaderOf(source);
  RowsWriter provisional(table_.context, scratch, WithMasks(state_.definition.columns));
  std::vector<StagedLoad> by_worker(table_.context.threads());
  const RowId first_row = state_.next_row + offset;
  const int64_t ordinals = source.ForEachBatch(
      {.columns = reader.Choice(mostly_repeats() || plan_.only_compares),
       .width = std::ssize(state_.definition.columns)},
      [&](int worker, const InputBatch& batch) {
        const StatedRows stated = reader.Read(batch);
        CheckedRows picks = checklist != nullptr ? checklist->Check(worker, stated)
                                                 : CheckedRows{Unskipped(stated)};
        if (writes() && !mostly_repeats()) picks.written = WithRows(stated.statements, false);
        const auto versions_of = [&](std::span<const int32_t> some) {
          return AsVersions(stated, reader.ValuesAt(batch, stated, some), first_row + batch.first,
                            some);
        };
        if (stated.masks && !plan_.only_compares)
          provisional.Add(worker, versions_of(WithRows(stated.statements, true)));
        if (!picks.written.empty()) rows.Add(worker, versions_of(picks.written));
        candidates.Add(worker, stated, first_row + batch.first, picks.sorted, picks.written);
        // A snapshot's statements all have the instant that its plan has already.
        Bounds<Instant> instants;
        if (request_.options.kind != LoadKind::kSnapshot) {
          for (const int32_t row : picks.sorted) instants.Include(stated.statements[row].instant);
        }
        for (const FeedNote& note : stated.sequence) {
          if (note.trace.is_of_update)
            by_worker[worker].unpaired += note.image == FeedNote::Image::kDeletion ? 1 : -1;
        }
        by_worker[worker].instants.Include(instants);
        by_worker[worker].tally.counts.rows += batch.rows->num_rows();
        by_worker[worker].tally.counts.blocked += stated.blocked;
      });
  StagedLoad staged{.end = first_row + ordinals,
                    .time_zone = source.zone().used(),
                    .provisional = provisional.Finish()};
  for (const StagedLoad& share : by_worker) staged.Add(share);
  if (auto met = reader.filter().met(); !met.empty()) staged.parts[first_row] = std::move(met);
  return staged;
}

void LoadJob::Rescan(const OpenedInput& source, Checklist& checklist,
                     Candidates& candidates) const {
  const RowReader reader = ReaderOf(source);
  const InputPass pass{.stage = "reading rows in doubt",
                       .columns = reader.Choice(true),
                       .width = std::ssize(state_.definition.columns)};
  candidates.Reopen();
  source.ForEachBatch(pass, [&](int worker, const InputBatch& batch) {
    const StatedRows stated = reader.Read(batch);
    candidates.Add(worker, stated, state_.next_row + batch.first, checklist.Recall(worker, stated),
                   {});
  });
  candidates.Seal();
  if (!checklist.RecalledAll()) InputChanged();
}

void LoadJob::BlameConflict(const StagedLoad& staged, const OpenedInput& source,
                            int64_t offset) const {
  if (staged.tally.conflict.empty()) return;
  const RowReader reader = ReaderOf(source);
  const RowConflict::Kind kind = staged.tally.conflict.kind;
  std::vector<std::string> places;
  std::vector<std::string> tables;
  std::string key;
  std::vector<int64_t> ordinals = staged.tally.conflict.rows;
  for (int64_t& ordinal : ordinals) ordinal -= state_.next_row + offset;
  source.Revisit(ordinals, [&](const InputBatch& batch, int64_t row) {
    places.push_back(batch.Where(row));
    const StatedRows stated = reader.Read(batch);
    key = state_.definition.DescribeKey(stated.values, row);
    if (kind == RowConflict::Kind::kShards)
      tables.push_back(Quoted(source.source_table(stated.sequence[row].trace.table)));
  });
  if (places.empty()) return;
  Refuse(Join(places, " and "), ": the key ", key, WhyInConflict(kind, request_.options, tables));
}

StagedLoad LoadJob::Fetch(const StagedLoad& staged, const OpenedInput& source, int64_t offset,
                          const RecordSorter<UnwrittenRow>& unwritten, StagedFiles& staging,
                          StagedFiles& scratch) const {
  const RowReader reader = ReaderOf(source);
  const RowId first_row = state_.next_row + offset;
  const auto wanted_in = [&](int64_t first, int64_t end) {
    if (first_row + end > staged.end) InputChanged();
    if (first == end) return std::vector<UnwrittenRow>();
    return unwritten.Slice(SortKeysBetween(first_row + first, first_row + end - 1));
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
    std::vector<RowInterval> intervals;
    for (const UnwrittenRow& row : wanted) {
      picks.push_back(static_cast<int32_t>(row.row - first_row - batch.first));
      intervals.push_back({row.row, row.start, kOpenEnd});
    }
    const bool is_decoded = batch.undecoded.columns.empty();
    const StatedRows stated = reader.Read(is_decoded ? batch : batch.Only(picks));
    for (size_t i = 0; i < picks.size(); ++i) {
      const Statement& found = stated.statements[is_decoded ? picks[i] : i];
      if (found.deletes() || UnwrittenRow::DigestOf(found) != wanted[i].digest) InputChanged();
    }
    rows.Add(worker,
             WithIntervals(state_.definition.columns,
                           is_decoded ? Take(stated.values, picks) : stated.values, intervals));
    fetched += std::ssize(picks);
  });
  StagedLoad done{.fetched = fetched};
  (writes() ? done.rows : done.provisional) = rows.Finish();
  return done;
}

}  // namespace zipchain
