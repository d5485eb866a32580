#include "import/import.h"

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>

#include "base/error.h"
#include "base/parallel.h"
#include "bind/columns.h"
#include "bind/hints.h"
#include "bind/instants.h"
#include "import/repairs.h"
#include "load/job.h"
#include "table/log/ledger.h"
#include "table/rows/ends.h"
#include "table/rows/hidden_columns.h"
#include "values/time_options.h"

namespace zipchain {
namespace {

// What a date adds to its load. For snapshots it is the difference from the date before.
struct LoadSum {
  LoadId load = 0;
  int64_t statements = 0;
  uint64_t digest = 0;
  Bounds<Instant> instants;
};

// What one slice of keys gives.
struct Adopted {
  KeyChanges changes;
  std::deque<std::vector<RowInterval>> written;  // of each key
  std::vector<RowInterval> repairs;
  std::map<Instant, LoadSum> sums;  // by the date of the load
  FoldedChanges folded;
};

// Tables give 0001-01-01, 1900-01-01 or 1970-01-01 as the start of what has always been. No job ran
// on each day since, so up to here only the days with a change count as snapshots.
constexpr Instant kFirstNightlyDay = StartOfYear(1971);
// A later last snapshot is a slip, which would make a load of every day up to it.
constexpr Instant kLastNightlyDay = StartOfYear(2200);
// A table with more times than this has taken them from its rows, and not from its job's clock.
constexpr size_t kMostSnapshots = 100'000;

// A row is written with the interval that it claims, or with an empty one if that makes no sense.
RowInterval AsWritten(const ImportedVersion& imported, RowId first_row) {
  const bool sensible = imported.start != kUnknown && imported.start < imported.end;
  return sensible ? RowInterval{first_row + imported.row, imported.start, imported.end}
                  : RowInterval{first_row + imported.row, 0, 0};
}

class Importer {
 public:
  Importer(const TableHandle& table, Transaction& transaction, const OpenedInput& source,
           const ImportOptions& options)
      : table_(table),
        transaction_(transaction),
        state_(transaction.state()),
        options_(options),
        old_loads_(ReadLoads(*table.storage, state_)),
        inspection_(table.context, source, state_, options.style),
        repairs_(table.context) {}

  std::optional<CommitResult> Run(bool had_zone, ImportResult& result) {
    if (!state_.forgotten.empty())
      Refuse("an import could bring back what the table's ", state_.forgotten.operation,
             " forgot; init a new table");
    StagedLoad staged = Stage();
    const AuditResult audit = inspection_.Result();
    const std::string& name = inspection_.source().name();
    if (audit.rows == 0) Refuse(name, " has no rows to import");
    if (!audit.faults.empty() && !options_.repair) {
      const Finding& fault = audit.faults[0];
      const bool may_repeat_hours =
          state_.time_model().grain == Grain::kTimestamp &&
          std::ranges::count(audit.faults, "end_before_start", &Finding::kind) > 0;
      Refuse(name, " has faults, among them ", fault.count, " of the kind ", fault.kind,
             ", such as ", fault.examples.at(0),
             "; list them with audit, check the table's --interval and --open-end, and mend them "
             "with --repair",
             may_repeat_hours
                 ? ". If a version ends before its start because the clocks went back, "
                   "import into a table of --grain instant instead"
                 : "");
    }
    const std::vector<Load> loads = Loads();
    result.loads = std::ssize(loads);
    CommitResult summary{.operation = "import",
                         .detail = options_.snapshot ? "snapshots" : "changes",
                         .counts = {.rows = audit.rows}};
    if (!old_loads_.empty()) {
      RequireImported(loads);
      summary.counts.unchanged = audit.rows;
      return transaction_.Skip(summary);
    }
    if (!audit.faults.empty()) {
      // It might be the old table itself, or the only record of an earlier repair.
      if (!options_.repair_file.empty() &&
          OpenFileTree(options_.repair_file)->Stat("").value_or(FileInfo()).bytes > 0) {
        WrongCall("--repair-file ", Quoted(options_.repair_file), " exists; name a new file");
      }
      result.repair_file =
          options_.repair_file.empty() ? table_.storage->Locate(kRepairFile) : options_.repair_file;
      result.repaired = repairs_.Write(inspection_, state_.definition, result.repair_file);
    }
    inspection_.source().RequireUnchanged();
    AdoptZone(inspection_.source().zone().used(), state_.definition);
    if (!had_zone) summary.time_zone_set = state_.definition.options.time_zone;
    summary.counts.opened = staged.tally.versions;
    summary.counts.closed = staged.tally.versions - staged.tally.open_versions;
    Unarchive(*table_.storage, state_);
    state_.recent.loads = loads;
    state_.definition.parts = inspection_.parts();
    if (!loads.empty()) state_.next_load = std::ranges::max(loads, {}, &Load::id).id + 1;
    // It can hold only statements of loads that were dropped.
    state_.cold.clear();
    ApplyToState(table_, {}, staged, state_, transaction_.staging());
    return transaction_.Commit(summary);
  }

