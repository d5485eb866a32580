// Instants are microseconds since 1970-01-01 00:00:00 on a table's clock: its zone's wall clock, or
// at the grain `instant`, UTC.
#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

namespace zipchain {

using Instant = int64_t;

inline constexpr Instant kSecond = 1'000'000;
inline constexpr Instant kHour = 3600 * kSecond;
inline constexpr Instant kDay = 86'400 * kSecond;
inline constexpr Instant kMinInstant = std::numeric_limits<Instant>::min();
inline constexpr Instant kOpenEnd = std::numeric_limits<Instant>::max();

constexpr int64_t FloorDivide(int64_t value, int64_t divisor) {
  return (value / divisor) - (value % divisor < 0 ? 1 : 0);
}

constexpr int64_t DayNumber(Instant instant) { return FloorDivide(instant, kDay); }
constexpr Instant Midnight(Instant instant) { return DayNumber(instant) * kDay; }

constexpr Instant StartOfYear(int year) {
  return std::chrono::sys_days(std::chrono::year(year) / 1 / 1).time_since_epoch().count() * kDay;
}

// Gives the present in UTC. No history depends on it.
Instant Now();

void AppendDate(int64_t day_number, std::string& out);
// With a fraction only where there is one.
void AppendTime(Instant instant, int nanoseconds, std::string& out);
std::string FormatDate(Instant instant);
std::string FormatTime(Instant instant);
inline std::string FormatDateOrTime(Instant instant) {
  return instant == Midnight(instant) ? FormatDate(instant) : FormatTime(instant);
}

}  // namespace zipchain
