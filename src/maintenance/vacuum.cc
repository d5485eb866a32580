#include <set>

#include "base/error.h"
#include "import/import.h"
#include "maintenance/maintenance.h"
#include "table/log/ledger.h"
#include "values/time_text.h"

namespace zipchain {
namespace {

// The oldest commit that was still the newest at some time after `since`.
int64_t OldestInUse(FileTree& storage, const TableState& newest, Instant since) {
  int64_t commit = newest.commit();
  const auto is_recent = [&](int64_t number) {
    const auto time = ParseTime(ReadEntry(storage, number).summary.time);
    return !time || time->instant + kSecond > since;
  };
  while (commit > newest.horizon && is_recent(commit)) --commit;
  return commit;
}

}  // namespace

std::vector<std::string> Unneeded(FileTree& storage, int64_t oldest, const TableState& newest) {
  std::set<std::string> needed;
  for (int64_t commit = oldest; commit <= newest.commit(); ++commit) {
    TableState state = ReadEntry(storage, commit);
    std::erase_if(state.archives,
                  [&](const Archive& archive) { return needed.contains(archive.name); });
    for (const FileRef& file : FilesOf(storage, state)) needed.insert(file.name);
  }
  std::vector<std::string> unneeded;
  for (const std::string folder : kTableFolders) {
    for (const std::string& name : storage.List(folder)) {
      const std::string path = Child(folder, name);
      const auto commit = CommitInName(name);
      if (commit && path != EntryName(*commit) && !needed.contains(path)) unneeded.push_back(path);
    }
  }
  return unneeded;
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
          if (CommitInName(name.substr(name.find('/') + 1)) > state.commit() + 1) continue;
          const auto info = storage.Stat(name);
          if (!info || (keep > 0 && info->modified > since)) continue;
          result.files.push_back(name);
          result.bytes += info->bytes;
        }
        // It may have what was forgotten.
        if (const auto info = storage.Stat(kRepairFile);
            info && !state.forgotten.empty() && result.horizon >= state.forgotten.commit) {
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
