#include <arrow/record_batch.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "maintenance/maintenance.h"
#include "sort/batch_sorter.h"
#include "table/ends.h"
#include "table/index.h"
#include "table/scan.h"
#include "table/span_writer.h"
#include "table/statement_sorter.h"
#include "values/sort_key.h"

namespace zipchain {
namespace {

struct Compacted {
  std::vector<SpanFile> rows;
  std::vector<SpanFile> ends;
  IndexRun hot;
  IndexRun cold;
  Instant cold_until = kDawn;
};

// Sorts the statements of each key into hot and cold, and finds the rows that start no version.
class StatementSplit {
 public:
  StatementSplit(const TableState& state, Instant cold_until,
                 std::span<const Statement> statements) {
    std::vector<Version> versions;
    while (!statements.empty()) {
      const auto of_key = TakeKey(statements, statements[0].key());
      Fold(of_key, state.timeline(), versions);
      const Version* in_force = InForceAt(versions, cold_until);
      for (const Statement& statement : of_key) {
        const Instant unit = state.timeline().Floor(statement.instant);
        const Version* own = InForceAt(versions, unit);
        const bool starts = own != nullptr && own->start == unit && own->row == statement.row &&
                            own->opened_by == statement.load;
        (statement.instant > cold_until || (starts && own == in_force) ? hot : cold)
            .push_back(statement);
        if (starts || statement.deletes()) continue;
        dormant.push_back(
            {.hash_high = RowAsHash(statement.row, state.next_row), .row = statement.row});
      }
    }
  }

  std::vector<Statement> hot;
  std::vector<Statement> cold;
  std::vector<Statement> dormant;
};

void CompactStatements(const TableHandle& table, const TableState& state, StagedFiles& staging,
                       StatementSorter& dormant, Compacted& out) {
  const Context& context = table.context;
  if (!state.recent.loads.empty()) {
    out.cold_until =
        Midnight(state.recent.loads.back().date) - (context.tuning().hot_days * kDay) - 1;
  }
  const StatementIndex index(table, state);
  const int64_t slices = SliceCount(context, index.count());
  Pipeline splits(context, CountedTasks(slices, [&](int64_t slice) {
                    context.Report("compacting the index", slice, slices);
                    return StatementSplit(state, out.cold_until,
                                          index.Scan(PartOf(kAllHashes, slice, slices)));
                  }));
  RunWriter hot(context, staging);
  RunWriter cold(context, staging);
  while (const auto split = splits.Next()) {
    hot.Add(split->hot);
    cold.Add(split->cold);
    dormant.Add(0, split->dormant);
  }
  dormant.Seal();
  out.hot = hot.Finish();
  out.cold = cold.Finish();
}

// Whether a file would come out of compaction as it went in.
bool IsSettled(const TableHandle& table, const TableState& state, const SpanFile& file) {
  const bool large = file.count * 4 >=
                     table.context.tuning().row_group_rows * table.context.tuning().file_row_groups;
  if (!large || file.ends.empty()) return false;
  const EndsReader ends(table, state.ends);
  const SpanReader reader(*table.storage, file);
  for (int group = 0; group < std::ssize(reader.groups()); ++group) {
    if (!ends.Of(reader.ReadSpans(group)).empty()) return false;
  }
  return true;
}

class RowSplit {
 public:
  RowSplit(const Context& context, const TableState& state, StagedFiles& staging,
           const StatementSorter& needed)
      : context_(context),
        next_row_(state.next_row),
        needed_(needed),
        open_(context, staging, state.definition.columns),
        dormant_(context, staging, state.definition.columns),
        closed_writer_(context, staging, state.definition.columns),
        closed_(context),
        ends_(context, staging) {}

  // A row is stored once, with its last version. The others stay in the ends.
  void KeepLast(std::vector<Span>& versions) {
    if (versions.size() == 1) return;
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
    if (!dormant.empty()) {
      const std::vector<Statement> needed =
          needed_.Slice({RowAsHash(spans[dormant.front()].row, next_row_),
                         RowAsHash(spans[dormant.back()].row, next_row_)});
      std::erase_if(dormant, [&](int32_t i) {
        return !std::ranges::binary_search(needed, spans[i].row, {}, &Statement::row);
      });
      dormant_.Add(worker, Take(versions, dormant));
    }
    open_.Add(worker, Take(versions, open));
    closed_.Add(versions, closed, SortKeys({Take(versions->columns().back(), closed)}));
  }

