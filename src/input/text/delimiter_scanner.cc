#include "input/text/delimiter_scanner.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include <algorithm>
#include <cstring>

namespace zipchain {
namespace {

// Eight bytes at a time, in an ordinary register.
void FindPortably(std::string_view text, const DelimiterSet& set, uint64_t* words) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  constexpr uint64_t kLowSeven = 0x7f * kOnes;
  constexpr uint64_t kGather = 0x0102040810204080;  // moves bit 8i to bit 56 + i
  std::fill_n(words, (text.size() + 63) / 64, 0);
  size_t at = 0;
  for (; at + 8 <= text.size(); at += 8) {
    uint64_t bytes = 0;
    std::memcpy(&bytes, &text[at], sizeof bytes);
    uint64_t differs = UINT64_MAX;  // in the high bit of each byte
    for (const char delimiter : set) {
      const uint64_t rest = bytes ^ (static_cast<uint8_t>(delimiter) * kOnes);
      differs &= ((rest & kLowSeven) + kLowSeven) | rest;
    }
    words[at / 64] |= (((~differs >> 7) & kOnes) * kGather) >> 56 << (at % 64);
  }
  for (; at < text.size(); ++at)
    words[at / 64] |= uint64_t{std::ranges::count(set, text[at]) > 0} << (at % 64);
}

#if defined(__x86_64__)
// NOLINTBEGIN(portability-simd-intrinsics)
[[gnu::target("avx2")]] void FindWithAvx2(std::string_view text, const DelimiterSet& set,
                                          uint64_t* words) {
  for (; text.size() >= 64; text.remove_prefix(64)) {
    uint64_t word = 0;
    for (const size_t half : {0, 32}) {
      const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(&text[half]));
      __m256i found = _mm256_setzero_si256();
      for (const char delimiter : set)
        found = _mm256_or_si256(found, _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(delimiter)));
      word |= uint64_t{static_cast<uint32_t>(_mm256_movemask_epi8(found))} << half;
    }
    *words++ = word;
  }
  FindPortably(text, set, words);
}
// NOLINTEND(portability-simd-intrinsics)
#endif

}  // namespace

const std::vector<DelimiterFinder>& DelimiterFinders() {
  static const std::vector<DelimiterFinder> finders = [] {
    std::vector<DelimiterFinder> usable = {FindPortably};
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2")) usable.push_back(FindWithAvx2);
#endif
    return usable;
  }();
  return finders;
}

void DelimiterScanner::Scan(size_t word) {
  const std::string_view window = text_.substr(64 * word, 64 * words_.size());
  DelimiterFinders().back()(window, set_, words_.data());
  first_ = word;
  count_ = (window.size() + 63) / 64;
}

}  // namespace zipchain
