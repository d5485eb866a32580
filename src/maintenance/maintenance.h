// What keeps a table fast, small and sound. The first three commands change its past, and the
// others no answer.
#pragma once

#include "table/log/log.h"

namespace zipchain {

CommitResult Erase(const TableHandle& table, const EraseOptions& options);
CommitResult Expire(const TableHandle& table, const std::string& before, bool dry_run);
CommitResult Alter(const TableHandle& table, const AlterOptions& options);

CommitResult Compact(const TableHandle& table);

// `keep` is in microseconds.
VacuumResult Vacuum(const TableHandle& table, int64_t keep, bool dry_run);

VerifyResult Verify(const TableHandle& table);

// The files in the table's folders, other than log entries, that no commit from `oldest` on needs.
std::vector<std::string> Unneeded(FileTree& storage, int64_t oldest, const TableState& newest);

}  // namespace zipchain
