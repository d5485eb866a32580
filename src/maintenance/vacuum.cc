// Vacuum commits, then raises the log's boundary, and only then removes files and entries. So a
// kill at any step leaves only files that nothing needs, which the next vacuum removes.

#include <set>

#include "base/error.h"
#include "history/time_text.h"
#include "import/import.h"
#include "maintenance/maintenance.h"
#include "table/log/boundary.h"
#include "table/log/ledger.h"
#include "table/log/summaries.h"

namespace zipchain {
namespace {

bool IsMadeAfter(const TableState& state, Instant since) {
  const auto time = ParseTime(state.summary.time);
  return !time || time->instant + kSecond > since;
}

// Gives the oldest commit that was still the newest at some time after `since`. If the clock has
// gone back, the bisection may give an older one, and never a newer.
int64_t OldestInUse(const CommitLog& log, const TableState& newest, Instant since) {
  int64_t oldest = newest.horizon;
  for (int64_t latest = newest.commit(); oldest < latest;) {
    const int64_t middle = (oldest + latest + 1) / 2;
    IsMadeAfter(log.BareEntry(middle), since) ? latest = middle - 1 : oldest = middle;
  }
  return oldest;
}

// Gives names among which is every file that was written for a commit up to `oldest` + 1, and that
// a commit from `oldest` on needs. Such a file is in one of those two commits, unless a restore has
// brought it back or a rewrite that began earlier has committed it. So few entries are read.
std::set<std::string> OldFilesInUse(const TableHandle& table, int64_t oldest,
                                    const TableState& newest) {
  std::set<std::string> names;
  const auto add = [&](TableState state) {
    const auto is_known = [&](const Archive& archive) { return names.contains(archive.name); };
    std::erase_if(state.archives, is_known);
    std::erase_if(state.rows_archives, is_known);
    for (const FileRef& file : FilesOf(*table.storage, state)) names.insert(file.name);
  };
  add(newest);
  for (const FileRef& file : newest.summaries) names.insert(file.name);
  if (oldest == newest.commit()) return names;
  const TableState first = table.log().Entry(oldest);
  add(first);
  add(table.log().Entry(oldest + 1));
  table.log().ForEachRewrite(first, newest, add);
  return names;
}

std::optional<int64_t> CommitOfFile(const std::string& path) {
  return CommitInName(path.substr(path.find('/') + 1));
}

// The list of an import's repairs may hold what was forgotten.
bool RemovesRepairs(const TableState& state, int64_t horizon) {
  return !state.forgotten.empty() && horizon >= state.forgotten.commit;
}

// A program of an older format knows no boundary. If one is still loading when the table is
// upgraded, the name that it will try must stay taken.
bool FencesOlderWriters(const TableState& state, int64_t commit) {
  constexpr int64_t kFenceEntries = 16;
  return state.upgraded > 0 && commit <= state.upgraded && commit > state.upgraded - kFenceEntries;
}

// What a vacuum of one state may remove.
class VacuumPlan {
 public:
  VacuumPlan(const TableHandle& table, const TableState& state, int64_t keep)
      : table_(table),
        state_(state),
        since_(keep == 0 ? kOpenEnd : Now() - keep),
        horizon_(keep == 0 ? state.commit() : OldestInUse(table.log(), state, since_)),
        unneeded_(FilesBeside(*table.storage, OldFilesInUse(table, horizon_, state))) {}

  int64_t horizon() const { return horizon_; }

  // A vacuum adds an entry itself, so a few old ones are no reason for it.
  bool HasManyOldEntries() const {
    return horizon_ - state_.boundary() >= 4 * table_.context.tuning().recent_loads;
  }

  // Adds the files other than entries, until `result` has `most`.
  void AddFiles(VacuumResult& result, size_t most = SIZE_MAX) const {
    for (const std::string& name : unneeded_) {
      if (result.files.size() >= most) return;
      // A file with a later number is young, or is staged for a commit that can still be made.
      if (!CommitOfEntry(name) && CommitOfFile(name) <= horizon_ + 1) Add(name, since_, result);
    }
    if (RemovesRepairs(state_, horizon_)) Add(kRepairFile, kOpenEnd, result);
  }

