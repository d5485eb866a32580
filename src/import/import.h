// Takes over a zipper table as the loads that would have built it.
#pragma once

#include "table/log/log.h"

namespace zipchain {

// In the table's folder, unless the caller names another.
inline constexpr const char* kRepairFile = "repairs.csv";

ImportResult Import(const TableHandle& table, const Input& input, const ImportOptions& options);

}  // namespace zipchain
