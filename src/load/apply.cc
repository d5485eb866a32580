#include "load/apply.h"

#include <future>

#include "base/error.h"
#include "bind/columns.h"
#include "input/input_unit.h"
#include "load/from_database.h"
#include "load/guards.h"
#include "load/option_checks.h"
#include "table/log/ledger.h"
#include "table/parts.h"
#include "values/time_options.h"

namespace zipchain {
namespace {

void Discard(const StagedLoad& refolded, StagedFiles& staging) {
  for (const RunFile& file : refolded.statements) staging.Discard(file.name);
  for (const RowsFile& file : refolded.ends) staging.Discard(file.name);
}

// Scans and refolds, and fills `pending`.
StagedLoad Stage(const TableHandle& table, const LoadJob& job, const OpenedInput& source,
                 StagedFiles& staging, StagedFiles& scratch,
                 std::unique_ptr<PendingWork>& pending) {
  const std::unique_ptr<Checklist> checklist = job.ChecklistFor(true);
  Candidates candidates(table.context);
  RowsWriter rows(table.context, staging, job.state().definition.columns);
  StagedLoad staged = job.Scan(source, 0, checklist.get(), candidates, rows, scratch);
  candidates.Seal();
  // A small load is encoded only now, beside the probing.
  auto written =
      std::async(table.context.threads() > 1 ? std::launch::async : std::launch::deferred,
                 [&] { return rows.Finish(); });
  const auto refold = [&] {
    pending = std::make_unique<PendingWork>(table.context);
    return job.Refold(staged, candidates, checklist.get(), kFullRange, staging, *pending);
  };
  StagedLoad refolded = refold();
  staged.rows = written.get();
  if (checklist && !checklist->Confirm()) {
    Discard(refolded, staging);
    job.Rescan(source, *checklist, candidates);
    refolded = refold();
  }
  staged.Add(refolded);
  if (checklist) staged.tally.Add(checklist->Tally());
  pending->unwritten.Seal();
  pending->deferred.Seal();
  return staged;
}

CommitResult Drop(const TableHandle& table, const CommitResult& summary, const Period& period,
                  const DropOptions& only = {}) {
  return Transact(table, [&](Transaction& transaction) -> std::optional<CommitResult> {
    TableState& state = transaction.state();
    LoadPlan plan{.removed = LoadsDated(*table.storage, state, period)};
    CheckLoadNames(state.definition, !only.parts.empty(), only.batch);
    const std::vector<std::string> parts = PartsNamed(state.definition, only.parts);
    std::erase_if(plan.removed, [&](const Load& load) {
      if (parts.empty() && only.batch.empty()) return false;
      return load.of_part ? !std::ranges::binary_search(parts, load.name)
                          : only.batch.empty() || load.name != only.batch;
    });
    if (plan.removed.empty()) return transaction.Skip(summary);
    CheckNotFrozen(plan, state);
    StagedFiles* staging = summary.dry_run ? nullptr : &transaction.staging();
    StagedFiles scratch(table.context);
    PendingWork pending(table.context);
    const Refolded refolded = Refold(table, state, plan, {}, kFullRange, pending, staging);
    StagedLoad staged{
        .tally = refolded.tally, .statements = refolded.statements, .ends = refolded.ends};
    pending.deferred.Seal();
    CompleteDeferred(table, state, plan, pending.deferred, scratch, staging, staged);

    CheckRefolded(staged.tally, state, "this");
    CommitResult done = summary;
    done.loads_dropped = std::ssize(plan.removed);
    done.counts = staged.tally.counts;
    if (summary.dry_run) return transaction.Skip(done);
    ApplyToState(table, plan, staged, state, transaction.staging());
    return transaction.Commit(done);
  });
}

}  // namespace

CommitResult Apply(const TableHandle& table, LoadRequest request,
                   std::optional<OpenedInput> source) {
  if (request.input.day.empty() && !source) request.input.day = request.date;
  const std::unique_ptr<Source> origin = OpenSource(table.context, request.input);
  const SourceTraits traits = origin->traits();
  // The settings of a table that a cursor loads must still let a file correct it.
  if (!traits.is_database && FindName(request.input.shared_options, "cursor"))
    request.options.cursor = {};
  CheckLoadOptions(request.options, traits);
  if (request.options.require_success) origin->RequireSuccess();
  if (traits.is_database && !source)
    return ApplyFromDatabase(table, request, origin->Fingerprint().value());
  return ApplyRows(table, request, traits, std::move(source));
}

CommitResult ApplyRows(const TableHandle& table, const LoadRequest& request, SourceTraits traits,
                       std::optional<OpenedInput> source) {
  const auto attempt = [&](Transaction& transaction) {
    const TableState& base = transaction.state();
    if (request.require_base) request.require_base(base);
    ParseLoadDate(base.time_model(), request.date, "--date");  // before standard input is taken
    if (!source) source.emplace(table.context, request.input, HintsOfLoad(table, base, request));
    source->RequireOneDay();
    const LoadJob job(table, base, request, traits, source->files());
    StagedFiles scratch(table.context);
    std::unique_ptr<PendingWork> pending;
    StagedLoad staged = Stage(table, job, *source, transaction.staging(), scratch, pending);
    const auto accept = [&] {
      job.BlameConflict(staged, *source, 0);
      return job.Accept(staged, source->name());
    };
    const auto commit = [&](bool accepted) {
      source->RequireUnchanged();
      return job.Commit(staged, accepted, transaction);
    };
    if (!accept()) return commit(false);
    if (staged.tally.unwritten > 0)
      staged.Add(job.Fetch(staged, *source, 0, pending->unwritten, transaction.staging(), scratch));
    const bool was_unfinished = staged.tally.deferred > 0;
    job.Complete(staged, pending->deferred, transaction.staging(), scratch);
    return commit(!was_unfinished || accept());
  };
  CommitResult result = Transact(table, attempt);
  Append(result.warnings, source.value().warnings());
  return result;
}

CommitResult Rollback(const TableHandle& table, const std::string& to, bool dry_run) {
  const TimeModel time_model = table.log().Head().time_model();
  const Instant last = ParseLastInstant(time_model, to, "--to");
  const std::string shown =
      (last == time_model.EndOfDay(last) ? FormatDate : FormatTime)(time_model.WallClockOf(last));
  return Drop(table, {.dry_run = dry_run, .operation = "rollback", .detail = "to " + shown},
              {.from = last + 1});
}

CommitResult DropLoads(const TableHandle& table, const DropOptions& options) {
  const TimeModel time_model = table.log().Head().time_model();
  const Instant instant = ParseLoadDate(time_model, options.date, "--date");
  std::vector<std::string> names;
  for (const std::string& part : options.parts) names.push_back("part " + part);
  if (!options.batch.empty()) names.push_back("batch " + options.batch);
  return Drop(table,
              {.dry_run = options.dry_run,
               .operation = "drop-load",
               .date = time_model.Format(instant),
               .detail = Join(names)},
              Period::At(instant), options);
}

}  // namespace zipchain
