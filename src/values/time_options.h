// The dates and times that options give, as instants of a table.
#pragma once

#include "base/words.h"
#include "history/time_model.h"
#include "values/time_text.h"

namespace zipchain {

enum class IntervalStyle : uint8_t { kClosed, kHalfOpen };
inline const Words<IntervalStyle> kIntervalWords = {"closed", "half-open"};
inline const Words<Grain> kGrainWords = {"day", "timestamp"};

// Takes the words of TableOptions.
TimeModel ParseTimeModel(const std::string& grain, const std::string& interval,
                         const std::string& open_end);

inline Instant InstantOf(const TimeModel& time_model, const WrittenTime& time) {
  return time.has_time ? time.instant : time_model.InstantOfDate(time.instant);
}

// These functions parse the value of `flag`, and name that flag in their errors.
Instant ParseLoadDate(const TimeModel& time_model, const std::string& text, std::string_view flag);
Instant ParseInstant(const TimeModel& time_model, const std::string& text, std::string_view flag);
// A bare date reaches to the end of its day.
Instant ParseLastInstant(const std::string& text, std::string_view flag);

// Parses the values of --from and --to, of which either may be empty.
Period ParsePeriod(const TimeModel& time_model, const std::string& from, const std::string& to);

}  // namespace zipchain
