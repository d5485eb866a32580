// Days whose number of changes stands out, as that of a cut or a doubled extract does.
#pragma once

#include <span>

#include "report/survey.h"

namespace zipchain {

// A key that changes closes a version and opens one, and counts once.
inline int64_t ChangesOn(const DayCounts& day) { return std::max(day.opened, day.closed); }

// Whether one of some loaded days is far from the median of those around it. The first never is,
// since it is the first load.
bool IsUnusual(std::span<const DayCounts> loaded, size_t day);

// Describes the newest loaded day if it is unusual. It goes by the counts in the log, and so reads
// neither rows nor the index.
std::string UnusualNight(const TableHandle& table, const TableState& state);

}  // namespace zipchain
