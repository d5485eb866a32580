#include "load/apply.h"

#include <future>

#include "base/error.h"
#include "input/feeds/binlog.h"
#include "load/columns.h"
#include "table/ledger.h"

namespace zipchain {
namespace {

StagedLoad Stage(const TableHandle& table, const LoadJob& job, const OpenedInput& source,
                 StagedFiles& staging, RecordSorter<UnwrittenRow>& unwritten) {
  Candidates candidates(table.context);
  RowsWriter rows(table.context, staging, job.state().definition.columns);
  StagedLoad staged = job.Scan(source, 0, candidates, rows);
  candidates.Seal();
  // A small load is encoded only now, beside the probing.
  auto written =
      std::async(table.context.threads() > 1 ? std::launch::async : std::launch::deferred,
                 [&] { return rows.Finish(); });
  staged.Add(job.Refold(staged, candidates, kAllPlaces, staging, unwritten));
  staged.rows = written.get();
  unwritten.Seal();
  return staged;
}

CommitResult Drop(const TableHandle& table, const CommitResult& summary, const Period& period) {
  return Transact(table, [&](Transaction& transaction) -> std::optional<CommitResult> {
    TableState& state = transaction.state();
    const LoadPlan plan{.removed = LoadsDated(*table.storage, state, period)};
    if (plan.removed.empty()) return transaction.Skip(summary);
    const Refolded refolded = Refold(table, state, plan, {}, kAllPlaces,
                                     summary.dry_run ? nullptr : &transaction.staging());
    CommitResult done = summary;
    done.loads_dropped = std::ssize(plan.removed);
    done.counts = refolded.tally.counts;
    if (summary.dry_run) return transaction.Skip(done);
    Enact(table, plan,
          {.tally = refolded.tally, .statements = refolded.statements, .ends = refolded.ends},
          state, transaction.staging());
    return transaction.Commit(done);
  });
}

}  // namespace

CommitResult Apply(const TableHandle& table, const LoadRequest& request) {
  CheckLoadOptions(request.options, IsBinlog(request.input.format));
  std::optional<OpenedInput> source;
  return Transact(table, [&](Transaction& transaction) {
    const TableState& base = transaction.state();
    base.timeline().ParseLoadDate(request.date, "--date");  // before standard input is taken
    if (!source) source.emplace(table.context, request.input, HintsOf(base.definition));
    source->RequireOneDay();
    const LoadJob job(table, base, request, source->files());
    RecordSorter<UnwrittenRow> unwritten(table.context, table.context.memory().side_sort());
    StagedLoad staged = Stage(table, job, *source, transaction.staging(), unwritten);
    job.BlameConflict(staged, *source, 0);
    const bool accepted = job.Accept(staged, source->name());
    if (accepted && job.writes() && staged.tally.unwritten > 0) {
      staged.Add(job.Fetch(staged, *source, 0, unwritten, transaction.staging()));
    }
    return job.Commit(staged, accepted, transaction);
  });
}

CommitResult Rollback(const TableHandle& table, const std::string& to, bool dry_run) {
  const Instant last = Timeline::ParseLastInstant(to, "--to");
  const std::string shown = last == Midnight(last) + kDay - 1 ? FormatDate(last) : FormatTime(last);
  return Drop(table, {.dry_run = dry_run, .operation = "rollback", .detail = "to " + shown},
              {.from = last + 1});
}

CommitResult DropLoad(const TableHandle& table, const std::string& date, bool dry_run) {
  const Timeline timeline = ReadNewest(*table.storage).timeline();
  const Instant instant = timeline.ParseLoadDate(date, "--date");
  return Drop(table,
              {.dry_run = dry_run, .operation = "drop-load", .date = timeline.Format(instant)},
              Period::At(instant));
}

}  // namespace zipchain