 private:
  // At the finer grains, each time at which anything changed is that of a snapshot.
  Instant DateOf(Instant instant) const {
    const TimeModel& time_model = state_.time_model();
    return options_.snapshot ? time_model.Floor(instant)
                             : time_model.OfWallClock(Midnight(time_model.WallClockOf(instant)));
  }

  // The slices number the loads as they meet them, since only a load's date gives its rank.
  LoadId LoadOf(Instant date) const {
    const std::scoped_lock lock(mutex_);
    const LoadId next = state_.next_load + static_cast<LoadId>(load_ids_.size());
    const LoadId id = load_ids_.try_emplace(date, next).first->second;
    if (load_ids_.size() > kMostSnapshots && options_.snapshot &&
        state_.time_model().grain != Grain::kDay)
      Refuse(inspection_.source().name(), " changes at more than ", kMostSnapshots,
             " times, which cannot each be a snapshot; import it without --snapshot");
    return id;
  }

  void Say(Statement& statement, const Statement* previous, Adopted& out) const {
    const auto [entry, is_new] = out.sums.try_emplace(DateOf(statement.instant));
    LoadSum& sum = entry->second;
    if (is_new) sum.load = LoadOf(entry->first);
    statement.load = sum.load;
    sum.instants.Include(statement.instant);
    const auto count = [&](const Statement* said, int sign) {
      if (said == nullptr || (options_.snapshot && said->deletes())) return;
      sum.statements += sign;
      sum.digest += sign * DigestOf(*said, options_.snapshot);
    };
    count(&statement, 1);
    if (options_.snapshot) count(previous, -1);
  }

  void AdoptKey(KeyHash key, std::span<const ImportedVersion> imported_versions,
                const std::vector<ImportedVersion>& mended, Adopted& out) const {
    const TimeModel& time_model = state_.time_model();
    RevisedStatements& statements = out.changes.after;
    const size_t first = statements.all.size();
    const auto state = [&](Instant start, uint64_t fingerprint, RowId row, RowTags tags) {
      Statement statement{key.high,    key.low, 0,     time_model.InstantOfDate(start),
                          fingerprint, row,     false, tags};
      const Statement* previous = statements.all.size() == first ? nullptr : &statements.all.back();
      if (options_.snapshot && statement.Repeats(previous != nullptr ? *previous : Statement()))
        return;
      Say(statement, previous, out);
      statements.Add(statement, StatementAge::kNew);
    };
    for (size_t i = 0; i < mended.size(); ++i) {
      state(mended[i].start, mended[i].fingerprint, state_.next_row + mended[i].row,
            mended[i].tags);
      const Instant next = i + 1 < mended.size() ? mended[i + 1].start : kOpenEnd;
      if (mended[i].end != next) state(mended[i].end, 0, kNoRow, {});
    }
    std::vector<RowInterval> kept(mended.begin(), mended.end());
    std::ranges::sort(kept);
    std::vector<RowInterval>& written = out.written.emplace_back();
    for (const ImportedVersion& imported : imported_versions) {
      if (const RowInterval interval = AsWritten(imported, state_.next_row); !interval.empty())
        written.push_back(interval);
      const auto now = std::ranges::lower_bound(kept, imported.row, {}, &RowInterval::row);
      const RowInterval repair =
          now != kept.end() && now->row == imported.row ? *now : RowInterval{imported.row, 0, 0};
      if (repair != imported || repair.empty()) out.repairs.push_back(repair);
    }
    out.changes.keys.push_back({.written = written, .after_end = statements.all.size()});
  }

