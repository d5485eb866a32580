#include "load/import/review.h"

#include <algorithm>
#include <tuple>

namespace zipchain {

void KeyReview::Look(std::span<Claim> claims) {
  std::ranges::sort(
      claims, {}, [](const Claim& c) { return std::tuple(c.start, c.end, c.fingerprint, c.row); });
  flaws_.clear();
  mended_.clear();
  FindFlaws(claims);
  Mend(claims);
}

void KeyReview::FindFlaws(std::span<const Claim> claims) {
  const Claim* previous = nullptr;
  const Claim* furthest = nullptr;
  for (const Claim& claim : claims) {
    if (claim.start == kUnknown || claim.end == kUnknown) continue;  // found where it was read
    const auto flag = [&](Flaw flaw) { flaws_.emplace_back(flaw, claim.row); };
    const bool repeats = previous != nullptr && previous->start == claim.start &&
                         previous->end == claim.end && previous->fingerprint == claim.fingerprint;
    previous = &claim;
    if (repeats || claim.end <= claim.start) {
      flag(repeats ? kDuplicate : kEndBeforeStart);
      continue;
    }
    if (furthest != nullptr) {
      if (furthest->end > claim.start)
        flag(furthest->end == kForever && claim.end == kForever ? kSeveralOpen : kOverlap);
      if (furthest->end < claim.start) flag(kGap);
      if (furthest->end == claim.start && furthest->fingerprint == claim.fingerprint)
        flag(kSameAsPrevious);
    }
    if (furthest == nullptr || claim.end >= furthest->end) furthest = &claim;
  }
}

void KeyReview::Mend(std::span<const Claim> claims) {
  // Of the rows with one start, the one that lasts longest stays; of those, the last in the input.
  const auto outranks = [](const Claim& a, const Claim& b) {
    return std::pair(a.end, a.row) > std::pair(b.end, b.row);
  };
  const Claim* undated = nullptr;
  for (const Claim& claim : claims) {
    if (claim.start == kUnknown) {
      undated = &claim;
    } else if (mended_.empty() || mended_.back().start != claim.start) {
      mended_.push_back(claim);
    } else if (outranks(claim, mended_.back())) {
      mended_.back() = claim;
    }
  }
  for (size_t i = 0; i < mended_.size(); ++i) {
    Claim& claim = mended_[i];
    const Instant next = i + 1 < mended_.size() ? mended_[i + 1].start : kForever;
    if (claim.end == kUnknown) claim.end = next;
    if (claim.end <= claim.start) claim.end = claim.start + unit_;
    claim.end = std::min(claim.end, next);
  }
  if (undated == nullptr) return;
  // A row with no start can only follow the others or come before them.
  Claim claim = *undated;
  if (claim.end == kUnknown) claim.end = kForever;
  if (!mended_.empty() && mended_.back().end < claim.end) {
    claim.start = mended_.back().end;
    mended_.push_back(claim);
  } else if (mended_.empty() || claim.end <= mended_.front().start) {
    claim.start = std::min(first_start_, claim.end - unit_);
    mended_.insert(mended_.begin(), claim);
  }
}

}  // namespace zipchain
