#include "import/review.h"

#include <algorithm>
#include <ranges>
#include <tuple>

namespace zipchain {

void KeyReview::Look(std::span<ImportedVersion> imported_versions) {
  std::ranges::sort(imported_versions, {}, [](const ImportedVersion& c) {
    return std::tuple(c.start, c.end, c.fingerprint, c.row);
  });
  defects_.clear();
  mended_.clear();
  FindDefects(imported_versions);
  const bool is_out_of_order = std::ranges::any_of(defects_, [](const auto& found) {
    return found.first == kOverlap || found.first == kEndBeforeStart;
  });
  if (is_out_of_order && time_model_.grain != Grain::kDay) {
    Mend(WithRepeatedHoursInOrder(imported_versions));
  } else {
    Mend(imported_versions);
  }
}

// Many tools end a version a millisecond or a second before the next, and that is no deletion. In a
// half-open table a second may be a real gap, unless it is a day's last.
bool KeyReview::EndsShort(Instant end, Instant next_start) const {
  if (time_model_.grain == Grain::kDay || end == kOpenEnd || next_start == kOpenEnd) return false;
  const Instant step = next_start - end + int{time_model_.closed};
  return step == kSecond / 1000 ||
         (step == kSecond && (time_model_.closed || next_start == Midnight(next_start)));
}

void KeyReview::FindDefects(std::span<const ImportedVersion> imported_versions) {
  const ImportedVersion* previous = nullptr;
  const ImportedVersion* furthest = nullptr;
  for (const ImportedVersion& imported : imported_versions) {
    if (imported.start == kUnknown || imported.end == kUnknown)
      continue;  // found where it was read
    const auto flag = [&](Defect defect) { defects_.emplace_back(defect, imported.row); };
    const bool repeats = previous != nullptr && previous->start == imported.start &&
                         previous->end == imported.end &&
                         previous->fingerprint == imported.fingerprint;
    previous = &imported;
    if (repeats || imported.end <= imported.start) {
      flag(repeats ? kDuplicate : kEndBeforeStart);
      continue;
    }
    if (furthest != nullptr) {
      if (furthest->end > imported.start)
        flag(furthest->end == kOpenEnd && imported.end == kOpenEnd ? kSeveralOpen : kOverlap);
      if (furthest->end < imported.start)
        flag(EndsShort(furthest->end, imported.start) ? kEndsShort : kGap);
      if (furthest->end == imported.start && furthest->fingerprint == imported.fingerprint)
        flag(kSameAsPrevious);
    }
    if (furthest == nullptr || imported.end >= furthest->end) furthest = &imported;
  }
}

bool KeyReview::IsInRepeatedHour(Instant time) const {
  return time != kUnknown && time != kOpenEnd && zone_.IsInDoubt(time_model_.WallClockOf(time));
}

// Where the clocks go back, the starts do not tell the order of the versions within that hour. But
// only the last of them can outlast the hour, so it is moved behind the others. Otherwise `a` would
// cut `b` short here, and the key would end up deleted:
//
//   as written   a from 01:50 to 01:10            b from 01:10, open
//   mended       a from 01:50 to 01:50:00.000001  b from there, open
std::vector<ImportedVersion> KeyReview::WithRepeatedHoursInOrder(
    std::span<const ImportedVersion> all) const {
  const auto outlasts_the_hour = [&](const ImportedVersion& version) {
    return version.end > version.start &&
           (version.end > version.start + kDay || !IsInRepeatedHour(version.end - 1));
  };
  std::vector<ImportedVersion> ordered(all.begin(), all.end());
  // These two are of the versions that lie within one repeated hour and start after the one at
  // hand.
  Instant last_start = kOpenEnd;
  Instant last_end = kMinInstant;
  for (ImportedVersion& version : ordered | std::views::reverse) {
    if (!IsInRepeatedHour(version.start)) continue;
    if (last_start > version.start + kDay) last_end = kMinInstant;
    last_start = version.start;
    if (outlasts_the_hour(version)) {
      version.start = std::max(version.start, last_end);
    } else {
      last_end = std::max({last_end, version.start + 1, version.end});
    }
  }
  std::ranges::stable_sort(ordered, {}, &ImportedVersion::start);
  return ordered;
}

void KeyReview::Mend(std::span<const ImportedVersion> imported_versions) {
  // Of the rows with one start, the one that lasts longest stays; of those, the last in the input.
  const auto outranks = [](const ImportedVersion& a, const ImportedVersion& b) {
    return std::pair(a.end, a.row) > std::pair(b.end, b.row);
  };
  const ImportedVersion* undated = nullptr;
  for (const ImportedVersion& imported : imported_versions) {
    if (imported.start == kUnknown) {
      undated = &imported;
    } else if (mended_.empty() || mended_.back().start != imported.start) {
      mended_.push_back(imported);
    } else if (outranks(imported, mended_.back())) {
      mended_.back() = imported;
    }
  }
  for (size_t i = 0; i < mended_.size(); ++i) {
    ImportedVersion& imported = mended_[i];
    const Instant next = i + 1 < mended_.size() ? mended_[i + 1].start : kOpenEnd;
    if (imported.end == kUnknown || EndsShort(imported.end, next)) imported.end = next;
    if (imported.end <= imported.start) imported.end = imported.start + time_model_.unit();
    imported.end = std::min(imported.end, next);
  }
  if (undated == nullptr) return;
  // A row with no start can only follow the others or come before them.
  ImportedVersion imported = *undated;
  if (imported.end == kUnknown) imported.end = kOpenEnd;
  if (!mended_.empty() && mended_.back().end < imported.end) {
    imported.start = mended_.back().end;
    mended_.push_back(imported);
  } else if (mended_.empty() || imported.end <= mended_.front().start) {
    imported.start = std::min(first_start_, imported.end - time_model_.unit());
    mended_.insert(mended_.begin(), imported);
  }
}

}  // namespace zipchain
