// Debezium's counts of days and of parts of a second, as text. All throw a BadValue.
#pragma once

#include "input/feeds/dialect.h"

namespace zipchain {

std::string DateText(const JsonValue& days, const FeedColumn& column);

// A unit is given in nanoseconds. These two give that of a mode, or 0 if it goes by the type; and
// that of a type in the mode `adaptive`. `kind` is kTime or kDateTime.
int64_t UnitOfMode(std::optional<ConnectorSettings::Times> mode, SourceType::Kind kind);
int64_t UnitOfType(const SourceType& type, bool of_postgres);
// Takes a count that its type says is of microseconds. In the mode `connect` it would be of
// milliseconds, so its size raises that doubt or settles it.
void WeighUnit(const JsonValue& count, const FeedColumn& column, SourceType::Kind kind,
               FeedFindings& findings);

// With no unit it is told from the size, where that is safe.
std::string DateTimeText(const JsonValue& count, const FeedColumn& column, int64_t unit,
                         bool of_postgres);
// In MySQL it may be negative or beyond a day.
std::string TimeOfDayText(const JsonValue& count, const FeedColumn& column, int64_t unit,
                          bool of_postgres);
// Of an interval, in microseconds.
std::string DurationText(const JsonValue& count, const FeedColumn& column);

}  // namespace zipchain
