#include "history/time_model.h"

namespace zipchain {
namespace {

constexpr Instant kYear10000 = StartOfYear(10000);

}  // namespace

Instant TimeModel::limit() const { return open_end.value_or(kYear10000); }

std::string TimeModel::Format(Instant instant) const {
  return grain == Grain::kDay ? FormatDate(instant) : FormatTime(instant);
}

}  // namespace zipchain
