// The commands that add and drop loads.
#pragma once

#include "load/job.h"

namespace zipchain {

CommitResult Apply(const Store& store, const Request& request);

BackfillResult Backfill(const Store& store, Request request, const DateRange& days,
                        const std::function<void(const CommitResult&)>& on_day);

CommitResult Rollback(const Store& store, const std::string& to, bool dry_run);
CommitResult DropLoad(const Store& store, const std::string& date, bool dry_run);

}  // namespace zipchain
