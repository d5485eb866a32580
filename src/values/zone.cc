#include "values/zone.h"

#include <arrow/vendored/datetime.h>

#include <algorithm>
#include <chrono>

#include "base/error.h"
#include "values/json.h"

namespace zipchain {
namespace {

namespace date = arrow_vendored::date;

// The system's zone files list changes up to 2037. The calendar repeats every 28 years.
Instant WithinListedYears(Instant utc) {
  constexpr Instant kYear2038 = 24'837 * kDay;
  constexpr Instant kCycle = 10'227 * kDay;
  return utc < kYear2038 ? utc : kYear2038 - kCycle + ((utc - kYear2038) % kCycle);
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
