// How a table counts time, and how it shows an interval.
#pragma once

#include <optional>
#include <string>

#include "history/time.h"
#include "history/zone.h"

namespace zipchain {

enum class Grain : uint8_t { kDay, kTimestamp, kInstant };

// Both ends are included.
struct Period {
  Instant from = kMinInstant;
  Instant to = kOpenEnd;

  static Period At(Instant instant) { return {instant, instant}; }
  static Period Present() { return At(kOpenEnd - 1); }
  // Whether it meets the half-open interval [start, end).
  bool Overlaps(Instant start, Instant end) const { return start <= to && end > from; }
};

struct TimeModel {
  Grain grain = Grain::kDay;
  bool closed = true;               // whether a shown end is the last unit, not the one after it
  std::optional<Instant> open_end;  // what an open end is shown as; none means NULL
  Zone zone;                        // only at the grain `instant`, whose clock is UTC and not this

  Instant unit() const { return grain == Grain::kDay ? kDay : 1; }
  Instant Floor(Instant instant) const {
    return grain == Grain::kDay ? Midnight(instant) : instant;
  }

  // At day grain a bare date is that day's last instant, so that it overrules the day's events.
  Instant InstantOfDate(Instant date) const { return date + unit() - 1; }

  // These two convert between the table's clock and the wall clock of its zone.
  Instant OfWallClock(Instant wall_clock) const;
  Instant WallClockOf(Instant instant) const;
  // `own` is the table's zone, or that which a load gives it.
  Instant OfUtc(Instant utc, const Zone& own) const {
    return grain == Grain::kInstant ? utc : own.WallClock(utc);
  }
  // The last instant of the wall-clock day in which this one lies.
  Instant EndOfDay(Instant instant) const {
    return OfWallClock(Midnight(WallClockOf(instant)) + kDay) - 1;
  }

  // The first instant at which nothing may be stated.
  Instant limit() const;

  std::optional<Instant> ShownEnd(Instant end) const {
    if (end == kOpenEnd) return open_end;
    return closed ? end - unit() : end;
  }

  // The day in the name of the Hive partition that holds a version with this end.
  Instant PartitionDay(Instant end) const { return Midnight(ShownEnd(end).value_or(limit() - 1)); }

  std::string Format(Instant instant) const;
};

}  // namespace zipchain
