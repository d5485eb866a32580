// Arrow's bitmaps, in which the first bit is the lowest of its byte. Arrow's own functions for them
// are not part of its public interface.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

namespace zipchain {

// So many bits fit into one word, wherever in a byte they begin.
inline constexpr int64_t kBitsAtOnce = 56;

// Gives `count` bits, from 1 to kBitsAtOnce, and reads no byte beyond them.
inline uint64_t BitsAt(const uint8_t* bitmap, int64_t first, int64_t count) {
  uint64_t word = 0;
  if (const int64_t bytes = ((first % 8) + count + 7) / 8; bytes >= 7) {
    uint32_t low = 0;
    uint32_t high = 0;
    std::memcpy(&low, bitmap + (first / 8), sizeof low);
    std::memcpy(&high, bitmap + (first / 8) + bytes - 4, sizeof high);
    word = low | (uint64_t{high} << (8 * (bytes - 4)));
  } else {
    for (int64_t i = 0; i < bytes; ++i) word |= uint64_t{bitmap[(first / 8) + i]} << (8 * i);
  }
  return (word >> (first % 8)) & ((uint64_t{1} << count) - 1);
}

int64_t CountSetBits(const uint8_t* bitmap, int64_t first, int64_t count);

// Leaves the bits of `to` before `to_first` as they are, and clears the rest of its last byte.
void CopyBits(const uint8_t* from, int64_t first, int64_t count, uint8_t* to, int64_t to_first);

// Writes test(0), test(1) and so on as the first `count` bits, and clears the rest of their byte.
template <typename Test>
void FillBits(uint8_t* bitmap, int64_t count, const Test& test) {
  for (int64_t first = 0; first < count; first += 8) {
    unsigned byte = 0;
    if (count - first >= 8) {
      for (int bit = 0; bit < 8; ++bit) byte |= unsigned{test(first + bit)} << bit;
    } else {
      for (int bit = 0; first + bit < count; ++bit) byte |= unsigned{test(first + bit)} << bit;
    }
    bitmap[first / 8] = static_cast<uint8_t>(byte);
  }
}

// Calls visit(start, length) for each run of set bits, with `start` counted from `first`. A null
// bitmap has all its bits set.
template <typename Visit>
void ForEachSetRun(const uint8_t* bitmap, int64_t first, int64_t count, const Visit& visit) {
  // Gives the end of the run of bits from `at` on that equal those of `run`.
  const auto end_of_run = [&](int64_t at, uint64_t run) {
    while (at < count) {
      const int64_t taken = std::min(count - at, kBitsAtOnce);
      const int64_t same = std::countr_zero(BitsAt(bitmap, first + at, taken) ^ run);
      if (same < taken) return at + same;
      at += taken;
    }
    return count;
  };
  for (int64_t at = 0; at < count;) {
    const int64_t end = bitmap == nullptr ? count : end_of_run(at, UINT64_MAX);
    if (end > at) visit(at, end - at);
    at = end_of_run(end, 0);
  }
}

}  // namespace zipchain
