// The states at the ends of days, weeks, months, quarters or years, from one reading of the
// versions.
#pragma once

#include "base/parallel.h"
#include "base/words.h"
#include "history/time_model.h"
#include "table/rows/hidden_columns.h"

namespace zipchain {

enum class Every : uint8_t { kDay, kWeek, kMonth, kQuarter, kYear };
inline const Words<Every> kEveryWords = {"day", "week", "month", "quarter", "year"};

// Versions as they are shown, without their starts and ends. `rows` is null if there are none.
struct ShownRows {
  Batch rows;
  std::vector<RowInterval> intervals;
};

class PeriodEnds {
 public:
  // Takes the ends that lie within the period. A week ends on Sunday.
  PeriodEnds(Every every, const Period& period, const TimeModel& time_model);

  int32_t size() const { return static_cast<int32_t>(instants_.size()); }
  // From the first end to the last.
  Period span() const;
  // Gives the first end at which a version is in force, and the first after that at which it is
  // not.
  std::pair<int32_t, int32_t> Covered(const RowInterval& version) const;

  // Gives each version once for each end that it covers, with that day as a first column. With
  // `in_order`, the versions keep their order, and each one's days follow one another.
  Tasks<Batch> Expand(const Context& context, const Tasks<ShownRows>& versions,
                      bool in_order) const;

 private:
  using Steps = std::vector<std::function<Batch()>>;

  Steps InOrder(const Context& context, const ShownRows& versions) const;
  Steps DayByDay(const ShownRows& versions) const;

  std::vector<Instant> instants_;
  std::vector<int64_t> days_;  // since 1970
};

}  // namespace zipchain
