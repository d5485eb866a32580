// What keeps a table fast, small and sound. The first three commands change its past, and the
// others no answer.
#pragma once

#include "table/log/log.h"

namespace zipchain {

CommitResult Erase(const TableHandle& table, const EraseOptions& options);
CommitResult Expire(const TableHandle& table, const std::string& before, bool dry_run);
// Expires what is older than a time such as "7y".
CommitResult ExpireAllBut(const TableHandle& table, const std::string& keep, bool dry_run);
CommitResult Alter(const TableHandle& table, const AlterOptions& options);

CommitResult Compact(const TableHandle& table);

// `keep` is in microseconds.
VacuumResult Vacuum(const TableHandle& table, int64_t keep, bool dry_run);

VerifyResult Verify(const TableHandle& table);

// Gives the files that zipchain has written in the table's folders, and that are not in `needed`.
// The log's entries are among them.
std::vector<std::string> FilesBeside(FileTree& storage, const std::set<std::string>& needed);

// Compaction is due when reads would open many small files, when half of the versions have their
// end apart from their row, when many dropped loads are listed, or when a month of statements has
// gathered in a new day's way.
bool IsCompactionDue(const TableHandle& table, const TableState& state);
// Vacuum is due when a file that is older than `keep` is no longer needed, or many log entries are.
bool IsVacuumDue(const TableHandle& table, const TableState& state, int64_t keep);

// An expire rewrites files and published folders, so it is due only when the history is longer than
// `keep` by a hundredth, and by a day.
bool IsExpiryDue(const TableHandle& table, const std::string& keep);

// Gives its midnight, on the table's wall clock.
std::optional<Instant> NewestLoadedDay(const TableHandle& table, const TableState& state);

// What run and follow do to a table after its loads.
struct Upkeep {
  bool compacts = true;
  std::optional<std::string> keep = "7d";  // of vacuum, if that is to run
};

// Does what is due, and gives the names of those commands.
std::vector<std::string> DoUpkeep(const TableHandle& table, const Upkeep& upkeep);

}  // namespace zipchain
