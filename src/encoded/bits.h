// Bytes of a file that nothing has checked, and numbers packed into them.
//
// Whatever a decoder holds is followed by kPadding readable bytes, so that a number is always one
// load. Anything that is out of bounds beyond that throws.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

#include "values/arrays.h"

namespace zipchain {

inline constexpr int64_t kPadding = 64;

using Bytes = std::shared_ptr<arrow::Buffer>;

Bytes AllocatePadded(int64_t size);
Bytes CopyPadded(const uint8_t* bytes, int64_t size);

// Decompresses one frame of Zstandard into at most `room` bytes, and gives their count. Arrow's one
// call for that must be told the exact size, and makes a new context, which costs as much as a
// small page does.
int64_t DecompressZstd(const uint8_t* frame, int64_t size, uint8_t* out, int64_t room);

[[noreturn]] void Malformed(const char* what);

template <typename T>
T LoadAs(const void* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

constexpr uint64_t FromZigZag(uint64_t number) { return (number >> 1) ^ -(number & 1); }
constexpr uint64_t ToZigZag(int64_t number) {
  return (static_cast<uint64_t>(number) << 1) ^ static_cast<uint64_t>(number >> 63);
}

// `bytes` has Take.
template <typename T = uint64_t, typename Source>
T TakeVarint(Source& bytes) {
  T number = 0;
  for (size_t shift = 0; shift < 8 * sizeof(T); shift += 7) {
    const uint8_t byte = *bytes.Take(1);
    number |= T{byte & 0x7fU} << shift;
    if (byte < 0x80) return number;
  }
  Malformed("a number is too long");
}

class ByteCursor {
 public:
  ByteCursor() = default;
  ByteCursor(const uint8_t* bytes, uint64_t size) : at_(bytes), left_(size) {}

  uint64_t left() const { return left_; }
  const uint8_t* Take(uint64_t size) {
    if (size > left_) Malformed("values go beyond their page");
    left_ -= size;
    return std::exchange(at_, at_ + size);
  }
  // What follows its length in four bytes.
  std::string_view TakeCounted() {
    const auto size = LoadAs<uint32_t>(Take(sizeof(uint32_t)));
    return {reinterpret_cast<const char*>(Take(size)), size};
  }

 private:
  const uint8_t* at_ = nullptr;
  uint64_t left_ = 0;
};

// Parquet fills each byte from its low bit, and ORC from its high one.
enum class BitOrder : uint8_t { kLowFirst, kHighFirst };

// The numbers [first, first + count) of `width` bits each, which T must hold.
template <BitOrder kOrder, typename T>
void Unpack(const uint8_t* bytes, int width, int64_t first, int64_t count, T* out);

// Low bits first. `count` is a multiple of eight. It may touch kPadding bytes beyond the end, which
// it returns.
template <typename T>
uint8_t* Pack(const T* numbers, int64_t count, int width, uint8_t* out);

}  // namespace zipchain
