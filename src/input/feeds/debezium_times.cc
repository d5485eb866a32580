#include "input/feeds/debezium_times.h"

#include "base/text.h"
#include "input/feeds/spelling.h"
#include "values/plain_values.h"

namespace zipchain {
namespace {

constexpr int64_t kMillisecondNanos = 1'000'000;
constexpr int64_t kFarthestDay = 3'000'000;

int64_t CountIn(const JsonValue& value, const FeedColumn& column) {
  const auto count = ParseInteger(value.text);
  if (!count) Undecodable(value, column, "is no date or time");
  return *count;
}

std::string ClockText(Instant length, std::string_view sign) {
  return Cat(sign, length < 10 * kHour ? "0" : "", length / kHour,
             FormatTime(length % kHour).substr(13));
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

int64_t UnitOfMode(std::optional<ConnectorSettings::Times> mode, SourceType::Kind kind) {
  using Mode = ConnectorSettings::Times;
  if (mode == Mode::kMilliseconds) return kMillisecondNanos;
  if (mode == Mode::kNanoseconds) return 1;
  return mode == Mode::kMicroseconds ||
                 (mode == Mode::kAdaptiveLongTimes && kind == SourceType::Kind::kTime)
             ? 1000
             : 0;
}

// Up to three digits are counted in milliseconds. A type that names none has 0 in MySQL, else 6.
int64_t UnitOfType(const SourceType& type, bool of_postgres) {
  if (type.kind == SourceType::Kind::kTime && !of_postgres) return 1000;
  return type.digits.value_or(type.kind == SourceType::Kind::kDateTime ? 0 : 6) <= 3
             ? kMillisecondNanos
             : 1000;
}

void WeighUnit(const JsonValue& count, const FeedColumn& column, SourceType::Kind kind,
               FeedFindings& findings) {
  const int64_t number = CountIn(count, column);
  const bool is_time = kind == SourceType::Kind::kTime;
  const int64_t most_milliseconds = (is_time ? kDay : StartOfYear(10000)) / 1000;
  // Within a year of 1970 either unit gives a time that only marks a missing one.
  const int64_t least = is_time ? 1 : StartOfYear(1971) / 1000;
  if (number >= most_milliseconds || number <= -most_milliseconds) {
    findings.Settle(Doubt::kUnits);
  } else if (std::abs(number) >= least) {
    findings.Raise(Doubt::kUnits, [&] {
      return OfValue(count, column,
                     "may count milliseconds or microseconds; give the connector's "
                     "time.precision.mode with --connector-config");
    });
  }
}

std::string DateTimeText(const JsonValue& count, const FeedColumn& column, int64_t unit,
                         bool of_postgres) {
  const int64_t number = CountIn(count, column);
  if (number == 9'223'372'036'825'200'000) return "infinity";
  if (number == -9'223'372'036'832'400'000) return "-infinity";
  if (unit == 0) unit = UnitOfSize(count, column, number);
  std::string text;
  if (unit == 1) {
    AppendTime(FloorDivide(number, 1000), static_cast<int>(((number % 1000) + 1000) % 1000), text);
    return text;
  }
  const int64_t reach = kFarthestDay * kDay / (unit / 1000);
  if (number > reach || number < -reach)
    Undecodable(count, column,
                "is no time in the unit of its type; check --source-types, or give the connector's "
                "time.precision.mode with --connector-config");
  AppendTime(number * (unit / 1000), 0, text);
  return of_postgres || !column.IsInto(arrow::Type::STRING)
             ? text
             : WithFraction(std::move(text), column.source.digits);
}

std::string TimeOfDayText(const JsonValue& count, const FeedColumn& column, int64_t unit,
                          bool of_postgres) {
  const int64_t number = CountIn(count, column);
  const Int128 nanoseconds = Int128{number} * unit * (number < 0 ? -1 : 1);
  if (nanoseconds > Int128{of_postgres ? kDay : 839 * kHour} * 1000)
    Undecodable(count, column,
                "is no time of day in the unit of its type; give the connector's "
                "time.precision.mode with --connector-config");
  const std::string time =
      ClockText(static_cast<Instant>(nanoseconds / 1000), number < 0 ? "-" : "");
  return of_postgres ? time : WithFraction(time, column.source.digits);
}

std::string DurationText(const JsonValue& count, const FeedColumn& column) {
  const int64_t number = CountIn(count, column);
  if (number == INT64_MIN) Undecodable(count, column, "is no interval");
  const Instant length = std::abs(number);
  const std::string sign = number < 0 ? "-" : "";
  if (length < kDay) return ClockText(length, sign);
  const std::string days =
      Cat(sign, length / kDay, length / kDay == 1 && number > 0 ? " day" : " days");
  return length % kDay == 0 ? days : days + " " + ClockText(length % kDay, sign);
}

}  // namespace zipchain
