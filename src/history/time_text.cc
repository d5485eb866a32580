#include "history/time_text.h"

#include <array>
#include <cctype>

#include "base/error.h"

namespace zipchain {
namespace {

class TimeParser {
 public:
  explicit TimeParser(std::string_view text) : rest_(Trim(text)) {}

  std::optional<WrittenTime> Parse() {
    const size_t digits = DigitsAhead();
    const bool compact = digits == 8 || digits == 14;
    WrittenTime time{.instant = compact ? CompactDate() : SpacedDate()};
    time.has_time = !rest_.empty();
    if (time.has_time) {
      ok_ = ok_ && (digits == 14 || Take("T") || TakeAnyOf(" "));
      TimeOfDay(compact && DigitsAhead() == 6, time);
      Zone(time);
    }
    if (!ok_ || !rest_.empty()) return std::nullopt;
    return time;
  }

 private:
  Instant CompactDate() {
    const int year = Number(4, 4);
    const int month = Number(2, 2);
    return Date(year, month, Number(2, 2));
  }

  Instant SpacedDate() {
    if (DigitsAhead() == 4) {
      const int year = Number(4, 4);
      ok_ = ok_ && (TakeAnyOf("-/.") || Take("年"));
      const int month = DigitsAhead() > 0 ? Number(1, 2) : MonthName();
      ok_ = ok_ && (TakeAnyOf("-/.") || Take("月"));
      const int day = Number(1, 2);
      Take("日");
      return Date(year, month, day);
    }
    int day = DigitsAhead() > 0 ? Number(1, 2) : 0;
    TakeAnyOf(" -/");
    const int month = MonthName();
    TakeAnyOf(" -/.");
    if (day == 0) day = Number(1, 2);
    TakeAnyOf(" -/,");
    return Date(Number(4, 4), month, day);
  }

  Instant Date(int year, int month, int day) {
    const auto date = std::chrono::year(year) / month / day;
    ok_ = ok_ && date.ok();
    return ok_ ? std::chrono::sys_days(date).time_since_epoch().count() * kDay : 0;
  }

  int MonthName() {
    static constexpr std::array<std::string_view, 12> kMonths = {
        "january", "february", "march",     "april",   "may",      "june",
        "july",    "august",   "september", "october", "november", "december"};
    for (int month = 0; month < 12; ++month) {
      if (Take(kMonths[month]) || Take(kMonths[month].substr(0, 3))) return month + 1;
    }
    ok_ = false;
    return 0;
  }

  void TimeOfDay(bool compact, WrittenTime& time) {
    int64_t hour = Number(1, 2);
    ok_ = ok_ && (compact || Take(":"));
    const int64_t minute = Number(2, 2);
    const int64_t second = compact || Take(":") ? Number(2, 2) : 0;
    if (Take(".") || Take(",")) {
      const size_t digits = DigitsAhead();
      int nanoseconds = Number(1, 9);
      for (size_t i = digits; i < 9; ++i) nanoseconds *= 10;
      time.instant += nanoseconds / 1000;
      time.nanoseconds = nanoseconds % 1000;
    }
    TakeAnyOf(" ");
    if (const bool afternoon = Take("pm"); afternoon || Take("am")) {
      ok_ = ok_ && hour >= 1 && hour <= 12;
      hour = (hour % 12) + (afternoon ? 12 : 0);
    }
    ok_ = ok_ && hour < 24 && minute < 60 && second < 60;
    time.instant += ((hour * 3600) + (minute * 60) + second) * kSecond;
  }

  void Zone(WrittenTime& time) {
    time.zoned = Take("Z") || Take("UTC") || Take("GMT");
    const bool west = Take("-");
    if (!west && !Take("+")) return;
    const int64_t hours = Number(1, 2);
    const int64_t minutes = Take(":") || DigitsAhead() > 0 ? Number(2, 2) : 0;
    // PostgreSQL shows the local mean time of old dates to the second.
    const int64_t seconds = Take(":") ? Number(2, 2) : 0;
    ok_ = ok_ && hours < 24 && minutes < 60 && seconds < 60;
    time.instant += (west ? 1 : -1) * ((hours * 3600) + (minutes * 60) + seconds) * kSecond;
    time.zoned = true;
  }

  size_t DigitsAhead() const {
    size_t count = 0;
    while (count < rest_.size() && rest_[count] >= '0' && rest_[count] <= '9') ++count;
    return count;
  }

