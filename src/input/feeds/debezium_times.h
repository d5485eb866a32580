// Debezium's counts of days and of parts of a second, as text. All throw a BadValue.
#pragma once

#include "input/feeds/dialect.h"

namespace zipchain {

std::string DateText(const JsonValue& days, const FeedColumn& column);
// With no schema and no --source-types the unit is told from the size, where that is safe.
std::string DateTimeText(const JsonValue& count, const FeedColumn& column, bool of_postgres);
// A time of day, which in MySQL may be negative or beyond a day; or an interval.
std::string DurationText(const JsonValue& count, const FeedColumn& column, bool of_postgres);

}  // namespace zipchain
