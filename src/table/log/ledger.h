// The lists of loads and of rows files. The newest lines are in the log entry, and the others in
// archives, which merge as the index's runs do: so a line is written again only a few times.
//
// The two lists have archives of their own, since a reader needs every rows file and no load. An
// archive is never edited. It may hold loads that were dropped since, which no reader is given.
#pragma once

#include "storage/staged_files.h"
#include "table/log/state.h"

namespace zipchain {

std::vector<RowsFile> ReadRowsFiles(FileTree& storage, const TableState& state);

// These four give loads by rank. All but the first read only the pages that may hold such a load.
std::vector<Load> ReadLoads(FileTree& storage, const TableState& state);
std::vector<Load> LoadsDated(FileTree& storage, const TableState& state, const Period& dates);
std::vector<Load> SnapshotsSince(FileTree& storage, const TableState& state, Instant instant);
std::vector<Load> LoadsStatingAfter(FileTree& storage, const TableState& state, Instant instant);

// Of the loads that pass the test, gives the one that was committed last among those of the latest
// date. It reads no older archive if a recent load passes.
std::optional<Load> LastLoad(FileTree& storage, const TableState& state,
                             const std::function<bool(const Load&)>& test);

// Gives some of the loads' dates, ascending: the first, the last, and at least one of each day of
// the table's wall clock that has a load.
std::vector<Instant> DatesOfLoadedDays(FileTree& storage, const TableState& state);

// Gives a function that finds the rank of a load by its id, and is safe to share between threads.
std::function<const LoadRank&(LoadId)> RanksOfLoads(std::shared_ptr<FileTree> storage,
                                                    const TableState& state,
                                                    const std::vector<Load>& added);

// Makes `state.recent` the whole ledger.
void Unarchive(FileTree& storage, TableState& state);
// Makes `state.recent.rows` the whole list of rows files.
void UnarchiveRowsFiles(FileTree& storage, TableState& state);
// Moves lines out of `state.recent` if it has grown long.
void ArchiveOldLines(const Context& context, TableState& state, StagedFiles& staging);

// Every file that is needed to read or restore a commit.
std::vector<FileRef> FilesOf(FileTree& storage, const TableState& state);

}  // namespace zipchain
