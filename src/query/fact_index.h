// The keys and times of some facts, as a hash table in which versions look for the facts that they
// meet.
#pragma once

#include <algorithm>
#include <bit>
#include <numeric>

#include "query/facts.h"

namespace zipchain {

// A version, and where a scan finds it again.
struct PlacedVersion {
  uint64_t hash_high = 0;
  uint64_t hash_low = 0;
  Instant start = 0;
  Instant end = 0;
  uint64_t position = 0;

  KeyHash key() const { return {hash_high, static_cast<uint32_t>(hash_low)}; }
};

class FactIndex {
 public:
  explicit FactIndex(std::span<const Fact> facts)
      : shift_(64 - static_cast<int>(std::bit_width(facts.size() / 2 | 1))),
        starts_((size_t{1} << (64 - shift_)) + 1),
        facts_(facts.size()) {
    for (const Fact& fact : facts) {
      ++starts_[BucketOf(fact.hash_high)];
    }
    std::inclusive_scan(starts_.begin(), starts_.end(), starts_.begin());
    for (const Fact& fact : facts) facts_[--starts_[BucketOf(fact.hash_high)]] = fact;
    for (size_t i = 0; i + 1 < starts_.size(); ++i) {
      std::ranges::sort(facts_.begin() + starts_[i], facts_.begin() + starts_[i + 1], {},
                        KeyAndTime);
    }
  }

  // Calls found(version, fact) for each fact that meets one of the versions.
  template <typename Found>
  void Match(std::span<const PlacedVersion> versions, const Found& found) const {
    constexpr size_t kAhead = 8;
    const auto bucket = [&](size_t i) {
      return &starts_[BucketOf(versions[std::min(i, versions.size() - 1)].hash_high)];
    };
    for (size_t i = 0; i < versions.size(); ++i) {
      __builtin_prefetch(bucket(i + (2 * kAhead)));
      __builtin_prefetch(facts_.data() + *bucket(i + kAhead));
      const PlacedVersion& version = versions[i];
      const auto end = facts_.begin() + bucket(i)[1];
      auto fact = std::ranges::lower_bound(facts_.begin() + *bucket(i), end,
                                           std::pair(version.key(), version.start), {}, KeyAndTime);
      for (; fact != end && KeyAndTime(*fact) < std::pair(version.key(), version.end); ++fact)
        found(version, *fact);
    }
  }

 private:
  // By the low bits, since the facts may be those of a narrow range of hashes.
  size_t BucketOf(uint64_t hash) const { return hash << shift_ >> shift_; }
  static std::pair<KeyHash, Instant> KeyAndTime(const Fact& fact) {
    return {fact.key(), fact.instant};
  }

  int shift_;
  std::vector<uint32_t> starts_;  // of the facts whose hashes end in each number
  std::vector<Fact> facts_;
};

}  // namespace zipchain
