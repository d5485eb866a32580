// Instants are wall-clock times: microseconds since 1970-01-01 00:00:00, in no zone.
#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace zipchain {

using Instant = int64_t;

inline constexpr Instant kSecond = 1'000'000;
inline constexpr Instant kDay = 86'400 * kSecond;
inline constexpr Instant kDawn = std::numeric_limits<Instant>::min();
inline constexpr Instant kForever = std::numeric_limits<Instant>::max();

constexpr int64_t FloorDivide(int64_t value, int64_t divisor) {
  return (value / divisor) - (value % divisor < 0 ? 1 : 0);
}

constexpr int64_t DayNumber(Instant instant) { return FloorDivide(instant, kDay); }
constexpr Instant Midnight(Instant instant) { return DayNumber(instant) * kDay; }

constexpr Instant StartOfYear(int year) {
  return std::chrono::sys_days(std::chrono::year(year) / 1 / 1).time_since_epoch().count() * kDay;
}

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

void AppendDate(int64_t day_number, std::string& out);
// With a fraction only where there is one.
void AppendTime(Instant instant, int nanoseconds, std::string& out);
std::string FormatDate(Instant instant);
std::string FormatTime(Instant instant);
inline std::string FormatDateOrTime(Instant instant) {
  return instant == Midnight(instant) ? FormatDate(instant) : FormatTime(instant);
}

// The value of --keep, such as 7d, in microseconds.
int64_t ParseDuration(const std::string& text);

}  // namespace zipchain