  StagedLoad Stage() {
    const Context& context = table_.context;
    const bool writes = old_loads_.empty();
    RowsWriter rows(context, transaction_.staging(), state_.definition.columns);
    inspection_.Scan([&](int worker, const ClaimedRows& found) {
      std::vector<RowInterval> intervals;
      for (const int32_t i : found.keyed)
        intervals.push_back(AsWritten(found.imported_versions[i], state_.next_row));
      if (writes && !intervals.empty())
        rows.Add(worker, WithIntervals(state_.definition.columns, Take(found.values, found.keyed),
                                       intervals));
    });
    StagedLoad staged{.end = state_.next_row + inspection_.ordinals(), .rows = rows.Finish()};
    Pipeline slices(
        context, CountedTasks(inspection_.slices(), [&](int64_t slice) {
          Adopted adopted;
          inspection_.ReviewSlice(
              slice, [&](KeyHash key, std::span<const ImportedVersion> imported_versions,
                         const KeyReview& review) {
                AdoptKey(key, imported_versions, review.mended(), adopted);
              });
          adopted.folded = FoldChanges(std::move(adopted.changes), {state_.time_model()});
          return adopted;
        }));
    RefoldWriter writer(context, writes ? &transaction_.staging() : nullptr);
    while (const auto adopted = slices.Next()) {
      writer.Add(adopted->folded);
      repairs_.Add(adopted->repairs);
      for (const auto& [date, sum] : adopted->sums) {
        sums_[date].statements += sum.statements;
        sums_[date].digest += sum.digest;
        sums_[date].instants.Include(sum.instants);
      }
    }
    const Refolded refolded = writer.Finish();
    staged.Add({.tally = refolded.tally, .statements = refolded.statements, .ends = refolded.ends});
    return staged;
  }

  std::vector<Load> Loads() {
    const TimeModel& time_model = state_.time_model();
    if (options_.snapshot && !sums_.empty()) {
      const Instant last = DateOf(ParseLoadDate(time_model, options_.date, "--date"));
      if (last >= time_model.limit())
        Refuse("--date ", time_model.Format(last), " is not before the open end");
      if (last > kLastNightlyDay)
        Refuse("--date ", time_model.Format(last), " is after ", FormatDate(kLastNightlyDay),
               "; give the day of the last snapshot");
      if (sums_.rbegin()->first > last) {
        Refuse(inspection_.source().name(), " has a change on ",
               time_model.Format(sums_.rbegin()->first), ", after --date ", time_model.Format(last),
               "; give the date of its last load");
      }
      const auto nightly = sums_.lower_bound(kFirstNightlyDay);
      const bool fills_days = time_model.grain == Grain::kDay && nightly != sums_.end();
      for (Instant day = fills_days ? nightly->first : last; day <= last; day += kDay)
        sums_[day].instants.Include(time_model.InstantOfDate(day));
    }
    std::vector<Load> loads;
    for (const auto& [date, sum] : sums_) {
      Load load{.id = LoadOf(date),
                .date = date,
                .snapshot = options_.snapshot,
                .statements = sum.statements,
                .digest = sum.digest,
                .instants = sum.instants};
      if (options_.snapshot && !loads.empty()) {
        load.statements += loads.back().statements;
        load.digest += loads.back().digest;
      }
      loads.push_back(load);
    }
    return loads;
  }

  // The same import again does nothing.
  void RequireImported(const std::vector<Load>& loads) const {
    for (const Load& load : loads) {
      const auto old = std::ranges::lower_bound(old_loads_, load.date, {}, &Load::date);
      if (old != old_loads_.end() && old->date == load.date && old->snapshot == load.snapshot &&
          old->digest == load.digest)
        continue;
      Refuse("the table already has loads, and import needs an empty one; init a new table");
    }
  }

  const TableHandle& table_;
  Transaction& transaction_;
  TableState& state_;
  const ImportOptions& options_;
  std::vector<Load> old_loads_;
  HistoryInspection inspection_;
  RepairList repairs_;
  std::map<Instant, LoadSum> sums_;
  mutable std::mutex mutex_;
  mutable std::map<Instant, LoadId> load_ids_;
};

}  // namespace

ImportResult Import(const TableHandle& table, const Input& input, const ImportOptions& options) {
  if (options.snapshot == options.date.empty())
    WrongCall("--snapshot and --date go together: the date is that of the last snapshot");
  const TableState state = table.log().Head();
  const TimeModel& time_model = state.time_model();
  if (options.snapshot) ParseLoadDate(time_model, options.date, "--date");
  // A stream can be read only once, however many tries there are.
  TableHints hints = HintsOf(state.definition, input);
  hints.other_folders = TableHints::OtherFolders::kRefuse;
  const OpenedInput source(table.context, input, hints);
  ImportResult result;
  static_cast<CommitResult&>(result) = Transact(table, [&](Transaction& transaction) {
    const bool had_zone = !transaction.state().definition.options.time_zone.empty();
    SettleZone(input, transaction.state().definition);
    return Importer(table, transaction, source, options).Run(had_zone, result);
  });
  Append(result.warnings, source.warnings());
  return result;
}

}  // namespace zipchain
