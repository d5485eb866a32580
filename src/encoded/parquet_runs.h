// Parquet's ways to pack numbers and texts, read forwards. All throw where the bytes end too soon.
#pragma once

#include <optional>
#include <string>

#include "encoded/bits.h"

namespace zipchain {

// Runs that either repeat a number or are packed.
class HybridRuns {
 public:
  HybridRuns() = default;
  HybridRuns(ByteCursor bytes, int width);
  // Plain booleans, which are one packed run with no header.
  static HybridRuns OfBits(ByteCursor bytes);

  void Read(int64_t count, uint32_t* out);
  // Returns the sum of what it passes, if the width is one bit.
  int64_t Skip(int64_t count);
  // Skips them only if they are all in one run of ones.
  bool SkipOnes(int64_t count);

 private:
  // How many of `most` are left in the run at hand, which is not none.
  int64_t Available(int64_t most);

  ByteCursor bytes_;
  int width_ = 0;
  const uint8_t* packed_ = nullptr;  // null in a run that repeats
  uint32_t repeated_ = 0;
  int64_t at_ = 0;
  int64_t end_ = 0;
};

// DELTA_BINARY_PACKED. Sums wrap around, so the low half of one is right for 32 bits.
class DeltaRuns {
 public:
  DeltaRuns() = default;
  explicit DeltaRuns(ByteCursor bytes);

  void Read(int64_t count, int64_t* out);
  // The bytes that follow all of its numbers.
  ByteCursor Following() const;

 private:
  void NextMiniblock();

  ByteCursor bytes_;
  int64_t miniblocks_ = 0;  // in a block
  int64_t size_ = 0;        // of a miniblock
  int64_t left_ = 0;
  uint64_t last_ = 0;
  bool is_first_ = true;
  uint64_t least_delta_ = 0;
  ByteCursor widths_;  // of the block's further miniblocks
  int width_ = 0;
  const uint8_t* packed_ = nullptr;
  int64_t at_ = 0;
  int64_t end_ = 0;
};

// DELTA_LENGTH_BYTE_ARRAY, and DELTA_BYTE_ARRAY, in which each text begins as the last one did.
class DeltaTexts {
 public:
  DeltaTexts() = default;
  DeltaTexts(ByteCursor bytes, bool has_prefixes);

  // The texts last until the next call.
  void Read(int64_t count, std::string_view* out);

 private:
  std::optional<DeltaRuns> prefixes_;
  DeltaRuns lengths_;
  ByteCursor suffixes_;
  std::string joined_;    // the texts that were given last, if they have prefixes
  size_t last_size_ = 0;  // of the last of those
};

}  // namespace zipchain
