// Dates and times in the spelling of a strftime pattern, for those that ParseTime cannot tell.
#pragma once

#include "history/time.h"
#include "values/time_text.h"

namespace zipchain {

// Throws a wrong call unless the pattern is empty or has a year, a month and a day.
void CheckDatePattern(const std::string& pattern);

// By the pattern, which a time of day may follow, or else as ParseTime does.
std::optional<WrittenTime> ParseTimeAs(std::string_view text, const std::string& pattern);

// As WhyNotATime, with the flags of an input that settle it.
std::string WhyNoValueOfTime(std::string_view text, const std::string& pattern);

}  // namespace zipchain
