// The commands over many tables. One table's failure is part of the result, and stops no other.
#pragma once

#include "table/log/log.h"

namespace zipchain {

NightResult Night(const std::string& warehouse, const NightOptions& options,
                  const Runtime& runtime);
WarehouseStatus StatusOfTables(const std::vector<std::string>& paths, const std::string& expect,
                               const Context& context);
void WriteReport(const std::string& path, const ReportOptions& options, const Context& context);

// Whether its loads have gone on for a month since the last compaction.
bool IsCompactionDue(const TableHandle& table, const TableState& state);

}  // namespace zipchain
