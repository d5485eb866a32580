// The lists of loads and of rows files. The newest lines are in the log entry, and the others in
// archives, which merge as the index's runs do: so a line is written again only a few times.
//
// An archive is never edited. It may hold loads that were dropped since, which no reader is given.
#pragma once

#include "storage/staged_files.h"
#include "table/log/state.h"

namespace zipchain {

// All of it.
Ledger ReadLedger(FileTree& storage, const TableState& state);

// These two are by rank, and read only the archives that may hold such a load.
std::vector<Load> LoadsDated(FileTree& storage, const TableState& state, const Period& dates);
std::vector<Load> SnapshotsSince(FileTree& storage, const TableState& state, Instant instant);

// Makes `state.recent` the whole ledger.
void Unarchive(FileTree& storage, TableState& state);
// Moves lines out of `state.recent` if it has grown long.
void ArchiveOldLoads(const Context& context, TableState& state, StagedFiles& staging);

// Every file that a commit needs.
std::vector<FileRef> FilesOf(FileTree& storage, const TableState& state);

}  // namespace zipchain
