// The refold has decided which statements a key will have, but a partial row's values, and so its
// fingerprint, need stored rows. The deferred keys are taken in chunks. The rows that a chunk needs
// are read once. Then each key's statements are walked in order, while `preceding` says for each
// column which row gives its value. No value is copied until the chunk's new rows are all known.
//
// Say row 7 is in force and a late partial row 20 arrives before the stored partial row 9:
//
//   statement          gives       name from  city from  result
//   day 1, row 7       everything  7          7          stays
//   day 2, row 20      name        20         7          the new row 21
//   day 3, row 9       city        20         9          the new row 22, since its name differs now
//
// Merge does the second line, and Redo the third. The keys are then folded like any others.

#include "load/refold/completer.h"

#include <arrow/record_batch.h>

#include "load/refold/list_edit.h"
#include "load/refold/refold.h"
#include "load/refold/row_mixer.h"
#include "table/log/ledger.h"
#include "table/rows/row_store.h"
#include "table/rows/rows_file_writer.h"
#include "values/sizes.h"

namespace zipchain {
namespace {

// Completes the statements of one key after another, in a chunk whose rows are at hand.
class KeyCompleter {
 public:
  KeyCompleter(RowMixer& mixer, const LoadPlan& plan, const TimeModel& time_model, RowId& next_row)
      : mixer_(mixer), plan_(plan), time_model_(time_model), next_row_(next_row) {}

  void Add(DeferredKey& key) {
    Statement last;               // that took effect
    RowMixer::Sources preceding;  // of that one, if it was just worked out
    for (size_t i = 0; i < key.after.all.size(); ++i) {
      Statement statement = key.after.all[i];
      StatementAge age = key.after.age[i];

      std::string mask;
      if (key.unfinished[i]) {
        if (preceding.empty()) preceding = mixer_.Whole(mixer_.IndexOf(last.row));
        if (age == StatementAge::kOld || age == StatementAge::kRevised) {
          if (Redo(statement, preceding, mask)) age = StatementAge::kNew;
        } else {
          Merge(statement, key.fragments, last.deletes(), preceding, mask);
        }
        mixer_.Describe(preceding, statement);
      }
      const bool repeats = age == StatementAge::kUndecided && statement.Repeats(last);
      if (statement.TakesEffectAfter(last)) {
        last = statement;
        if (!key.unfinished[i]) preceding.clear();
      }
      if (repeats) {
        ++tally.counts.unchanged;
        if (plan_.skips_unchanged()) continue;
      }
      if (key.unfinished[i] && age != StatementAge::kOld && age != StatementAge::kRevised) {
        statement.row = next_row_++;
        mixer_.Add(preceding, mask,
                   key.written.emplace_back(
                       RowInterval{statement.row, time_model_.Floor(statement.instant), kOpenEnd}));
      }
      changes.after.Add(statement, age);
    }
    changes.keys.push_back({key.before, key.written, changes.after.all.size()});
  }

  KeyChanges changes;
  RefoldTally tally;

 private:
  // Returns whether it is another row than it was.
  bool Redo(const Statement& statement, RowMixer::Sources& sources, std::string& mask) const {
    const int32_t index = mixer_.IndexOf(statement.row);
    mixer_.Overlay(index, sources, mask);
    return !mixer_.Same(sources, mixer_.Whole(index));
  }

  // `fragments` are all those of the key.
  void Merge(Statement& statement, std::span<const RowFragment> fragments, bool follows_nothing,
             RowMixer::Sources& sources, std::string& mask) {
    std::vector<RowId> tied;
    const auto instant_of = [](const RowFragment& fragment) { return fragment.said.instant; };
    for (const RowFragment& fragment :
         std::ranges::equal_range(fragments, statement.own_instant(), {}, instant_of)) {
      const RowId row = fragment.kind == RowFragment::Kind::kDeletion ? kNoRow : fragment.said.row;
      const int32_t index = mixer_.IndexOf(row);
      if (!fragment.ties) tied.clear();
      for (const RowId other : tied) {
        if (tally.conflict.empty() && mixer_.Conflict(mixer_.IndexOf(other), index))
          tally.conflict.Include(other, row, RowConflict::Kind::kTie);
      }
      tied.push_back(row);
      if (fragment.kind == RowFragment::Kind::kPartial) {
        mixer_.Overlay(index, sources, mask);
        continue;
      }
      // What precedes the statement no longer matters.
      sources = mixer_.Whole(index);
      statement.partial = false;
      follows_nothing = row == kNoRow;
    }
    const auto is_null = [](int32_t index) { return index == RowMixer::kNull; };
    if (follows_nothing && std::ranges::any_of(sources, is_null)) ++tally.counts.incomplete;
  }

