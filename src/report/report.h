// A table's history as one HTML page that loads nothing.
#pragma once

#include "history/fold.h"
#include "table/log/log.h"

namespace zipchain {

std::string ReportOf(const TableHandle& table, const std::vector<std::string>& key_values);

// The part of the page that shows the versions of some keys. `period` is that of its charts.
std::string KeyTimelines(const TableHandle& table, const TableState& state,
                         std::vector<std::vector<Version>> keys, Period period);

}  // namespace zipchain
