#include "history/time.h"

#include <array>
#include <chrono>
#include <cstdlib>

namespace zipchain {
namespace {

void AppendPadded(int64_t value, size_t width, std::string& out) {
  if (value < 0) out += '-';
  std::array<char, 20> digits;
  size_t count = 0;
  for (int64_t rest = std::abs(value); rest > 0 || count < width; rest /= 10)
    digits[count++] = static_cast<char>('0' + (rest % 10));
  while (count > 0) out += digits[--count];
}

}  // namespace

Instant Now() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

void AppendDate(int64_t day_number, std::string& out) {
  // The calendar repeats every 400 years, and std::chrono::year stops at 32767.
  constexpr int64_t kCycleDays = 146'097;
  const int64_t cycles = FloorDivide(day_number, kCycleDays);
  const std::chrono::year_month_day date{
      std::chrono::sys_days(std::chrono::days(day_number - (cycles * kCycleDays)))};
  AppendPadded(static_cast<int>(date.year()) + (cycles * 400), 4, out);
  out += '-';
  AppendPadded(static_cast<unsigned>(date.month()), 2, out);
  out += '-';
  AppendPadded(static_cast<unsigned>(date.day()), 2, out);
}

void AppendTime(Instant instant, int nanoseconds, std::string& out) {
  AppendDate(DayNumber(instant), out);
  const int64_t of_day = ((instant % kDay) + kDay) % kDay;
  const int64_t seconds = of_day / kSecond;
  out += ' ';
  AppendPadded(seconds / 3600, 2, out);
  out += ':';
  AppendPadded(seconds / 60 % 60, 2, out);
  out += ':';
  AppendPadded(seconds % 60, 2, out);
  if (const int64_t fraction = (of_day % kSecond * 1000) + nanoseconds; fraction != 0) {
    out += '.';
    AppendPadded(fraction, 9, out);
    out.erase(out.find_last_not_of('0') + 1);
  }
}

std::string FormatDate(Instant instant) {
  std::string out;
  AppendDate(DayNumber(instant), out);
  return out;
}

std::string FormatTime(Instant instant) {
  std::string out;
  AppendTime(instant, 0, out);
  return out;
}

}  // namespace zipchain
