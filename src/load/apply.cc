#include "load/apply.h"

#include <future>

#include "base/error.h"
#include "formats/binlog.h"
#include "load/columns.h"

namespace zipchain {
namespace {

Staged Stage(const Store& store, const LoadJob& job, const Source& source, Staging& staging,
             Staging& scratch, StatementSorter& unwritten) {
  StatementSorter candidates(store.context, scratch);
  RowsWriter rows(store.context, staging, job.state().definition.columns);
  Staged staged = job.Scan(source, 0, candidates, rows);
  candidates.Seal();
  // A small load is encoded only now, beside the probing.
  auto written =
      std::async(store.context.threads() > 1 ? std::launch::async : std::launch::deferred,
                 [&] { return rows.Finish(); });
  staged.Add(job.Refold(staged, candidates, kAllHashes, staging, unwritten));
  staged.rows = written.get();
  unwritten.Seal();
  return staged;
}

CommitResult Drop(const Store& store, const CommitResult& summary, const Period& period) {
  return Transact(store, [&](Transaction& transaction) -> std::optional<CommitResult> {
    State& state = transaction.state();
    if (state.archive && period.from <= state.archive->last_date) Unarchive(*store.storage, state);
    Plan plan;
    for (const Load& load : state.recent.loads) {
      if (period.Overlaps(load.date, load.date + 1)) plan.removed.push_back(load);
    }
    if (plan.removed.empty()) return transaction.Skip(summary);
    const Refolded refolded = Refold(store, state, plan, {}, kAllHashes,
                                     summary.dry_run ? nullptr : &transaction.staging());
    CommitResult done = summary;
    done.loads_dropped = std::ssize(plan.removed);
    done.counts = refolded.tally.counts;
    if (summary.dry_run) return transaction.Skip(done);
    Enact(store, plan,
          {.tally = refolded.tally, .statements = refolded.statements, .ends = refolded.ends},
          state, transaction.staging());
    return transaction.Commit(done);
  });
}

}  // namespace

CommitResult Apply(const Store& store, const Request& request) {
  CheckLoadOptions(request.options, IsBinlog(request.input.format));
  std::optional<Source> source;
  return Transact(store, [&](Transaction& transaction) {
    const State& base = transaction.state();
    base.timeline().ParseLoadDate(request.date, "--date");  // before standard input is taken
    if (!source) source.emplace(store.context, request.input, ExpectationOf(base.definition));
    source->RequireOneDay();
    const LoadJob job(store, base, request, source->files());
    Staging scratch(store.context);
    StatementSorter unwritten(store.context.WithMemory(store.context.memory() / 2), scratch);
    Staged staged = Stage(store, job, *source, transaction.staging(), scratch, unwritten);
    job.BlameConflict(staged, *source, 0);
    const bool accepted = job.Accept(staged, source->name());
    if (accepted && job.writes() && staged.tally.unwritten > 0) {
      staged.Add(job.Fetch(staged, *source, 0, unwritten, transaction.staging()));
    }
    return job.Commit(staged, accepted, transaction);
  });
}

CommitResult Rollback(const Store& store, const std::string& to, bool dry_run) {
  const Instant last = Timeline::ParseLastInstant(to, "--to");
  const std::string shown = last == Midnight(last) + kDay - 1 ? FormatDate(last) : FormatTime(last);
  return Drop(store, {.dry_run = dry_run, .operation = "rollback", .detail = "to " + shown},
              {.from = last + 1});
}

CommitResult DropLoad(const Store& store, const std::string& date, bool dry_run) {
  const Timeline timeline = ReadNewest(*store.storage).timeline();
  const Instant instant = timeline.ParseLoadDate(date, "--date");
  return Drop(store,
              {.dry_run = dry_run, .operation = "drop-load", .date = timeline.Format(instant)},
              Period::At(instant));
}

}  // namespace zipchain
