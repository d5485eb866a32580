#include "values/time_options.h"

#include "base/error.h"

namespace zipchain {
namespace {

WrittenTime ParseFlag(const std::string& text, std::string_view flag) {
  const auto time = ParseTime(text);
  if (!time) WrongCall(flag, " ", Quoted(text), " ", WhyNotATime(text));
  if (time->zoned) {
    WrongCall(flag, " ", Quoted(text), " has a zone; give the table's wall-clock time without one");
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
    time_model.open_end = time_model.Floor(ParseFlag(text, "--open-end").instant);
  }
  return time_model;
}

Instant ParseLoadDate(const TimeModel& time_model, const std::string& text, std::string_view flag) {
  const Instant date = ParseFlag(text, flag).instant;
  if (time_model.Floor(date) != date) {
    WrongCall(flag, " ", Quoted(text), " has a time, but the table's grain is a day");
  }
  return date;
}

Instant ParseInstant(const TimeModel& time_model, const std::string& text, std::string_view flag) {
  return InstantOf(time_model, ParseFlag(text, flag));
}

Instant ParseLastInstant(const std::string& text, std::string_view flag) {
  const WrittenTime time = ParseFlag(text, flag);
  return time.has_time ? time.instant : time.instant + kDay - 1;
}

Period ParsePeriod(const TimeModel& time_model, const std::string& from, const std::string& to) {
  Period period;
  if (!from.empty()) period.from = time_model.Floor(ParseFlag(from, "--from").instant);
  if (!to.empty()) period.to = ParseLastInstant(to, "--to");
  if (period.from > period.to) WrongCall("--from ", from, " is after --to ", to);
  return period;
}

}  // namespace zipchain
