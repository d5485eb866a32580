#include "input/feeds/debezium_times.h"

#include "base/text.h"
#include "input/feeds/spelling.h"

namespace zipchain {
namespace {

constexpr int64_t kMillisecondNanos = 1'000'000;
constexpr int64_t kFarthestDay = 3'000'000;

int64_t CountIn(const JsonValue& value, const FeedColumn& column) {
  const auto count = ParseInteger(value.text);
  if (!count) Undecodable(value, column, "is no date or time");
  return *count;
}

// Up to three digits are counted in milliseconds. A type that names none has 0 in MySQL, else 6.
int64_t UnitOfType(const SourceType& type) {
  if (type.nanoseconds != 0) return type.nanoseconds;
  return type.digits.value_or(type.kind == SourceType::Kind::kDateTime ? 0 : 6) <= 3
             ? kMillisecondNanos
             : 1000;
}

int64_t UnitOfSize(const JsonValue& value, const FeedColumn& column, int64_t count) {
  constexpr int64_t kDayMillis = kDay / 1000;
  const int64_t day = count / kDayMillis;  // if it is of milliseconds
  constexpr int64_t kYear1800 = DayNumber(StartOfYear(1800));
  constexpr int64_t kYear2200 = DayNumber(StartOfYear(2200));
  constexpr int64_t kYear9999 = DayNumber(StartOfYear(9999));
  constexpr int64_t kYear10000 = DayNumber(StartOfYear(10000));
  if (day / 1000 >= 2 * kYear10000) return 1;
  if (day >= kYear10000 || day <= -kYear10000) return 1000;
  if ((day >= kYear1800 && day < kYear2200) || day >= kYear9999) return kMillisecondNanos;
  Undecodable(
      value, column,
      Cat("may count milliseconds or microseconds; give the source's type, as in --source-types ",
          column.name, ":datetime(6)"));
}

}  // namespace

std::string DateText(const JsonValue& days, const FeedColumn& column) {
  const int64_t day = CountIn(days, column);
  // PostgreSQL's driver has a time for each infinity, whose days Debezium cuts to 32 bits.
  if (day == -2'147'472'692) return "infinity";
  if (day == -2'147'472'691) return "-infinity";
  if (day > kFarthestDay || day < -kFarthestDay) Undecodable(days, column, "is no date");
  return FormatDate(day * kDay);
}

std::string DateTimeText(const JsonValue& count, const FeedColumn& column, bool of_postgres) {
  const int64_t number = CountIn(count, column);
  if (number == 9'223'372'036'825'200'000) return "infinity";
  if (number == -9'223'372'036'832'400'000) return "-infinity";
  const bool is_known = column.source.kind != SourceType::Kind::kUnknown;
  const int64_t unit = is_known ? UnitOfType(column.source) : UnitOfSize(count, column, number);
  std::string text;
  if (unit == 1) {
    AppendTime(FloorDivide(number, 1000), static_cast<int>(((number % 1000) + 1000) % 1000), text);
    return text;
  }
  const int64_t reach = kFarthestDay * kDay / (unit / 1000);
  if (number > reach || number < -reach)
    Undecodable(count, column, "is no time in the unit of its type; check --source-types");
  AppendTime(number * (unit / 1000), 0, text);
  return of_postgres || !column.IsInto(arrow::Type::STRING)
             ? text
             : WithFraction(std::move(text), column.source.digits);
}

std::string DurationText(const JsonValue& count, const FeedColumn& column, bool of_postgres) {
  const bool is_interval = column.source.kind == SourceType::Kind::kInterval;
  const int64_t unit = column.source.nanoseconds != 0 || (of_postgres && !is_interval)
                           ? UnitOfType(column.source)
                           : 1000;
  const int64_t number = CountIn(count, column);
  constexpr int64_t kReach = int64_t{1} << 52;
  if (number > kReach || number < -kReach) Undecodable(count, column, "is no time of day");
  Instant length = unit == 1 ? std::abs(number) / 1000 : std::abs(number) * (unit / 1000);
  const std::string sign = number < 0 ? "-" : "";
  std::string days;
  if (is_interval && length >= kDay) {
    days = Cat(sign, length / kDay, length / kDay == 1 && number > 0 ? " day" : " days");
    length %= kDay;
    if (length == 0) return days;
    days += ' ';
  }
  constexpr Instant kHour = 3600 * kSecond;
  const std::string time = Cat(days, sign, length < 10 * kHour ? "0" : "", length / kHour,
                               FormatTime(length % kHour).substr(13));
  return of_postgres ? time : WithFraction(time, column.source.digits);
}

}  // namespace zipchain
