#include "table/rewrite.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "base/error.h"
#include "sort/batch_sorter.h"
#include "sort/record_sorter.h"
#include "table/ends.h"
#include "table/group_walk.h"
#include "table/index.h"
#include "table/ledger.h"
#include "table/said_columns.h"
#include "table/scan.h"
#include "table/span_writer.h"
#include "values/sort_key.h"

namespace zipchain {
namespace {

struct Rewritten {
  std::vector<SpanFile> rows;
  std::vector<SpanFile> ends;
  IndexRun hot;
  IndexRun cold;
  Instant cold_until = kDawn;
  int64_t versions_gone = 0;
  int64_t open_versions_gone = 0;
};

// The rows that are not simply kept for their versions.
struct RowFates {
  explicit RowFates(const Context& context)
      : dormant(context, context.memory().side_sort()),
        gone(context, context.memory().side_sort()) {}

  RecordSorter<RowId> dormant;  // start no version, but a statement needs them
  RecordSorter<RowId> gone;     // of the keys that are left out
};

// Leaves the rows of `picks` that the list has, or those that it lacks. Their ids ascend.
void KeepListed(const RecordSorter<RowId>& list, bool listed, const std::vector<Span>& spans,
                std::vector<int32_t>& picks) {
  if (picks.empty()) return;
  const std::vector<RowId> rows =
      list.Slice(PlacesOf(spans[picks.front()].row, spans[picks.back()].row));
  std::erase_if(
      picks, [&](int32_t i) { return std::ranges::binary_search(rows, spans[i].row) != listed; });
}

// Sorts the statements of each key into hot and cold, and finds the rows that start no version.
class StatementSplit {
 public:
  StatementSplit(const TableState& state, const RewriteRules& rules, Instant cold_until,
                 std::span<const Statement> statements) {
    std::vector<Version> versions;
    while (!statements.empty()) {
      const auto of_key = TakeKey(statements, statements[0].key());
      Fold(of_key, state.timeline(), versions);
      if (rules.keeps_key && !rules.keeps_key(of_key[0].key())) {
        LeaveOut(of_key, versions);
        continue;
      }
      const Version* in_force = InForceAt(versions, cold_until);
      for (const Statement& statement : of_key) {
        const Instant unit = state.timeline().Floor(statement.instant);
        const Version* own = InForceAt(versions, unit);
        const bool starts = own != nullptr && own->start == unit && own->row == statement.row &&
                            own->opened_by == statement.load;
        // A partial row takes the columns that start no version from the very last statement.
        const bool is_last_cold = in_force != nullptr && (&statement == &of_key.back() ||
                                                          (&statement)[1].instant > cold_until);
        const bool is_needed = (starts && own == in_force) ||
                               (is_last_cold && !state.definition.options.no_compare.empty());
        (statement.instant > cold_until || is_needed ? hot : cold).push_back(statement);
        if (starts || statement.deletes()) continue;
        dormant.push_back(statement.row);
      }
    }
  }

  std::vector<Statement> hot;
  std::vector<Statement> cold;
  std::vector<RowId> dormant;
  std::vector<RowId> gone;
  int64_t versions_gone = 0;
  int64_t open_versions_gone = 0;

