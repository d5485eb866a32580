// The zone in which a table's wall-clock times are meant.
#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>
#include <string>

#include "history/time.h"

namespace zipchain {

// Copies of a zone share the note of whether it has converted a time.
class Zone {
 public:
  // A name such as Asia/Shanghai, or an offset such as +08:00. With an empty name every
  // conversion throws a BadValue that asks for --time-zone.
  explicit Zone(const std::string& name);
  Zone() = default;

  bool is_named() const { return static_cast<bool>(offset_); }
  // Of a zone that is named.
  const std::string& name() const { return use_->name; }
  // Whether its clocks never change, which is true of a zone with no name too.
  bool is_fixed() const { return is_fixed_; }
  Instant WallClock(Instant utc) const { return utc + Offset(utc); }
  // A time that the clocks skip moves forward, as in Java: 02:30 is what they call 03:30.
  Instant Utc(Instant wall_clock) const {
    const Instant utc = wall_clock - Offset(wall_clock - Offset(wall_clock));
    return std::max(utc, wall_clock - Offset(utc));
  }
  // Whether its clocks show that time twice, or never.
  bool IsInDoubt(Instant wall_clock) const;

  // Gives UTC in place of a zone with no name, and that still counts as a use of this one.
  Zone OrUtc() const;
  // Gives the zone in which a time has been converted so far, or nothing.
  std::string used() const;

 private:
  struct Use {
    std::string name;
    std::atomic<bool> happened = false;
  };

  Instant Offset(Instant utc) const;

  std::function<Instant(Instant)> offset_;
  bool is_fixed_ = true;
  std::shared_ptr<Use> use_;
};

// Whether two names stand for the same clocks, as PRC and Asia/Shanghai do.
bool SameZone(const std::string& a, const std::string& b);

}  // namespace zipchain