  int Number(size_t fewest_digits, size_t most_digits) {
    const size_t digits = std::min(DigitsAhead(), most_digits);
    ok_ = ok_ && digits >= fewest_digits;
    int value = 0;
    for (const char digit : rest_.substr(0, digits)) value = (value * 10) + (digit - '0');
    rest_.remove_prefix(digits);
    return value;
  }

  bool Take(std::string_view word) {
    if (!SameName(rest_.substr(0, word.size()), word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  bool TakeAnyOf(std::string_view characters) {
    size_t count = 0;
    while (count < rest_.size() && std::ranges::count(characters, rest_[count]) > 0) ++count;
    rest_.remove_prefix(count);
    return count > 0;
  }

  std::string_view rest_;
  bool ok_ = true;
};

// Nearly all are written like 2022-01-02 or 2022-01-02 09:05:00, which needs no search.
std::optional<WrittenTime> ParseUsual(std::string_view text) {
  constexpr std::string_view kShape = "0000-00-00 00:00:00";
  constexpr size_t kDateSize = 10;
  if (text.size() != kDateSize && text.size() != kShape.size()) return std::nullopt;
  bool fits = text[4] == '-' && text[7] == '-';
  const auto pair = [&](size_t at) {
    const unsigned tens = text[at] - '0';
    const unsigned ones = text[at + 1] - '0';
    fits = fits && tens < 10 && ones < 10;
    return static_cast<int>(((10 * tens) + ones) & 0xff);
  };
  const auto date = std::chrono::year((100 * pair(0)) + pair(2)) / pair(5) / pair(8);
  int64_t seconds = 0;
  if (text.size() > kDateSize) {
    const int hour = pair(11);
    const int minute = pair(14);
    const int second = pair(17);
    fits = fits && text[10] == ' ' && text[13] == ':' && text[16] == ':' && hour < 24 &&
           minute < 60 && second < 60;
    seconds = (hour * 3600) + (minute * 60) + second;
  }
  if (!fits || !date.ok()) return std::nullopt;
  WrittenTime time{.instant = (std::chrono::sys_days(date).time_since_epoch().count() * kDay) +
                              (seconds * kSecond)};
  time.has_time = text.size() > kDateSize;
  return time;
}

}  // namespace

std::optional<WrittenTime> ParseTime(std::string_view text) {
  const auto usual = ParseUsual(text);
  return usual ? usual : TimeParser(text).Parse();
}

std::string WhyNotATime(std::string_view text) {
  text = Trim(text);
  const size_t digits = text.find_first_not_of("0123456789");
  const bool year_is_not_first = (digits == 1 || digits == 2) && text.size() > digits + 1 &&
                                 text.find_first_of("-/.") == digits &&
                                 std::isdigit(static_cast<uint8_t>(text[digits + 1])) != 0;
  return year_is_not_first
             ? "is ambiguous, as day and month come in either order; write it like 2022-01-02"
             : "is not a date like 2022-01-02 or a time like 2022-01-02 09:05:00";
}

int64_t UnitOfEpochNumber(int64_t number) {
  const auto below = [number](int64_t bound) { return number > -bound && number < bound; };
  if (below(100'000'000'000)) return 1'000'000'000;
  if (below(100'000'000'000'000)) return 1'000'000;
  return below(100'000'000'000'000'000) ? 1000 : 1;
}

Instant FromEpochNumber(int64_t number) {
  const int64_t unit = UnitOfEpochNumber(number);
  return unit == 1 ? FloorDivide(number, 1000) : number * (unit / 1000);
}

int64_t ParseDuration(const std::string& text, std::string_view flag) {
  constexpr std::string_view kUnits = "smhd";
  constexpr std::array<int64_t, 4> kLengths = {kSecond, 60 * kSecond, 3600 * kSecond, kDay};
  constexpr int64_t kLongest = 1'000'000 * kDay;
  const size_t unit = text.empty() ? std::string_view::npos : kUnits.find(text.back());
  const int64_t count = ParseInteger(text.substr(0, text.size() - 1)).value_or(-1);
  if (unit == std::string_view::npos || count < 0 || count > kLongest / kLengths.at(unit)) {
    WrongCall(flag, " takes a time such as 7d, 12h, 30m or 90s, not ", Quoted(text));
  }
  return count * kLengths.at(unit);
}

}  // namespace zipchain
