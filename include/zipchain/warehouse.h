// Many tables at once. docs/warehouse.md describes the file that lists them.
#pragma once

#include <arrow/result.h>

#include "zipchain/results.h"
#include "zipchain/runtime.h"

namespace zipchain {

// Creates, loads, publishes and tends each table of the file, as far as that is left to do. A
// table's failure is part of the result, not an error.
ZIPCHAIN_API arrow::Result<NightResult> RunNight(
    const std::string& warehouse, const NightOptions& options, const Runtime& runtime = {},
    const std::function<void(const NightStep&)>& on_step = {});

// Erases a subject, such as "customer=42", in each table of the file whose `subjects` names a
// column for it, and publishes that table. Of the options, only `forever` and `dry_run` count.
ZIPCHAIN_API arrow::Result<NightResult> EraseFromWarehouse(const std::string& warehouse,
                                                           const std::string& subject,
                                                           const EraseOptions& options = {},
                                                           const Runtime& runtime = {});

// Follows each table of the file that has a section `follow`, as Table::Follow does, and creates
// and publishes it too. The options that are given overrule those of the file.
ZIPCHAIN_API arrow::Result<FollowResult> FollowWarehouse(
    const std::string& warehouse, const FollowOptions& options, const Runtime& runtime = {},
    const std::function<void(const FollowStep&)>& on_step = {});

// Each path is a warehouse file, a folder of tables or a table. `expect` is a date, or empty.
ZIPCHAIN_API arrow::Result<WarehouseStatus> StatusOf(const std::vector<std::string>& paths,
                                                     const std::string& expect = "",
                                                     const Runtime& runtime = {});

// Of a table, its page. Of a warehouse file or a folder of tables, a page that lists them, and
// their own in a folder beside it.
ZIPCHAIN_API arrow::Status Report(const std::string& path, const ReportOptions& options,
                                  const Runtime& runtime = {});

}  // namespace zipchain