  void Finish(Compacted& out) {
    Append(out.rows, open_.Finish());
    Append(out.rows, dormant_.Finish());
    Pipeline by_end(context_, Then(closed_.Finish(), WithoutKeys));
    while (const auto versions = by_end.Next()) closed_writer_.Add(*versions);
    Append(out.rows, closed_writer_.Finish());
    out.ends = ends_.Finish();
  }

 private:
  Context context_;
  RowId next_row_;
  const StatementSorter& needed_;
  RowsWriter open_;
  RowsWriter dormant_;
  SpanWriter closed_writer_;
  BatchSorter closed_;
  std::mutex mutex_;
  EndsWriter ends_;
};

Compacted Rewrite(const TableHandle& table, const TableState& state, StagedFiles& staging) {
  Compacted out;
  StagedFiles scratch(table.context);
  const Context half = table.context.WithMemory(table.context.memory() / 2);
  StatementSorter dormant(half, scratch);
  CompactStatements(table, state, staging, dormant, out);
  std::vector<SpanFile> unsettled;
  for (const SpanFile& file : ReadLedger(*table.storage, state).rows) {
    (IsSettled(table, state, file) ? out.rows : unsettled).push_back(file);
  }
  RowSplit split(table.context, state, staging, dormant);
  const ScanSelection selection{
      .columns = state.definition.columns,
      .keep = [&](std::vector<Span>& versions) { split.KeepLast(versions); },
      .dormant = true,
      .files = unsettled};
  ForEachBatch(table.context, Scan(table, state, selection, "compacting rows"),
               [&](int worker, const Batch& versions) { split.Add(worker, versions); });
  split.Finish(out);
  return out;
}

// Puts what was committed since `base` on top of its compacted form.
void Rebase(FileTree& storage, const TableState& base, const Compacted& compacted,
            TableState& head) {
  std::set<std::string> replaced;
  for (const FileRef& file : FilesOf(storage, base)) replaced.insert(file.name);
  const auto is_replaced = [&](const FileRef& file) { return replaced.contains(file.name); };
  const auto put_below = [&](std::vector<SpanFile>& files, const std::vector<SpanFile>& older) {
    std::erase_if(files, is_replaced);
    files.insert(files.begin(), older.begin(), older.end());
  };
  Unarchive(storage, head);
  put_below(head.recent.rows, compacted.rows);
  put_below(head.ends, compacted.ends);
  std::erase_if(head.runs, [&](const IndexRun& run) { return is_replaced(run.at(0)); });
  std::erase_if(head.dropped,
                [&](LoadId id) { return std::ranges::binary_search(base.dropped, id); });

  // The split holds only if the newer commits left the cold time alone.
  bool split_holds = head.dropped.empty();
  for (const IndexRun& run : head.runs) {
    for (const RunFile& file : run) split_holds &= file.instants.least > compacted.cold_until;
  }
  head.cold = split_holds ? compacted.cold : IndexRun();
  head.cold_until = compacted.cold_until;
  head.runs.insert(head.runs.begin(), {split_holds ? IndexRun() : compacted.cold, compacted.hot});
  std::erase_if(head.runs, [](const IndexRun& run) { return run.empty(); });
  ++head.generation;
}

}  // namespace

CommitResult Compact(const TableHandle& table) {
  const CommitResult summary{.operation = "compact"};
  std::optional<TableState> base;
  std::optional<StagedFiles> staging;
  Compacted compacted;
  return Transact(table, [&](Transaction& transaction) -> std::optional<CommitResult> {
    TableState& head = transaction.state();
    if (head.summary.operation == summary.operation || head.definition.columns.empty()) {
      return transaction.Skip(summary);
    }
    if (!base || base->generation != head.generation) {
      base.reset();
      compacted = Rewrite(table, head, staging.emplace(table.storage, head.commit() + 1));
      staging->Sync();
      base = head;
    }
    Rebase(*table.storage, *base, compacted, head);
    return transaction.Commit(summary, &*staging);
  });
}

}  // namespace zipchain
