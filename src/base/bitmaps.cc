#include "base/bitmaps.h"

#include "base/vectorized.h"

namespace zipchain {
namespace {

// A function with clones would be exported, were it not in this namespace.
ZIPCHAIN_VECTORIZED int64_t CountOnes(const uint8_t* bitmap, int64_t first, int64_t count) {
  int64_t set = 0;
  for (int64_t at = 0; at < count; at += kBitsAtOnce)
    set += std::popcount(BitsAt(bitmap, first + at, std::min(count - at, kBitsAtOnce)));
  return set;
}

}  // namespace

int64_t CountSetBits(const uint8_t* bitmap, int64_t first, int64_t count) {
  return CountOnes(bitmap, first, count);
}

void CopyBits(const uint8_t* from, int64_t first, int64_t count, uint8_t* to, int64_t to_first) {
  const int64_t shift = to_first % 8;
  for (int64_t at = 0; at < count; at += kBitsAtOnce) {
    const int64_t taken = std::min(count - at, kBitsAtOnce);
    uint8_t* out = to + ((to_first + at) / 8);
    const uint64_t kept = shift == 0 ? 0 : *out & ((1U << shift) - 1);
    const uint64_t word = kept | (BitsAt(from, first + at, taken) << shift);
    std::memcpy(out, &word, (shift + taken + 7) / 8);
  }
}

}  // namespace zipchain
