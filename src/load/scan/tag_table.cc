#include "load/scan/tag_table.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace zipchain {
namespace {

constexpr int64_t kKeysPerHome = 12;
constexpr uint32_t kFlag = 1U << 15;
constexpr uint32_t kUnticked = kFlag - 1;
constexpr int kTickableShift = 16;

}  // namespace

int64_t TagTable::BytesFor(int64_t keys) {
  return LineOf((keys / kKeysPerHome) + 1) * int64_t{sizeof(Line)};
}

TagTable::TagTable(int64_t keys)
    : homes_((keys / kKeysPerHome) + 1), lines_(LineOf(homes_ - 1) + 1 + kSpareLines) {}

inline uint32_t TagTable::Line::Matches(uint32_t tag) const {
  uint32_t found = 0;
#if defined(__SSE2__)
  // NOLINTBEGIN(portability-simd-intrinsics)
  // The last four overlap those before them, so that the marks are not read.
  for (const int first : {0, 4, 8, kTags - 4}) {
    const __m128i four = _mm_loadu_si128(reinterpret_cast<const __m128i*>(&tags[first]));
    const __m128i equal = _mm_cmpeq_epi32(four, _mm_set1_epi32(static_cast<int>(tag)));
    found |= _mm_movemask_ps(_mm_castsi128_ps(equal)) << first;
  }
  // NOLINTEND(portability-simd-intrinsics)
#else
  for (int i = 0; i < kTags; ++i) found |= uint32_t{tags[i] == tag} << i;
#endif
  return found;
}

SortKeyRange TagTable::HashesOf(int64_t first_home, int64_t end_home) const {
  const auto least = [&](int64_t home) {
    return static_cast<uint64_t>(((static_cast<UInt128>(home) << 64) + homes_ - 1) / homes_);
  };
  return {least(first_home), least(end_home) - 1};
}

SortKeyRange TagTable::Clear(int64_t section) {
  const int64_t first = section * kSectionHomes;
  const int64_t end = std::min(first + kSectionHomes, homes_);
  std::fill_n(&lines_[LineOf(first)], end - first + kSpareLines, Line{});
  return HashesOf(first, end);
}

// A search ends within its section, since the last spare line is left empty.
inline TagTable::Slot TagTable::Find(uint64_t hash, uint32_t tag) {
  for (Line* line = &lines_[LineOf(HomeOf(hash))];; ++line) {
    const uint32_t bit = line->Matches(tag);
    if (bit != 0 || !line->is_full()) return {line, bit};
  }
}

void TagTable::Insert(uint64_t hash, uint32_t tag, bool can_be_ticked) {
  const auto [line, bit] = Find(hash, tag);
  const int64_t end_home = std::min(((HomeOf(hash) / kSectionHomes) + 1) * kSectionHomes, homes_);
  if (bit != 0) {
    line->marks &= ~(bit << kTickableShift);
  } else if (line == &lines_[LineOf(end_home - 1) + kSpareLines]) {
    Flag({hash, hash});
  } else {
    const int free = std::countr_one(line->marks & kUnticked);
    line->tags[free] = tag;
    line->marks |= (1U | (uint32_t{can_be_ticked} << kTickableShift)) << free;
  }
}

TagTable::Match TagTable::Tick(uint64_t hash, uint32_t tag) {
  const auto [line, bit] = Find(hash, tag);
  if (bit == 0) return Match::kNone;
  const std::atomic_ref marks = line->shared_marks();
  if ((marks.load(std::memory_order_relaxed) & (bit << kTickableShift)) == 0) return Match::kKnown;
  marks.fetch_and(~bit, std::memory_order_relaxed);
  return Match::kTicked;
}

bool TagTable::IsTicked(uint64_t hash, uint32_t tag) {
  const auto [line, bit] = Find(hash, tag);
  return bit != 0 && (line->shared_marks().load(std::memory_order_relaxed) & bit) == 0;
}

void TagTable::Flag(SortKeyRange hashes) {
  for (int64_t home = HomeOf(hashes.least), last = HomeOf(hashes.most); home <= last; ++home)
    lines_[LineOf(home)].shared_marks().fetch_or(kFlag, std::memory_order_relaxed);
}

bool TagTable::IsSettled(int64_t home) const {
  uint32_t unsettling = kUnticked | kFlag;
  for (const Line* line = &lines_[LineOf(home)];; ++line, unsettling = kUnticked) {
    if ((line->shared_marks().load(std::memory_order_relaxed) & unsettling) != 0) return false;
    if (!line->is_full()) return true;
  }
}

std::vector<SortKeyRange> TagTable::Unsettled(SortKeyRange range) const {
  std::vector<SortKeyRange> ranges;
  for (int64_t home = HomeOf(range.least), last = HomeOf(range.most); home <= last; ++home) {
    const int64_t first = home;
    while (home <= last && !IsSettled(home)) ++home;
    if (home == first) continue;
    const SortKeyRange own = HashesOf(first, home);
    ranges.push_back({std::max(own.least, range.least), std::min(own.most, range.most)});
  }
  return ranges;
}

}  // namespace zipchain
