// The commands that add and drop loads.
#pragma once

#include "load/job.h"

namespace zipchain {

CommitResult Apply(const TableHandle& table, const LoadRequest& request);

// The loads of a date in whose place these options would put theirs, if it has them all. Of
// --parts-present only the input can tell, so that gives none.
std::vector<Load> LoadsInPlace(const TableDefinition& definition, std::span<const Load> of_date,
                               const LoadOptions& options);

BackfillResult Backfill(const TableHandle& table, LoadRequest request, const DateRange& days,
                        const std::function<void(const CommitResult&)>& on_day);

CommitResult Rollback(const TableHandle& table, const std::string& to, bool dry_run);
CommitResult DropLoads(const TableHandle& table, const DropOptions& options);

}  // namespace zipchain