 private:
  void LeaveOut(std::span<const Statement> of_key, std::span<const Version> versions) {
    for (const Statement& statement : of_key) {
      if (!statement.deletes()) gone.push_back(statement.row);
    }
    versions_gone += std::ssize(versions);
    open_versions_gone += int{InForceAt(versions, kForever - 1) != nullptr};
  }
};

void RewriteStatements(const TableHandle& table, const TableState& state, const RewriteRules& rules,
                       StagedFiles& staging, RowFates& fates, Rewritten& out) {
  const Context& context = table.context;
  if (const std::vector<Load> loads = ReadLedger(*table.storage, state).loads; !loads.empty()) {
    out.cold_until = Midnight(loads.back().date) - (context.tuning().hot_days * kDay) - 1;
  }
  const StatementIndex index(table, state);
  const int64_t slices = SliceCount(context, index.count());
  Pipeline splits(context, CountedTasks(slices, [&](int64_t slice) {
                    context.Report("compacting the index", slice, slices);
                    return StatementSplit(state, rules, out.cold_until,
                                          index.Scan(PartOf(kAllPlaces, slice, slices)));
                  }));
  RunWriter hot(context, staging);
  RunWriter cold(context, staging);
  while (const auto split = splits.Next()) {
    hot.Add(split->hot);
    cold.Add(split->cold);
    fates.dormant.Add(0, split->dormant);
    fates.gone.Add(0, split->gone);
    out.versions_gone += split->versions_gone;
    out.open_versions_gone += split->open_versions_gone;
  }
  fates.dormant.Seal();
  fates.gone.Seal();
  out.hot = hot.Finish();
  out.cold = cold.Finish();
}

// Whether a file would come out of compaction as it went in.
bool IsSettled(const TableHandle& table, const EndsReader& ends, const RowFates& fates,
               const SpanFile& file) {
  if (file.ends.empty() || !file.bounded) return false;
  const Tuning& tuning = table.context.tuning();
  const SpanReader reader(*table.storage, file);
  const bool is_large = file.count * 4 >= tuning.row_group_rows * tuning.file_row_groups ||
                        file.bytes * 4 >= MemoryPlan::kLargestBatch * tuning.file_row_groups;
  if (!is_large) return false;
  // An import writes open and closed versions side by side, which no read can skip apart.
  Instant last_end = file.ends.most == kForever ? kForever : kDawn;
  for (const SpanReader::Group& group : reader.groups()) {
    if (group.ends.least < std::exchange(last_end, group.ends.most)) return false;
  }
  for (int group = 0; group < std::ssize(reader.groups()); ++group) {
    const std::vector<Span> spans = reader.ReadSpans(group);
    std::vector<int32_t> gone(fates.gone.count() > 0 ? spans.size() : 0);
    std::iota(gone.begin(), gone.end(), 0);
    KeepListed(fates.gone, true, spans, gone);
    if (!gone.empty() || std::ranges::any_of(spans, &Span::empty) || !ends.Of(spans).empty())
      return false;
  }
  return true;
}

class RowSplit {
 public:
  RowSplit(const Context& context, const TableState& state, StagedFiles& staging,
           const RowFates& fates)
      : context_(context),
        fates_(fates),
        open_(context, staging, StoredColumnsOf(state)),
        dormant_(context, staging, StoredColumnsOf(state)),
        closed_writer_(context, staging, StoredColumnsOf(state)),
        closed_(context),
        ends_(context, staging) {}

  // A row is stored once, with its last version. The others stay in the ends.
  void KeepLast(std::vector<Span>& versions) {
    if (versions.size() == 1 ||
        !fates_.gone.Slice(PlacesOf(versions[0].row, versions[0].row)).empty())
      return;
    const std::scoped_lock lock(mutex_);
    ends_.Add(std::span(versions).first(versions.size() - 1));
    versions.erase(versions.begin(), versions.end() - 1);
  }

  void Add(int worker, const Batch& versions) {
    const std::vector<Span> spans = SpansOf(*versions);
    std::vector<int32_t> open;
    std::vector<int32_t> closed;
    std::vector<int32_t> dormant;
    for (int32_t i = 0; i < std::ssize(spans); ++i) {
      if (spans[i].end == kForever) {
        open.push_back(i);
      } else {
        (spans[i].empty() ? dormant : closed).push_back(i);
      }
    }
    KeepListed(fates_.gone, false, spans, open);
    KeepListed(fates_.gone, false, spans, closed);
    KeepListed(fates_.dormant, true, spans, dormant);
    dormant_.Add(worker, Take(versions, dormant));
    open_.Add(worker, Take(versions, open));
    closed_.Add(versions, closed, SortKeys({Take(ColumnOf(*versions, SpanPart::kEnd), closed)}));
  }

  void Finish(Rewritten& out) {
    Append(out.rows, open_.Finish());
    Append(out.rows, dormant_.Finish());
    Pipeline by_end(context_, Then(closed_.Finish(), WithoutKeys));
    while (const auto versions = by_end.Next()) closed_writer_.Add(*versions);
    Append(out.rows, closed_writer_.Finish());
    out.ends = ends_.Finish();
  }

