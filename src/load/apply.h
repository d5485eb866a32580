// The commands that add and drop loads.
#pragma once

#include "load/job.h"

namespace zipchain {

// `source` is the input of the request, if that is open already.
CommitResult Apply(const TableHandle& table, LoadRequest request,
                   std::optional<OpenedInput> source = {});
// The same for a caller that has checked the options, and knows what the source is.
CommitResult ApplyRows(const TableHandle& table, const LoadRequest& request, SourceTraits traits,
                       std::optional<OpenedInput> source);

BackfillResult Backfill(const TableHandle& table, LoadRequest request, const DateRange& days,
                        const std::string& date_column,
                        const std::function<void(const CommitResult&)>& on_day);

CommitResult Rollback(const TableHandle& table, const std::string& to, bool dry_run);
CommitResult DropLoads(const TableHandle& table, const DropOptions& options);

}  // namespace zipchain
