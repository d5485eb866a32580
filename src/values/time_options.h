// The dates and times that options give, as instants of a table.
#pragma once

#include "base/words.h"
#include "history/time_model.h"
#include "history/time_text.h"

namespace zipchain {

enum class IntervalStyle : uint8_t { kClosed, kHalfOpen };
inline const Words<IntervalStyle> kIntervalWords = {"closed", "half-open"};
inline const Words<Grain> kGrainWords = {"day", "timestamp", "instant"};

// Takes the words of TableOptions.
TimeModel ParseTimeModel(const std::string& grain, const std::string& interval,
                         const std::string& open_end);

// Takes a time with no zone. Throws a BadValue where the table's clock cannot tell which it is.
Instant InstantOf(const TimeModel& time_model, const WrittenTime& time);

// These functions parse the value of `flag`, and name that flag in their errors.
Instant ParseLoadDate(const TimeModel& time_model, const std::string& text, std::string_view flag);
Instant ParseInstant(const TimeModel& time_model, const std::string& text, std::string_view flag);
// A bare date reaches to the end of its day.
Instant ParseLastInstant(const TimeModel& time_model, const std::string& text,
                         std::string_view flag);
// Gives the instant within `date` that --taken-at names. `zone` is that of the load.
Instant ParseTakenAt(const TimeModel& time_model, const Zone& zone, Instant date,
                     const std::string& text);

// Goes back from a midnight by a time such as 90d, or by years of the calendar, such as 7y.
Instant TimeBefore(Instant day, const std::string& time, std::string_view flag);

// Parses the values of --from and --to, of which either may be empty.
Period ParsePeriod(const TimeModel& time_model, const std::string& from, const std::string& to);

}  // namespace zipchain