  // Adds the entries below `boundary`, and the files of summaries that are merged on the way there.
  void AddEntries(int64_t boundary, VacuumResult& result) const {
    for (const std::string& name : unneeded_) {
      const auto commit = CommitOfEntry(name);
      if (commit && *commit < boundary && !FencesOlderWriters(state_, *commit))
        Add(name, kOpenEnd, result);
    }
    for (const FileRef& file : SummariesToMerge(state_, boundary)) Add(file.name, kOpenEnd, result);
  }

 private:
  void Add(const std::string& name, Instant youngest, VacuumResult& result) const {
    const auto info = table_.storage->Stat(name);
    if (!info || info->modified > youngest) return;
    result.files.push_back(name);
    result.bytes += info->bytes;
  }

  const TableHandle& table_;
  const TableState& state_;
  Instant since_;
  int64_t horizon_;
  std::vector<std::string> unneeded_;
};

std::optional<CommitResult> CommitVacuum(const TableHandle& table, Transaction& transaction,
                                         const VacuumResult& result) {
  TableState& state = transaction.state();
  // Whoever began before this commit must now begin again, so none can commit a removed file.
  ++state.generation;
  ++state.vacuums;
  state.horizon = result.horizon;
  state.newest_date = table.log().NewestDateEver(state);
  const auto entry_of = [&](int64_t commit) {
    table.context.Report("summarizing the log", commit, result.horizon);
    return table.log().BareEntryOrLost(commit);
  };
  try {
    ExtendSummaries(state, result.horizon, entry_of, transaction.staging());
    return transaction.Commit(
        {.operation = "vacuum", .detail = Counted(std::ssize(result.files), "file")});
  } catch (const std::exception& error) {
    const arrow::Status status = ToStatus(error);
    if (KindOf(status) != ErrorKind::kFailed || ReasonOf(status) == kCommitUnknown) throw;
    Fail(error.what(),
         ". Vacuum must commit before it removes anything; if the disk is full, free 1 MB on "
         "it first");
  }
}

}  // namespace

std::vector<std::string> FilesBeside(FileTree& storage, const std::set<std::string>& needed) {
  std::vector<std::string> others;
  for (const std::string folder : kTableFolders) {
    for (const std::string& name : storage.List(folder)) {
      const std::string path = Child(folder, name);
      if (CommitInName(name) && !needed.contains(path)) others.push_back(path);
    }
  }
  return others;
}

bool IsVacuumDue(const TableHandle& table, const TableState& state, int64_t keep) {
  const VacuumPlan plan(table, state, keep);
  VacuumResult first;
  plan.AddFiles(first, 1);
  return !first.files.empty() || plan.HasManyOldEntries();
}

VacuumResult Vacuum(const TableHandle& table, int64_t keep, bool dry_run) {
  CorrectHint(*table.storage, *table.last_seen);
  VacuumResult result;
  int64_t boundary = 0;
  const CommitResult done =
      Transact(table, [&](Transaction& transaction) -> std::optional<CommitResult> {
        const TableState& state = transaction.state();
        const VacuumPlan plan(table, state, keep);
        result = {.dry_run = dry_run};
        plan.AddFiles(result);
        const bool commits = !result.files.empty() || plan.HasManyOldEntries();
        result.horizon = commits ? plan.horizon() : state.horizon;
        // With no commit, the entries are those that a killed vacuum or a stalled writer has left.
        boundary = commits ? plan.horizon() : state.boundary();
        plan.AddEntries(boundary, result);
        return commits && !dry_run ? CommitVacuum(table, transaction, result)
                                   : transaction.Skip({});
      });
  result.commit = done.commit;
  result.committed = done.committed;
  if (dry_run) return result;
  if (boundary > 0) {
    for (const std::string& name : RaiseBoundary(*table.storage, boundary))
      table.storage->Remove(name);
  }
  for (int64_t i = 0; i < std::ssize(result.files); ++i) {
    table.context.Report("removing files", i, std::ssize(result.files));
    table.storage->Remove(result.files[i]);
  }
  return result;
}

}  // namespace zipchain
