#include "encoded/bits.h"

#include <arrow/buffer.h>
#include <arrow/util/compression.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"

namespace zipchain {
namespace {

template <BitOrder kOrder>
inline uint64_t NumberAt(const uint8_t* bytes, int width, int64_t bit) {
  const uint8_t* at = bytes + (bit >> 3);
  const int shift = static_cast<int>(bit & 7);
  const bool straddles = width > 56 && shift > 0;
  if constexpr (kOrder == BitOrder::kLowFirst) {
    const uint64_t beyond = straddles ? uint64_t{at[8]} << (64 - shift) : 0;
    return ((LoadAs<uint64_t>(at) >> shift) | beyond) & (UINT64_MAX >> (64 - width));
  } else {
    const uint64_t beyond = straddles ? at[8] >> (8 - shift) : 0;
    return ((__builtin_bswap64(LoadAs<uint64_t>(at)) << shift) | beyond) >> (64 - width);
  }
}

// Eight numbers fill whole bytes, so with the width known every shift is a constant.
template <BitOrder kOrder, typename T, int kWidth>
void UnpackEights(const uint8_t* __restrict bytes, int64_t eights, T* __restrict out) {
  for (; eights > 0; --eights, bytes += kWidth, out += 8) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < 8; ++i)
      out[i] = static_cast<T>(NumberAt<kOrder>(bytes, kWidth, i * kWidth));
  }
}

// Narrow numbers are joined first, which shortens the chain of steps that wait for each other.
template <int kAtOnce, typename T>
uint8_t* PackBy(const T* numbers, int64_t count, int width, uint8_t* out) {
  uint64_t pending = 0;
  int filled = 0;
  const auto put = [&](uint64_t bits, int size) {
    pending |= bits << filled;
    std::memcpy(out, &pending, sizeof pending);
    filled += size;
    out += filled >> 3;
    pending >>= filled & ~7;
    filled &= 7;
  };
  for (int64_t i = 0; i < count; i += kAtOnce) {
    uint64_t bits = 0;
    for (int j = 0; j < kAtOnce; ++j) bits |= uint64_t{numbers[i + j]} << (j * width);
    if (kAtOnce == 1 && width > 56) {
      put(bits & UINT32_MAX, 32);
      put(bits >> 32, width - 32);
    } else {
      put(bits, kAtOnce * width);
    }
  }
  return out;
}

}  // namespace

Bytes AllocatePadded(int64_t size) {
  const Bytes bytes = Unwrap(arrow::AllocateBuffer(size + kPadding));
  std::memset(bytes->mutable_data() + size, 0, kPadding);
  return arrow::SliceMutableBuffer(bytes, 0, size);
}

int64_t DecompressZstd(const uint8_t* frame, int64_t size, uint8_t* out, int64_t room) {
  thread_local const auto zstd =
      Unwrap(Unwrap(arrow::util::Codec::Create(arrow::Compression::ZSTD))->MakeDecompressor());
  Check(zstd->Reset());
  const int64_t written = Unwrap(zstd->Decompress(size, frame, room, out)).bytes_written;
  if (!zstd->IsFinished()) Malformed("compressed bytes are cut short, or more than they declare");
  return written;
}

Bytes CopyPadded(const uint8_t* bytes, int64_t size) {
  Bytes copy = AllocatePadded(size);
  std::copy_n(bytes, size, copy->mutable_data());
  return copy;
}

void Malformed(const char* what) { Fail(what); }

template <BitOrder kOrder, typename T>
void Unpack(const uint8_t* bytes, int width, int64_t first, int64_t count, T* out) {
  static constexpr auto kByWidth = []<int... kLess>(std::integer_sequence<int, kLess...>) {
    return std::array{UnpackEights<kOrder, T, kLess + 1>...};
  }(std::make_integer_sequence<int, 32>());

  if (width == 0) return static_cast<void>(std::fill_n(out, count, 0));
  const int64_t end = first + count;
  const auto one = [&] {
    *out++ = static_cast<T>(NumberAt<kOrder>(bytes, width, first++ * width));
  };
  if (count >= 16 && width <= std::ssize(kByWidth)) {
    while (first % 8 != 0) one();
    const int64_t eights = (end - first) / 8;
    kByWidth[width - 1](bytes + (first / 8 * width), eights, out);
    first += 8 * eights;
    out += 8 * eights;
  }
  while (first < end) one();
}

template <typename T>
uint8_t* Pack(const T* numbers, int64_t count, int width, uint8_t* out) {
  if (width == 0) return out;
  if (width <= 14) return PackBy<4>(numbers, count, width, out);
  return width <= 28 ? PackBy<2>(numbers, count, width, out)
                     : PackBy<1>(numbers, count, width, out);
}

template uint8_t* Pack(const uint32_t*, int64_t, int, uint8_t*);
template uint8_t* Pack(const uint64_t*, int64_t, int, uint8_t*);
template void Unpack<BitOrder::kLowFirst>(const uint8_t*, int, int64_t, int64_t, uint32_t*);
template void Unpack<BitOrder::kLowFirst>(const uint8_t*, int, int64_t, int64_t, int64_t*);
template void Unpack<BitOrder::kHighFirst>(const uint8_t*, int, int64_t, int64_t, uint32_t*);
template void Unpack<BitOrder::kHighFirst>(const uint8_t*, int, int64_t, int64_t, int64_t*);

}  // namespace zipchain
