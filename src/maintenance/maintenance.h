// What keeps a table fast, small and sound. None of it changes an answer.
#pragma once

#include "table/log.h"

namespace zipchain {

// Folds the ends into the rows, parts open versions from closed ones, and moves the statements
// that a new day does not need out of its way.
CommitResult Compact(const TableHandle& table);

// `keep` is in microseconds.
VacuumResult Vacuum(const TableHandle& table, int64_t keep, bool dry_run);

VerifyResult Verify(const TableHandle& table);

// The files in the table's folders, other than log entries, that no commit from `oldest` on needs.
std::vector<std::string> Unneeded(FileTree& storage, int64_t oldest, const TableState& newest);

}  // namespace zipchain
