#include "history/timeline.h"

#include "base/error.h"

namespace zipchain {
namespace {

constexpr Instant kYear10000 = StartOfYear(10000);

WrittenTime ParseFlag(const std::string& text, std::string_view flag) {
  const auto time = ParseTime(text);
  if (!time) WrongCall(flag, " ", Quoted(text), " ", WhyNotATime(text));
  if (time->zoned) {
    WrongCall(flag, " ", Quoted(text), " has a zone; give the table's wall-clock time without one");
  }
  return *time;
}

}  // namespace

Timeline Timeline::Parse(const std::string& grain, const std::string& interval,
                         const std::string& open_end) {
  if (!grain.empty() && grain != "day" && grain != "timestamp") {
    WrongCall("--grain is day or timestamp, not ", Quoted(grain));
  }
  if (!interval.empty() && interval != "closed" && interval != "half-open") {
    WrongCall("--interval is closed or half-open, not ", Quoted(interval));
  }
  Timeline timeline;
  timeline.grain = grain == "timestamp" ? Grain::kTimestamp : Grain::kDay;
  timeline.closed = interval.empty() ? timeline.grain == Grain::kDay : interval == "closed";
  if (!SameName(open_end, "null")) {
    const std::string text = open_end.empty() ? "9999-12-31" : open_end;
    timeline.open_end = timeline.Floor(ParseFlag(text, "--open-end").instant);
  }
  return timeline;
}

Instant Timeline::limit() const { return open_end.value_or(kYear10000); }

std::string Timeline::Format(Instant instant) const {
  return grain == Grain::kDay ? FormatDate(instant) : FormatTime(instant);
}

Instant Timeline::ParseLoadDate(const std::string& text, std::string_view flag) const {
  const Instant date = ParseFlag(text, flag).instant;
  if (Floor(date) != date) {
    WrongCall(flag, " ", Quoted(text), " has a time, but the table's grain is a day");
  }
  return date;
}

Instant Timeline::ParseInstant(const std::string& text, std::string_view flag) const {
  return InstantOf(ParseFlag(text, flag));
}

Instant Timeline::ParseLastInstant(const std::string& text, std::string_view flag) {
  const WrittenTime time = ParseFlag(text, flag);
  return time.has_time ? time.instant : time.instant + kDay - 1;
}

Period Timeline::ParsePeriod(const std::string& from, const std::string& to) const {
  Period period;
  if (!from.empty()) period.from = Floor(ParseFlag(from, "--from").instant);
  if (!to.empty()) period.to = ParseLastInstant(to, "--to");
  if (period.from > period.to) WrongCall("--from ", from, " is after --to ", to);
  return period;
}

}  // namespace zipchain
