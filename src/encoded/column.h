// A flat column that stays as its file has it. It gives the hashes of all its rows and the values
// of a few, and both are those of the array that Arrow would decode.
#pragma once

#include <span>

#include "values/arrays.h"

namespace zipchain {

// Read forwards: rows may be hashed and then picked, and no call goes back before the last hashed.
class EncodedColumn {
 public:
  virtual ~EncodedColumn() = default;

  // Of the rows from `first` on. False if one holds a value that only decoding can judge.
  virtual bool AddHashes(int64_t first, uint64_t seed, std::span<uint64_t> sums) = 0;
  // `rows` count from `first`, ascend and may repeat.
  virtual Array Pick(int64_t first, std::span<const int32_t> rows) = 0;
};

}  // namespace zipchain
