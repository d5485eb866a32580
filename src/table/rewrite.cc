#include "table/rewrite.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "base/check.h"
#include "hashing/hashing.h"
#include "table/log/ledger.h"
#include "table/log/merge_policy.h"
#include "table/rows/column_mask.h"
#include "table/rows/ends.h"
#include "table/rows/rows_file_writer.h"
#include "table/rows/scan.h"
#include "values/convert.h"

namespace zipchain {
namespace {

// Writes rows files anew, and remembers which from one try to the next. The small files are done
// again in each try, since a load that lands meanwhile may have merged them into another.
class RowsRewriter {
 public:
  RowsRewriter(const TableHandle& table, const TableState& base)
      : table_(table),
        generation_(base.generation),
        stored_(StoredColumnsOf(base)),
        staging_(table.storage, base.commit() + 1) {}

  StagedFiles& staging() { return staging_; }

  // Whether its work holds for a later state, whose ledger `next` has whole. What is shed depends
  // on the index, which has changed.
  bool Serves(const TableState& base, const TableState& next, const RewriteRules& rules) const {
    const auto same = [](const Column& a, const Column& b) {
      return a.id == b.id && a.type->Equals(b.type);
    };
    const auto is_replaced = [&](const RowsFile& file) { return replaced_.contains(file.name); };
    return base.generation == generation_ && !has_shed_ && !rules.sheds &&
           std::ranges::equal(stored_, StoredColumnsOf(base), same) &&
           std::ranges::count_if(next.recent.rows, is_replaced) == std::ssize(replaced_);
  }

  // `next` has the new ends, and `needed` is null if no statement was revised. `of_try` takes the
  // files that serve this try alone.
  void Run(const TableState& base, const RewriteRules& rules, const NeededRows* needed,
           TableState& next, StagedFiles& of_try) {
    std::vector<RowsFile> unseen;
    for (const RowsFile& file : next.recent.rows) {
      if (IsSmall(file) || seen_.insert(file.name).second) unseen.push_back(file);
    }
    RecordSorter<RowId> gone(table_.context, table_.context.memory().side_sort());
    const std::vector<bool> holds = FindKeys(base.definition, unseen, rules.without, gone);
    std::vector<RowsFile> large;
    std::vector<RowsFile> small;
    for (size_t i = 0; i < unseen.size(); ++i) {
      const bool is_outdated = IsOutdated(unseen[i], rules);
      const bool sheds = needed != nullptr && (rules.sheds || is_outdated) &&
                         FindUnneeded(next, unseen[i], *needed, gone);
      has_shed_ |= sheds;
      if (is_outdated || holds[i] || sheds)
        (IsSmall(unseen[i]) ? small : large).push_back(unseen[i]);
    }
    gone.Seal();
    for (const RowsFile& file : large) replaced_.insert(file.name);
    std::set<std::string> replaced = replaced_;
    for (const RowsFile& file : small) replaced.insert(file.name);
    std::erase_if(next.recent.rows,
                  [&](const RowsFile& file) { return replaced.contains(file.name); });
    Append(written_, Write(std::move(large), gone, next, staging_));
    Append(next.recent.rows, written_);
    Append(next.recent.rows, Write(std::move(small), gone, next, of_try));
    staging_.Sync();
  }

 private:
  bool IsSmall(const RowsFile& file) const {
    return IsSmallRowsFile(file, table_.context.tuning());
  }

  bool IsOutdated(const RowsFile& file, const RewriteRules& rules) const {
    return !rules.outdated_columns.empty() &&
           std::ranges::any_of(
               RowsFileReader(*table_.storage, file).StoredColumns(),
               [&](const Column& column) { return rules.outdated_columns.contains(column.id); });
  }

  // Tells for each file whether it holds one of the keys.
  std::vector<bool> FindKeys(const TableDefinition& definition, const std::vector<RowsFile>& files,
                             const KeySet* keys, RecordSorter<RowId>& gone) const {
    std::vector<bool> holds(files.size());
    if (keys == nullptr) return holds;
    ForEachRowOf(table_, definition, files, *keys, [&](std::span<const RowOfKey> rows) {
      for (const RowOfKey& row : rows) {
        gone.Add(0, {&row.row, 1});
        holds[row.file] = true;
      }
    });
    return holds;
  }

