// Dates and times in the spelling of a strftime pattern, for those that ParseTime cannot tell.
#pragma once

#include "history/time.h"
#include "history/time_text.h"

namespace zipchain {

// Throws a wrong call unless the pattern is empty or has a year, a month and a day. It may also be
// %s, %s%3N, %s%6N or %s%N, as `date` spells epoch seconds and their thousandths and so on.
void CheckDatePattern(const std::string& pattern);

// By the pattern, which a time of day may follow, or else as ParseTime does.
std::optional<WrittenTime> ParseTimeAs(std::string_view text, const std::string& pattern);

// Takes digits that are an epoch number or a time such as 2022010215, and gives nothing for any
// other text. Those that can be both must be within a year of `near` in just one way, and with
// `must_be_near` so must all. Throws a BadValue if they are not.
std::optional<WrittenTime> ParseDigits(std::string_view text, Instant near, bool must_be_near);

// As WhyNotATime, with the flags of an input that settle it.
std::string WhyNoValueOfTime(std::string_view text, const std::string& pattern);

}  // namespace zipchain
