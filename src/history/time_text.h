// Dates, times and durations as people write them.
#pragma once

#include <optional>

#include "history/time.h"

namespace zipchain {

// A date or a time as someone wrote it.
struct WrittenTime {
  Instant instant = 0;  // in UTC if `zoned`
  int nanoseconds = 0;  // beyond the microsecond
  bool has_time = false;
  bool zoned = false;
};

// Takes the year first (2022-01-02, 20220102, 2022/1/2, 2022.1.2, 2022年1月2日) or an English
// month name, then perhaps a time and a zone offset.
std::optional<WrittenTime> ParseTime(std::string_view text);

// Why ParseTime did not take `text`, as the rest of a sentence about it.
std::string WhyNotATime(std::string_view text);

// Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by their size.
Instant FromEpochNumber(int64_t number);
// Gives the nanoseconds in the unit that FromEpochNumber takes it to count.
int64_t UnitOfEpochNumber(int64_t number);

// The value of `flag`, such as 7d, in microseconds.
int64_t ParseDuration(const std::string& text, std::string_view flag = "--keep");

}  // namespace zipchain