  bool FindUnneeded(const TableState& state, const RowsFile& file, const NeededRows& needed,
                    RecordSorter<RowId>& gone) const {
    std::atomic<bool> found = false;
    ForEachResult(table_.context,
                  FindVersions(table_, state, {.dormant = true, .files = {{file}}},
                               "looking for rows that go"),
                  [&](int worker, const FoundVersions& versions) {
                    for (const int32_t i : needed.Among(versions.intervals, false)) {
                      gone.Add(worker, {&versions.intervals[i].row, 1});
                      found = true;
                    }
                  });
    return found;
  }

  // With the intervals that they were stored with, so the ends hold for them as before.
  std::vector<RowsFile> Write(std::vector<RowsFile> files, const RecordSorter<RowId>& gone,
                              const TableState& next, StagedFiles& staging) const {
    const std::vector<Column> columns = StoredColumnsOf(next);
    const Zone zone(next.definition.options.time_zone);
    std::vector<Column> as_stored;
    for (const Column& column : columns)
      as_stored.push_back(*std::ranges::find(stored_, column.id, &Column::id));
    RowsWriter writer(table_.context, staging, columns);
    const auto write = [&](int worker, const FoundVersions& found) {
      if (found.intervals.empty()) return;
      const std::vector<RowId> ids =
          gone.Slice(SortKeysBetween(found.intervals.front().row, found.intervals.back().row));
      std::vector<int32_t> picks;
      for (int32_t i = 0; i < std::ssize(found.intervals); ++i) {
        if (!std::ranges::binary_search(ids, found.intervals[i].row)) picks.push_back(i);
      }
      const Batch rows = found.Read(as_stored, picks);
      if (!rows) return;
      std::vector<Array> values = ValuesOf(*rows);
      for (size_t i = 0; i < values.size(); ++i) {
        if (!as_stored[i].type->Equals(columns[i].type))
          values[i] = Convert(values[i], columns[i].type, {zone});
      }
      writer.Add(worker, WithIntervals(columns, std::move(values), IntervalsOf(*rows)));
    };
    ForEachResult(
        table_.context,
        FindVersions(table_, {}, {.columns = as_stored, .dormant = true, .files = std::move(files)},
                     "rewriting rows"),
        write);
    return writer.Finish();
  }