 private:
  Context context_;
  const RowFates& fates_;
  RowsWriter open_;
  RowsWriter dormant_;
  SpanWriter closed_writer_;
  BatchSorter closed_;
  std::mutex mutex_;
  EndsWriter ends_;
};

Rewritten RewriteFiles(const TableHandle& table, const TableState& state, const RewriteRules& rules,
                       StagedFiles& staging) {
  Rewritten out;
  RowFates fates(table.context);
  RewriteStatements(table, state, rules, staging, fates, out);

  std::vector<SpanFile> unsettled;
  {
    const EndsReader ends(table, state.ends);
    for (const SpanFile& file : ReadLedger(*table.storage, state).rows) {
      (!rules.map_rows && IsSettled(table, ends, fates, file) ? out.rows : unsettled)
          .push_back(file);
    }
  }
  RowSplit split(table.context, state, staging, fates);
  const ScanSelection selection{
      .columns = StoredColumnsOf(state),
      .keep = [&](std::vector<Span>& versions) { split.KeepLast(versions); },
      .dormant = true,
      .files = unsettled};
  ForEachBatch(table.context, Scan(table, state, selection, "compacting rows"),
               [&](int worker, const Batch& versions) {
                 split.Add(worker, rules.map_rows ? rules.map_rows(versions) : versions);
               });
  split.Finish(out);
  return out;
}

std::set<std::string> NamesOfFiles(FileTree& storage, const TableState& state) {
  std::set<std::string> names;
  for (const FileRef& file : FilesOf(storage, state)) names.insert(file.name);
  return names;
}

// Whether the commits from `base` to `head` can be put on top of its rewritten form.
bool CanRebase(const TableHandle& table, const TableState& base, const TableState& head,
               const RewriteRules& rules) {
  if (base.generation != head.generation) return false;
  if (!rules.keeps_key) return true;
  const std::set<std::string> old = NamesOfFiles(*table.storage, base);
  TableState newer = head;
  std::erase_if(newer.runs, [&](const IndexRun& run) { return old.contains(run.at(0).name); });
  std::atomic<bool> apart = base.dropped == head.dropped;
  StatementIndex(table, newer, kForever)
      .ForEachKey("looking at newer loads", [&](int /*worker*/, std::span<const Statement> of_key) {
        if (!rules.keeps_key(of_key[0].key())) apart = false;
      });
  return apart;
}

// The rows of the files as they were stored, through the mapping.
std::vector<SpanFile> MapFiles(const TableHandle& table, const TableState& state,
                               std::vector<SpanFile> files, const RewriteRules& rules,
                               StagedFiles& staging) {
  RowsWriter writer(table.context, staging, StoredColumnsOf(state));
  const ScanSelection selection{
      .columns = StoredColumnsOf(state), .dormant = true, .files = std::move(files)};
  ForEachBatch(table.context, Scan(table, {}, selection),
               [&](int worker, const Batch& rows) { writer.Add(worker, rules.map_rows(rows)); });
  return writer.Finish();
}

// Puts what was committed since `base` on top of its rewritten form.
void Rebase(const TableHandle& table, const TableState& base, const Rewritten& rewritten,
            const RewriteRules& rules, Transaction& transaction) {
  TableState& head = transaction.state();
  const std::set<std::string> replaced = NamesOfFiles(*table.storage, base);
  const auto is_replaced = [&](const FileRef& file) { return replaced.contains(file.name); };
  const auto put_below = [&](std::vector<SpanFile>& files, const std::vector<SpanFile>& older) {
    std::erase_if(files, is_replaced);
    files.insert(files.begin(), older.begin(), older.end());
  };
  Unarchive(*table.storage, head);
  if (rules.map_rows) {
    std::erase_if(head.recent.rows, is_replaced);
    head.recent.rows = MapFiles(table, head, head.recent.rows, rules, transaction.staging());
  }
  head.versions -= rewritten.versions_gone;
  head.open_versions -= rewritten.open_versions_gone;
  put_below(head.recent.rows, rewritten.rows);
  put_below(head.ends, rewritten.ends);
  std::erase_if(head.runs, [&](const IndexRun& run) { return is_replaced(run.at(0)); });
  std::erase_if(head.dropped,
                [&](LoadId id) { return std::ranges::binary_search(base.dropped, id); });

  // The split holds only if the newer commits left the cold time alone.
  bool split_holds = head.dropped.empty();
  for (const IndexRun& run : head.runs) {
    for (const RunFile& file : run) split_holds &= file.instants.least > rewritten.cold_until;
  }
  head.cold = split_holds ? rewritten.cold : IndexRun();
  head.cold_until = rewritten.cold_until;
  head.runs.insert(head.runs.begin(), {split_holds ? IndexRun() : rewritten.cold, rewritten.hot});
  std::erase_if(head.runs, [](const IndexRun& run) { return run.empty(); });
  ++head.generation;
}

}  // namespace

CommitResult Rewrite(const TableHandle& table, const CommitResult& summary,
                     const RewriteRules& rules) {
  std::optional<TableState> base;
  std::optional<StagedFiles> staging;
  Rewritten rewritten;
  return Transact(table, [&](Transaction& transaction) -> std::optional<CommitResult> {
    TableState& head = transaction.state();
    if (head.definition.columns.empty() || (rules.is_done && rules.is_done(head))) {
      return transaction.Skip(summary);
    }
    if (!base || !CanRebase(table, *base, head, rules)) {
      base.reset();
      rewritten =
          RewriteFiles(table, head, rules, staging.emplace(table.storage, head.commit() + 1));
      staging->Sync();
      base = head;
    }
    Rebase(table, *base, rewritten, rules, transaction);
    return transaction.Commit(summary, &*staging);
  });
}

}  // namespace zipchain
