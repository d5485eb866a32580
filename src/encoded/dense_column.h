// The rows of one flat column, gathered from several arrays in the form that an encoder needs: a
// bitmap of the NULLs, and the other values side by side, through a dictionary if they are few.
#pragma once

#include <arrow/buffer.h>

#include "encoded/bits.h"

namespace zipchain {

// Memory of Arrow's pool, which unlike a vector's is neither cleared nor handed back at once.
template <typename T>
class Room {
 public:
  Room() = default;
  explicit Room(int64_t count) : bytes_(AllocatePadded(count * int64_t{sizeof(T)})) {}

  T* data() const { return bytes_ ? bytes_->mutable_data_as<T>() : nullptr; }

 private:
  Bytes bytes_;
};

// T is int64_t, which holds floating point as its own bits, or std::string_view.
template <typename T>
struct DenseColumn {
  // The texts point into `parts`, which may be dictionaries with no NULL entry.
  DenseColumn(const std::vector<Array>& parts, bool may_use_dictionary);

  bool has_dictionary() const { return entries.data() != nullptr; }

  int64_t rows = 0;
  int64_t count = 0;          // of the rows that are not NULL
  Bytes validity;             // null if that is all of them
  std::span<const T> values;  // those of the rows, or of the dictionary
  Room<uint32_t> entries;     // for each of `count`, and then eight zeros

 private:
  Room<T> plain_;
  std::vector<T> distinct_;
};

// Whether DenseColumn takes this type: as int64_t if it has a fixed width.
bool HasDenseForm(const arrow::DataType& type);

}  // namespace zipchain
