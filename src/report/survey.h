// A table's history in figures, for stats and for the report.
#pragma once

#include "history/fold.h"
#include "table/log/log.h"

namespace zipchain {

struct DayCounts {
  int64_t opened = 0;
  int64_t closed = 0;
  bool loaded = false;
};

struct TableSurvey {
  Stats stats;
  Instant first_day = 0;  // on the wall clock
  // From the first load's day to the last's. What lies outside counts on the nearer of the two.
  std::vector<DayCounts> days;
  std::vector<std::vector<Version>> busiest;  // the keys with the most versions
};

// Gives the days between the first of these dates and the last that have none. The dates ascend,
// and there is one.
std::vector<std::string> MissingDates(std::vector<Instant> dates, const TimeModel& time_model);

TableSurvey SurveyTable(const TableHandle& table, const TableState& state);

inline Stats StatsOf(const TableHandle& table) {
  return SurveyTable(table, table.log().Head()).stats;
}

}  // namespace zipchain
