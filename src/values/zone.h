// The zone in which a table's wall-clock times are meant.
#pragma once

#include <functional>
#include <string>

#include "history/time.h"

namespace zipchain {

class Zone {
 public:
  // A name such as Asia/Shanghai, or an offset such as +08:00. With an empty name every
  // conversion throws a BadValue that asks for --time-zone.
  explicit Zone(const std::string& name);
  Zone() = default;

  bool is_named() const { return static_cast<bool>(offset_); }
  // Whether its clocks never change. One with no name has none.
  bool is_fixed() const { return is_fixed_; }
  Instant WallClock(Instant utc) const { return utc + Offset(utc); }
  Instant Utc(Instant wall_clock) const {
    return wall_clock - Offset(wall_clock - Offset(wall_clock));
  }

 private:
  Instant Offset(Instant utc) const;

  std::function<Instant(Instant)> offset_;
  bool is_fixed_ = true;
};

}  // namespace zipchain
