// One input as many: the rows of each date that a column gives them.
#pragma once

#include <map>

#include "base/bounds.h"
#include "history/time_model.h"
#include "input/opened_input.h"

namespace zipchain {

class InputDays {
 public:
  // Reads that column. Refuses a row with no date.
  InputDays(OpenedInput whole, TimeModel time_model, std::string column);

  std::vector<Instant> dates() const;
  // It reads only the stretch of each file from its first row of the date to its last.
  OpenedInput Of(Instant date) const;

 private:
  OpenedInput whole_;
  TimeModel time_model_;
  std::string column_;
  std::map<Instant, std::map<size_t, Bounds<int64_t>>> rows_;  // by date and by file
};

}  // namespace zipchain