  const TableHandle& table_;
  int64_t generation_;
  std::vector<Column> stored_;
  StagedFiles staging_;
  std::set<std::string> seen_;
  std::set<std::string> replaced_;
  std::vector<RowsFile> written_;
  bool has_shed_ = false;
};

// Returns the counts. Fills `needed` if it goes through every key.
Counts RewriteStatements(const TableHandle& table, const TableState& base,
                         const RewriteRules& rules, StagedFiles& staging,
                         std::optional<NeededRows>& needed, TableState& next) {
  IndexEffects effects;
  if (rules.without != nullptr) effects = RemoveFromIndex(table, next, *rules.without, staging);
  if (rules.index.revise || rules.sheds) {
    Invariant(rules.without == nullptr, "keys are removed or revised, not both");
    RewrittenIndex index = RewriteIndex(table, base, next.definition, rules.index, staging,
                                        needed.emplace(table.context));
    next.runs.assign(index.hot.empty() ? 0 : 1, index.hot);
    next.cold = index.cold;
    next.cold_until = index.cold_until;
    next.dropped.clear();
    AddEnds(index.ends, next);
    effects = std::move(index.effects);
  }
  if (rules.index.revise || rules.without != nullptr) next.recounted_loads = next.next_load;
  LoadRecount::Apply(effects.gains, next.recent.loads);
  next.versions += effects.counts.opened - effects.counts.removed;
  next.open_versions += effects.open_versions;
  return effects.counts;
}

}  // namespace

CommitResult Rewrite(const TableHandle& table, const CommitResult& summary,
                     const RewritePlan& plan) {
  std::optional<RowsRewriter> rows;
  return Transact(table, [&](Transaction& transaction) -> std::optional<CommitResult> {
    TableState& next = transaction.state();
    const TableState base = next;
    StagedFiles scratch(table.context);
    StagedFiles& staging = summary.dry_run ? scratch : transaction.staging();
    const std::optional<RewriteRules> rules = plan(base, next, staging);
    if (!rules) return transaction.Skip(summary);

    Unarchive(*table.storage, next);
    CommitResult done = summary;
    std::optional<NeededRows> needed;
    done.counts = RewriteStatements(table, base, *rules, staging, needed, next);
    if (summary.dry_run) return transaction.Skip(done);

    if (!rows || !rows->Serves(base, next, *rules)) rows.emplace(table, base);
    rows->Run(base, *rules, needed ? &*needed : nullptr, next, transaction.staging());
    ++next.generation;
    if (!rules->forgets.empty()) {
      next.forgotten.commit = base.commit() + 1;
      next.forgotten.operation = summary.operation;
      if (rules->without == nullptr) next.forgotten.oldest_readable = next.forgotten.commit;
      done.left_to_do =
          Cat("older files may hold ", rules->forgets,
              ": publish each folder, and vacuum past this commit, at once with --keep 0d");
    }
    return transaction.Commit(done, &rows->staging());
  });
}

std::optional<CommitResult> CommitWithout(const TableHandle& table, Transaction& transaction,
                                          const KeySet& keys, const CommitResult& summary) {
  if (keys.count() == 0) return transaction.Commit(summary);
  TableState& next = transaction.state();
  const TableState base = next;
  const RewriteRules rules{.without = &keys};
  Unarchive(*table.storage, next);
  std::optional<NeededRows> unused;
  RewriteStatements(table, base, rules, transaction.staging(), unused, next);
  RowsRewriter rows(table, base);
  rows.Run(base, rules, nullptr, next, transaction.staging());
  return transaction.Commit(summary, &rows.staging());
}

// The rows that pass the filter of the keys are sorted by key hash, and then met with the keys a
// range at a time. So neither has to fit in memory.
void ForEachRowOf(const TableHandle& table, const TableDefinition& definition,
                  const std::vector<RowsFile>& files, const KeySet& keys,
                  const std::function<void(std::span<const RowOfKey>)>& visit) {
  if (files.empty() || keys.count() == 0) return;
  const Context& context = table.context;
  const std::vector<Column> key = definition.Key();
  RecordSorter<RowOfKey> candidates(context, context.memory().main_sort() / 4);
  for (uint32_t file = 0; file < files.size(); ++file) {
    const ScanSelection selection{.columns = key, .dormant = true, .files = {{files[file]}}};
    ForEachBatch(context, Scan(table, {}, selection, "looking for the keys"),
                 [&](int worker, const Batch& rows) {
                   const std::vector<int64_t> ids = ToNumbers(*ColumnOf(*rows, HiddenColumn::kRow));
                   const std::vector<KeyHash> hashes =
                       HashesOfKey(key, ValuesOf(*rows), definition.seed);
                   std::vector<RowOfKey> passed;
                   for (size_t i = 0; i < ids.size(); ++i) {
                     if (keys.MayHold(hashes[i]))
                       passed.push_back({hashes[i].high, hashes[i].low, file, ids[i]});
                   }
                   candidates.Add(worker, passed);
                 });
  }
  candidates.Seal();
  for (const SortKeyRange range :
       RangesOfKeys(context, std::max(candidates.count(), keys.count()))) {
    context.CheckInterrupt();
    std::vector<RowOfKey> rows = candidates.Slice(range);
    if (rows.empty()) continue;
    const std::vector<KeyHash> some = keys.In(range);
    std::erase_if(
        rows, [&](const RowOfKey& row) { return !std::ranges::binary_search(some, row.key()); });
    visit(rows);
  }
}

}  // namespace zipchain
