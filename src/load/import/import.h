// Takes over a zipper table as the loads that would have built it.
#pragma once

#include "table/log.h"

namespace zipchain {

ImportResult Import(const TableHandle& table, const Input& input, const ImportOptions& options);

}  // namespace zipchain
