#include "history/zone.h"

#include <arrow/vendored/datetime.h>

#include <algorithm>
#include <chrono>
#include <vector>

#include "base/error.h"
#include "history/time_text.h"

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

// A zone's offsets, which are found here several times faster than its library finds them.
class ListedOffsets {
 public:
  explicit ListedOffsets(const date::time_zone& zone) {
    for (date::sys_info info = zone.get_info(date::sys_days(date::year(0) / 1 / 1));;
         info = zone.get_info(info.end)) {
      offsets_.push_back(info.offset.count() * kSecond);
      if (info.end >= date::sys_days(date::year(2038) / 1 / 1)) break;
      starts_.push_back(info.end.time_since_epoch().count() * kSecond);
    }
  }

  // The search has no branch on the time, since the times of a column come in no order.
  Instant operator()(Instant utc) const {
    utc = WithinListedYears(utc);
    size_t first = 0;
    for (size_t count = starts_.size(); count > 1; count -= count / 2)
      first += starts_[first + (count / 2)] <= utc ? count / 2 : 0;
    return offsets_[first];
  }

 private:
  std::vector<Instant> starts_ = {kMinInstant};
  std::vector<Instant> offsets_;
};

}  // namespace

Zone::Zone(const std::string& name) : use_(std::make_shared<Use>()) {
  use_->name = name.empty() ? "UTC" : name;
  if (name.empty()) return;
  if (const auto epoch = ParseTime("1970-01-01 00:00:00 " + name); epoch && epoch->zoned) {
    offset_ = [offset = -epoch->instant](Instant /*utc*/) { return offset; };
    return;
  }
  is_fixed_ = false;
  try {
    offset_ = [offsets = std::make_shared<const ListedOffsets>(*date::locate_zone(name))](
                  Instant utc) { return (*offsets)(utc); };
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
  // Writing it each time would make the threads fight for its line of the cache.
  if (use_ && !use_->happened.load(std::memory_order_relaxed)) use_->happened = true;
  return offset_(utc);
}

bool Zone::IsInDoubt(Instant wall_clock) const {
  if (is_fixed_) return false;
  const Instant before = Offset(wall_clock - kDay);
  const Instant after = Offset(wall_clock + kDay);
  return before != after &&
         (Offset(wall_clock - before) == before) == (Offset(wall_clock - after) == after);
}

Zone Zone::OrUtc() const {
  Zone zone = *this;
  if (!is_named()) zone.offset_ = [](Instant /*utc*/) { return Instant{0}; };
  return zone;
}

std::string Zone::used() const { return use_ && use_->happened ? use_->name : ""; }

bool SameZone(const std::string& a, const std::string& b) {
  if (a == b) return true;
  const Zone first(a);
  const Zone second(b);
  for (Instant utc = 0; utc < StartOfYear(2038); utc += 7 * kDay) {
    if (first.WallClock(utc) != second.WallClock(utc)) return false;
  }
  return true;
}

}  // namespace zipchain
