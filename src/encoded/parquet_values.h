// Writes values in Parquet's encodings, and finds their bounds. A number of any type is given as
// its bits. Each Put writes at `out`, which has room and padding, and gives the end of what it
// wrote.
#pragma once

#include <parquet/types.h>

#include <array>
#include <optional>
#include <span>
#include <string_view>

namespace parquet {
class ColumnDescriptor;
}

namespace zipchain {

// Deltas are packed in blocks of so many, and the last block is filled up.
inline constexpr int64_t kDeltaBlock = 512;

uint8_t* PutVarint(uint64_t number, uint8_t* out);

// These two write PLAIN.
uint8_t* PutPlain(std::span<const int64_t> numbers, const parquet::ColumnDescriptor& leaf,
                  uint8_t* out);
uint8_t* PutPlain(std::span<const std::string_view> texts, const parquet::ColumnDescriptor& leaf,
                  uint8_t* out);
// Writes DELTA_BINARY_PACKED. Narrow numbers have 32 bits.
uint8_t* PutDeltas(std::span<const int64_t> numbers, bool is_narrow, uint8_t* out);
// Writes DELTA_LENGTH_BYTE_ARRAY.
uint8_t* PutLengthsAndTexts(std::span<const std::string_view> texts, uint8_t* out);

// These two give the most that PutPlain writes.
int64_t PlainBytes(std::span<const int64_t> numbers);
int64_t PlainBytes(std::span<const std::string_view> texts);

// These two give the least and the greatest of one or more values, if statistics may have them.
std::optional<std::array<int64_t, 2>> BoundsOf(std::span<const int64_t> numbers,
                                               parquet::Type::type physical);
std::optional<std::array<std::string_view, 2>> BoundsOf(std::span<const std::string_view> texts,
                                                        parquet::Type::type physical);

}  // namespace zipchain
