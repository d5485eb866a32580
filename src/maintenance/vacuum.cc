#include <set>

#include "base/error.h"
#include "history/time_text.h"
#include "import/import.h"
#include "maintenance/maintenance.h"
#include "table/log/ledger.h"

namespace zipchain {
namespace {

bool IsMadeAfter(const TableState& state, Instant since) {
  const auto time = ParseTime(state.summary.time);
  return !time || time->instant + kSecond > since;
}

// Gives the oldest commit that was still the newest at some time after `since`.
int64_t OldestInUse(FileTree& storage, const TableState& newest, Instant since) {
  int64_t commit = newest.commit();
  while (commit > newest.horizon && IsMadeAfter(CommitLog(storage).Entry(commit), since)) --commit;
  return commit;
}

void AddFilesOf(FileTree& storage, TableState state, std::set<std::string>& names) {
  std::erase_if(state.archives,
                [&](const Archive& archive) { return names.contains(archive.name); });
  for (const FileRef& file : FilesOf(storage, state)) names.insert(file.name);
}

// Gives the files that zipchain has written for the table, but for the log's entries and `needed`.
std::vector<std::string> FilesBeside(FileTree& storage, const std::set<std::string>& needed) {
  std::vector<std::string> others;
  for (const std::string folder : kTableFolders) {
    for (const std::string& name : storage.List(folder)) {
      const std::string path = Child(folder, name);
      const auto commit = CommitInName(name);
      if (commit && path != CommitLog::EntryName(*commit) && !needed.contains(path))
        others.push_back(path);
    }
  }
  return others;
}

std::optional<int64_t> CommitOfFile(const std::string& path) {
  return CommitInName(path.substr(path.find('/') + 1));
}

// The list of an import's repairs may hold what was forgotten.
bool RemovesRepairs(const TableState& state, int64_t horizon) {
  return !state.forgotten.empty() && horizon >= state.forgotten.commit;
}

}  // namespace

std::vector<std::string> Unneeded(FileTree& storage, int64_t oldest, const TableState& newest) {
  std::set<std::string> needed;
  for (int64_t commit = oldest; commit <= newest.commit(); ++commit)
    AddFilesOf(storage, CommitLog(storage).Entry(commit), needed);
  return FilesBeside(storage, needed);
}

// A file that was written for the oldest commit in use or an earlier one, and that neither it nor
// the newest has, is needed by no commit between them, unless a restore brought it back for a
// while. So this reads few entries, however many commits are kept.
bool IsVacuumDue(const TableHandle& table, const TableState& state, int64_t keep) {
  FileTree& storage = *table.storage;
  const Instant since = Now() - keep;
  int64_t oldest = keep == 0 ? state.commit() : state.horizon;
  for (int64_t latest = state.commit(); oldest < latest;) {
    const int64_t middle = (oldest + latest + 1) / 2;
    IsMadeAfter(table.log().Entry(middle), since) ? latest = middle - 1 : oldest = middle;
  }
  if (RemovesRepairs(state, oldest) && storage.Stat(kRepairFile)) return true;
  std::set<std::string> needed;
  AddFilesOf(storage, state, needed);
  AddFilesOf(storage, table.log().Entry(oldest), needed);
  const int64_t last_unneeded = oldest == state.commit() ? oldest + 1 : oldest;
  return std::ranges::any_of(FilesBeside(storage, needed), [&](const std::string& name) {
    const auto info = CommitOfFile(name) <= last_unneeded ? storage.Stat(name) : std::nullopt;
    return info && (keep == 0 || info->modified <= since);
  });
}

VacuumResult Vacuum(const TableHandle& table, int64_t keep, bool dry_run) {
  FileTree& storage = *table.storage;
  VacuumResult result;
  const CommitResult done =
      Transact(table, [&](Transaction& transaction) -> std::optional<CommitResult> {
        TableState& state = transaction.state();
        const Instant since = Now() - keep;
        result = {.dry_run = dry_run,
                  .horizon = keep == 0 ? state.commit() : OldestInUse(storage, state, since)};
        for (const std::string& name : Unneeded(storage, result.horizon, state)) {
          // A file with a later number may be staged for a commit that can still be made.
          if (CommitOfFile(name) > state.commit() + 1) continue;
          const auto info = storage.Stat(name);
          if (!info || (keep > 0 && info->modified > since)) continue;
          result.files.push_back(name);
          result.bytes += info->bytes;
        }
        if (const auto info = storage.Stat(kRepairFile);
            info && RemovesRepairs(state, result.horizon)) {
          result.files.emplace_back(kRepairFile);
          result.bytes += info->bytes;
        }
        if (result.files.empty()) result.horizon = state.horizon;
        if (dry_run || result.files.empty()) return transaction.Skip({});
        // Whoever began before this commit must now begin again, so none can commit a removed file.
        state.horizon = result.horizon;
        ++state.generation;
        try {
          return transaction.Commit(
              {.operation = "vacuum", .detail = Counted(std::ssize(result.files), "file")});
        } catch (const NotAttempted& error) {
          Fail(error.what(),
               ". Vacuum must commit before it removes anything; if the disk is full, free 1 MB on "
               "it first");
        }
      });
  result.commit = done.commit;
  result.committed = done.committed;
  for (int64_t i = 0; done.committed && i < std::ssize(result.files); ++i) {
    table.context.Report("removing files", i, std::ssize(result.files));
    storage.Remove(result.files[i]);
  }
  return result;
}

}  // namespace zipchain
