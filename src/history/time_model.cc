#include "history/time_model.h"

#include <algorithm>

namespace zipchain {
namespace {

constexpr Instant kYear10000 = StartOfYear(10000);

}  // namespace

Instant TimeModel::limit() const { return open_end.value_or(kYear10000); }

// An open end is a mark and no time, so it is the same in every zone.
Instant TimeModel::OfWallClock(Instant wall_clock) const {
  const bool stays = !zone.is_named() || wall_clock >= std::min(limit(), StartOfYear(9999));
  return stays ? wall_clock : zone.Utc(wall_clock);
}

Instant TimeModel::WallClockOf(Instant instant) const {
  const bool stays = !zone.is_named() || instant >= limit() || instant == kMinInstant;
  return stays ? instant : zone.WallClock(instant);
}

std::string TimeModel::Format(Instant instant) const {
  if (grain != Grain::kInstant)
    return grain == Grain::kDay ? FormatDate(instant) : FormatTime(instant);
  const Instant offset = WallClockOf(instant) - instant;
  std::string shown = FormatTime(std::abs(offset)).substr(11);
  if (shown.ends_with(":00")) shown.resize(shown.size() - 3);
  return FormatTime(instant + offset) + (offset < 0 ? "-" : "+") + shown;
}

}  // namespace zipchain
