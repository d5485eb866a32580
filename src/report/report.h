// A table's history as one HTML page that loads nothing.
#pragma once

#include "history/fold.h"
#include "table/log/log.h"

namespace zipchain {

struct TableReport {
  std::string page;
  std::string unusual_night;  // the newest day and its changes, if they stand out
};

TableReport ReportOf(const TableHandle& table, const std::vector<std::string>& key_values);

// The part of the page that shows the versions of some keys. `period` is that of its charts.
std::string KeyTimelines(const TableHandle& table, const TableState& state,
                         std::vector<std::vector<Version>> keys, Period period);

}  // namespace zipchain
