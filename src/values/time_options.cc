#include "values/time_options.h"

#include "base/error.h"

namespace zipchain {
namespace {

// Gives it on the table's clock, with a bare date as its midnight.
WrittenTime ParseFlag(const TimeModel& time_model, const std::string& text, std::string_view flag) {
  auto time = ParseTime(text);
  if (!time) WrongCall(flag, " ", Quoted(text), " ", WhyNotATime(text));
  if (time_model.grain != Grain::kInstant) {
    if (time->zoned)
      WrongCall(flag, " ", Quoted(text),
                " has a zone; give the table's wall-clock time without one");
  } else if (!time->zoned) {
    try {
      time->instant = InstantOf(time_model, *time);
    } catch (const BadValue& bad) {
      WrongCall(flag, " ", Quoted(text), " ", bad.what());
    }
  }
  return *time;
}

}  // namespace

TimeModel ParseTimeModel(const std::string& grain, const std::string& interval,
                         const std::string& open_end) {
  TimeModel time_model{.grain = kGrainWords.ParseIfGiven(grain, "--grain").value_or(Grain::kDay)};
  const std::optional<IntervalStyle> style = kIntervalWords.ParseIfGiven(interval, "--interval");
  time_model.closed = style ? style == IntervalStyle::kClosed : time_model.grain == Grain::kDay;
  if (!SameName(open_end, "null")) {
    const std::string text = open_end.empty() ? "9999-12-31" : open_end;
    time_model.open_end = time_model.Floor(ParseFlag({}, text, "--open-end").instant);
  }
  return time_model;
}

Instant ParseLoadDate(const TimeModel& time_model, const std::string& text, std::string_view flag) {
  const Instant date = ParseFlag(time_model, text, flag).instant;
  if (time_model.Floor(date) != date) {
    WrongCall(flag, " ", Quoted(text), " has a time, but the table's grain is a day");
  }
  return date;
}

Instant InstantOf(const TimeModel& time_model, const WrittenTime& time) {
  if (!time.has_time) return time_model.InstantOfDate(time_model.OfWallClock(time.instant));
  if (time_model.zone.IsInDoubt(time.instant))
    throw BadValue(
        "is a time that the clocks of the table's zone repeat or skip; give it with its offset, as "
        "in +01:00");
  return time_model.OfWallClock(time.instant);
}

Instant ParseInstant(const TimeModel& time_model, const std::string& text, std::string_view flag) {
  const WrittenTime time = ParseFlag(time_model, text, flag);
  return time.has_time ? time.instant : time_model.InstantOfDate(time.instant);
}

Instant ParseLastInstant(const TimeModel& time_model, const std::string& text,
                         std::string_view flag) {
  const WrittenTime time = ParseFlag(time_model, text, flag);
  return time.has_time ? time.instant : time_model.EndOfDay(time.instant);
}

Instant ParseTakenAt(const TimeModel& time_model, const Zone& zone, Instant date,
                     const std::string& text) {
  const auto written = ParseTime(text);
  if (written && !written->has_time)
    WrongCall("--taken-at ", Quoted(text),
              " has no time of day; give one, as in 2022-01-02 09:05:00");
  if (written && written->zoned && !zone.is_named())
    WrongCall("--taken-at ", Quoted(text),
              " has a zone, and the table has none yet; name it with --time-zone");
  const Instant taken = written && written->zoned ? time_model.OfUtc(written->instant, zone)
                                                  : ParseInstant(time_model, text, "--taken-at");
  const Instant last = time_model.EndOfDay(date);
  if (taken < date || taken > time_model.EndOfDay(last + 1))
    WrongCall("--taken-at ", Quoted(text), " is neither in the date ", time_model.Format(date),
              " nor in the day after it; correct the one or the other");
  return std::min(taken, last);
}

Instant TimeBefore(Instant day, const std::string& time, std::string_view flag) {
  constexpr int64_t kMostYears = 1000;
  if (!time.ends_with('y')) return day - ParseDuration(time, flag);
  const int64_t years = ParseInteger(time.substr(0, time.size() - 1)).value_or(-1);
  if (years < 0 || years > kMostYears)
    WrongCall(flag, " takes a time such as 7y or 90d, not ", Quoted(time));
  namespace chrono = std::chrono;
  const chrono::year_month_day date =
      chrono::year_month_day(chrono::sys_days(chrono::days(DayNumber(day)))) - chrono::years(years);
  // The 29th of February becomes the 28th, so that no less is kept than was asked for.
  const chrono::sys_days valid = date.ok()
                                     ? chrono::sys_days(date)
                                     : chrono::sys_days(date.year() / date.month() / chrono::last);
  return valid.time_since_epoch().count() * kDay;
}

Period ParsePeriod(const TimeModel& time_model, const std::string& from, const std::string& to) {
  Period period;
  if (!from.empty()) period.from = time_model.Floor(ParseFlag(time_model, from, "--from").instant);
  if (!to.empty()) period.to = ParseLastInstant(time_model, to, "--to");
  if (period.from > period.to) WrongCall("--from ", from, " is after --to ", to);
  return period;
}

}  // namespace zipchain
