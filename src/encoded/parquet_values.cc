#include "encoded/parquet_values.h"

#include <parquet/schema.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/bitmaps.h"
#include "base/vectorized.h"
#include "encoded/bits.h"
#include "encoded/dense_column.h"

namespace zipchain {
namespace {

constexpr int64_t kMiniblocks = 4;

// Gives the least delta, and leaves how far each is above it. Those of 32 bits wrap around.
ZIPCHAIN_VECTORIZED int64_t DeltasOf(const int64_t* __restrict numbers, int64_t count,
                                     bool is_narrow, uint64_t* __restrict out) {
  int64_t least = INT64_MAX;
  for (int64_t i = 0; i < count; ++i) {
    auto delta = static_cast<int64_t>(static_cast<uint64_t>(numbers[i + 1]) - numbers[i]);
    if (is_narrow) delta = static_cast<int32_t>(delta);
    out[i] = delta;
    least = std::min(least, delta);
  }
  for (int64_t i = 0; i < count; ++i) out[i] -= least;
  return least;
}

inline uint8_t* PutText(std::string_view text, uint8_t* out) {
  const size_t size = text.size();
  // Two copies of a fixed size, which may overlap, are faster than a call.
  const auto copy_ends = [&](size_t half) {
    std::memcpy(out, text.data(), half);
    std::memcpy(out + size - half, text.data() + size - half, half);
  };
  if (size >= 8 && size <= 16) {
    copy_ends(8);
  } else if (size > 16 && size <= 32) {
    copy_ends(16);
  } else {
    std::ranges::copy(text, out);
  }
  return out + size;
}

// With a NaN there are none: engines order it above all numbers, and would skip its rows by bounds
// that leave it out. A bound of zero must take in both zeros.
template <typename Float, typename Bits>
std::optional<std::array<int64_t, 2>> BoundsOfFloats(std::span<const int64_t> numbers) {
  Float least = INFINITY;
  Float most = -INFINITY;
  bool has_nan = false;
  for (const int64_t bits : numbers) {
    const auto value = std::bit_cast<Float>(static_cast<Bits>(bits));
    has_nan |= std::isnan(value);
    least = std::min(least, value);
    most = std::max(most, value);
  }
  if (has_nan) return std::nullopt;
  return {{std::bit_cast<Bits>(least == 0 ? -Float{} : least),
           std::bit_cast<Bits>(most == 0 ? Float{} : most)}};
}

}  // namespace

uint8_t* PutVarint(uint64_t number, uint8_t* out) {
  for (; number > 0x7f; number >>= 7) *out++ = static_cast<uint8_t>(number | 0x80);
  *out++ = static_cast<uint8_t>(number);
  return out;
}

uint8_t* PutDeltas(std::span<const int64_t> numbers, bool is_narrow, uint8_t* out) {
  constexpr int64_t kSize = kDeltaBlock / kMiniblocks;
  for (const int64_t word : {kDeltaBlock, kMiniblocks, std::ssize(numbers)})
    out = PutVarint(word, out);
  out = PutVarint(ToZigZag(numbers.empty() ? 0 : numbers[0]), out);
  std::array<uint64_t, kDeltaBlock> deltas;
  for (int64_t at = 0; at + 1 < std::ssize(numbers); at += kDeltaBlock) {
    const int64_t count = std::min(kDeltaBlock, std::ssize(numbers) - 1 - at);
    out = PutVarint(ToZigZag(DeltasOf(&numbers[at], count, is_narrow, deltas.data())), out);
    std::fill(deltas.begin() + count, deltas.end(), 0);
    uint8_t* widths = std::exchange(out, out + kMiniblocks);
    for (int64_t first = 0; first < kDeltaBlock; first += kSize) {
      uint64_t bits = 0;
      for (int64_t i = 0; i < kSize; ++i) bits |= deltas[first + i];
      *widths++ = std::bit_width(bits);
      out = Pack(&deltas[first], kSize, static_cast<int>(std::bit_width(bits)), out);
    }
  }
  return out;
}

uint8_t* PutPlain(std::span<const int64_t> numbers, const parquet::ColumnDescriptor& leaf,
                  uint8_t* out) {
  if (leaf.physical_type() == parquet::Type::BOOLEAN) {
    FillBits(out, std::ssize(numbers), [&](int64_t i) { return numbers[i] != 0; });
    return out + ((numbers.size() + 7) / 8);
  }
  const bool is_big_endian = leaf.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY;
  const int width =
      is_big_endian ? leaf.type_length() : parquet::GetTypeByteSize(leaf.physical_type());
  for (uint64_t number : numbers) {
    if (is_big_endian) number = __builtin_bswap64(number << (64 - (8 * width)));
    std::memcpy(std::exchange(out, out + width), &number, sizeof number);
  }
  return out;
}

uint8_t* PutPlain(std::span<const std::string_view> texts,
                  const parquet::ColumnDescriptor& /*leaf*/, uint8_t* out) {
  for (const std::string_view text : texts) {
    const auto size = static_cast<uint32_t>(text.size());
    std::memcpy(out, &size, sizeof size);
    out = PutText(text, out + sizeof size);
  }
  return out;
}

// With their lengths apart, texts compress and decompress up to three times as fast.
uint8_t* PutLengthsAndTexts(std::span<const std::string_view> texts, uint8_t* out) {
  const Room<int64_t> lengths(std::ssize(texts));
  std::ranges::transform(texts, lengths.data(), &std::string_view::size);
  out = PutDeltas({lengths.data(), texts.size()}, true, out);
  for (const std::string_view text : texts) out = PutText(text, out);
  return out;
}

int64_t PlainBytes(std::span<const int64_t> numbers) { return 8 * std::ssize(numbers); }

int64_t PlainBytes(std::span<const std::string_view> texts) {
  int64_t bytes = 4 * std::ssize(texts);
  for (const std::string_view text : texts) bytes += std::ssize(text);
  return bytes;
}

std::optional<std::array<int64_t, 2>> BoundsOf(std::span<const int64_t> numbers,
                                               parquet::Type::type physical) {
  if (physical == parquet::Type::FLOAT) return BoundsOfFloats<float, int32_t>(numbers);
  if (physical == parquet::Type::DOUBLE) return BoundsOfFloats<double, int64_t>(numbers);
  std::array<int64_t, 2> bounds = {numbers[0], numbers[0]};
  for (const int64_t number : numbers)
    bounds = {std::min(bounds[0], number), std::max(bounds[1], number)};
  return bounds;
}

std::optional<std::array<std::string_view, 2>> BoundsOf(std::span<const std::string_view> texts,
                                                        parquet::Type::type /*physical*/) {
  // The first eight bytes mostly decide, and compare as one number.
  const auto is_less = [](std::string_view a, std::string_view b) {
    if (a.size() < 8 || b.size() < 8) return a < b;
    const uint64_t first = __builtin_bswap64(LoadAs<uint64_t>(a.data()));
    const uint64_t second = __builtin_bswap64(LoadAs<uint64_t>(b.data()));
    return first != second ? first < second : a < b;
  };
  std::array bounds = {texts[0], texts[0]};
  for (const std::string_view text : texts) {
    if (is_less(text, bounds[0])) bounds[0] = text;
    if (is_less(bounds[1], text)) bounds[1] = text;
  }
  return bounds;
}

}  // namespace zipchain
