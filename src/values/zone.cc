#include "values/zone.h"

#include <arrow/vendored/datetime.h>

#include <algorithm>
#include <chrono>

#include "base/error.h"
#include "values/json.h"
#include "values/time_text.h"

namespace zipchain {
namespace {

namespace date = arrow_vendored::date;

// The system's zone files list changes up to 2037. A later year has those of a listed one whose
// days fall on the same weekdays, and any 28 years in a century have one of each kind.
Instant WithinListedYears(Instant utc) {
  using std::chrono::year;
  constexpr Instant kYear2038 = StartOfYear(2038);
  constexpr Instant kFourCenturies = StartOfYear(2400) - StartOfYear(2000);
  if (utc < kYear2038) return utc;
  utc = kYear2038 + ((utc - kYear2038) % kFourCenturies);
  const year own =
      std::chrono::year_month_day(std::chrono::sys_days(std::chrono::days(DayNumber(utc)))).year();
  const auto days_since = [&](year listed) {
    return (std::chrono::sys_days(own / 1 / 1) - std::chrono::sys_days(listed / 1 / 1)).count();
  };
  year listed(2037);
  while (listed.is_leap() != own.is_leap() || days_since(listed) % 7 != 0) --listed;
  return utc - (days_since(listed) * kDay);
}

}  // namespace

Zone::Zone(const std::string& name) {
  if (name.empty()) return;
  if (const auto epoch = ParseTime("1970-01-01 00:00:00 " + name); epoch && epoch->zoned) {
    offset_ = [offset = -epoch->instant](Instant /*utc*/) { return offset; };
    return;
  }
  is_fixed_ = false;
  try {
    offset_ = [zone = date::locate_zone(name)](Instant utc) {
      const std::chrono::seconds since(FloorDivide(WithinListedYears(utc), kSecond));
      return zone->get_info(date::sys_seconds(since)).offset.count() * kSecond;
    };
  } catch (const std::runtime_error&) {
    WrongCall("--time-zone ", Quoted(name), " is not a zone such as Asia/Shanghai, UTC or +08:00");
  }
}

Instant Zone::Offset(Instant utc) const {
  if (!offset_) {
    throw BadValue(
        "must be converted between a zone and wall-clock time; name the zone in which "
        "days are counted with --time-zone, such as Asia/Shanghai or UTC");
  }
  return offset_(utc);
}

}  // namespace zipchain
