// The instant of each row of a load: its feed's, that of its --time-column, or the load's own.
#pragma once

#include "bind/instants.h"

namespace zipchain {

struct RowTimes {
  // `notes` are a feed's. Where rows go by their times in UTC, each gets its own there, and `notes`
  // is made for that if need be. Refuses a time that cannot be, unless its row is skipped.
  std::vector<Instant> Of(const InputBatch& batch, const std::vector<bool>& skipped,
                          std::vector<FeedNote>& notes) const;

  TimeModel time_model;
  Zone zone;
  std::optional<Column> column;
  Instant date = 0;
  Instant instant = 0;  // of the rows that have no time
  Instant latest = 0;   // that a row may have
  bool is_snapshot = false;

 private:
  Instant Checked(const InputBatch& batch, int64_t row, Instant time) const;
  std::vector<Instant> OfEvents(const InputBatch& batch, const std::vector<bool>& skipped,
                                std::vector<FeedNote>& notes) const;
};

}  // namespace zipchain