  RowMixer& mixer_;
  const LoadPlan& plan_;
  const TimeModel& time_model_;
  RowId& next_row_;
};

class Completer {
 public:
  Completer(const TableHandle& table, const TableState& base, const LoadPlan& plan,
            StagedFiles& scratch, StagedFiles* staging, const StagedLoad& staged)
      : table_(table),
        base_(base),
        plan_(plan),
        rules_(FoldRulesOf(table, base, plan)),
        scratch_(scratch),
        columns_(WithMasks(base.definition.columns)),
        files_(ReadRowsFiles(*table.storage, base)),
        provisional_(staged.provisional),
        next_row_(std::max(base.next_row, staged.end)),
        refolded_(table.context, staging) {
    Append(files_, staged.rows);
    if (staging != nullptr) rows_.emplace(table.context, *staging, columns_);
  }

  // Each chunk goes through the stored rows once, so they are as large as memory allows.
  int64_t ChunksFor(int64_t records) const {
    return (records * ((kBytesPerCell * std::ssize(columns_)) + int64_t{sizeof(DeferredRecord)}) /
            2 / budget()) +
           1;
  }

  void Complete(std::span<DeferredKey> keys) {
    std::vector<RowId> needed;
    for (const DeferredKey& key : keys) key.AppendNeededRows(needed);
    RadixSort(needed);
    needed.erase(std::ranges::unique(needed).begin(), needed.end());
    const auto rows = Read(needed, keys.size() > 1 ? budget() : INT64_MAX);
    if (!rows) {
      Complete(keys.first(keys.size() / 2));
      Complete(keys.subspan(keys.size() / 2));
      return;
    }
    RowMixer mixer(base_.definition, *rows);
    KeyCompleter completer(mixer, plan_, base_.time_model(), next_row_);
    for (DeferredKey& key : keys) completer.Add(key);
    if (rows_)
      mixer.ForEachBatch(table_.context.memory().batch(),
                         [&](const Batch& batch) { rows_->Add(batch); });
    FoldedChanges folded = FoldChanges(std::move(completer.changes), rules_);
    folded.tally.Add(completer.tally);
    refolded_.Add(folded);
  }

  StagedLoad Finish() {
    Refolded refolded = refolded_.Finish();
    return {.end = next_row_,
            .tally = refolded.tally,
            .rows = rows_ ? rows_->Finish() : std::vector<RowsFile>(),
            .completed = std::move(refolded.statements),
            .ends = std::move(refolded.ends)};
  }

 private:
  static constexpr int64_t kBytesPerCell = 24;  // a value, its hash and its pick
  int64_t budget() const { return table_.context.memory().completed_rows() + 1; }

  // Nothing if they take more than `bytes`.
  std::optional<std::vector<Batch>> Read(const std::vector<RowId>& ids, int64_t bytes) const {
    std::vector<Batch> rows;
    std::vector<Tasks<Batch>> sources = {RowStore(table_.storage, files_).Rows(columns_, ids)};
    if (!provisional_.empty())
      sources.push_back(
          RowStore({table_.storage, &scratch_.storage()}, provisional_).Rows(columns_, ids));
    for (const Tasks<Batch>& tasks : sources) {
      Pipeline batches(table_.context, tasks);
      while (const auto batch = batches.Next()) {
        if (!*batch) continue;
        bytes -= BytesOf(*rows.emplace_back(*batch));
        if (bytes < 0) return std::nullopt;
      }
    }
    return rows;
  }

  const TableHandle& table_;
  const TableState& base_;
  const LoadPlan& plan_;
  FoldRules rules_;
  StagedFiles& scratch_;
  std::vector<Column> columns_;
  std::vector<RowsFile> files_;
  std::vector<RowsFile> provisional_;
  RowId next_row_;
  RefoldWriter refolded_;
  std::optional<RowsFileWriter> rows_;
};

}  // namespace

void CompleteDeferred(const TableHandle& table, const TableState& base, const LoadPlan& plan,
                      const RecordSorter<DeferredRecord>& deferred, StagedFiles& scratch,
                      StagedFiles* staging, StagedLoad& staged) {
  if (staged.tally.deferred == 0) return;
  Completer completer(table, base, plan, scratch, staging, staged);
  const int64_t chunks = std::min(completer.ChunksFor(deferred.count()), staged.tally.deferred);
  for (int64_t chunk = 0; chunk < chunks; ++chunk) {
    table.context.Report("completing partial rows", chunk, chunks);
    std::vector<DeferredRecord> records = deferred.Slice(SubRange(kFullRange, chunk, chunks));
    std::vector<DeferredKey> keys;
    for (std::span rest = records; !rest.empty();) keys.push_back(TakeDeferredKey(rest));
    completer.Complete(keys);
  }
  staged.Add(completer.Finish());
  staged.tally.deferred = 0;
}

}  // namespace zipchain
