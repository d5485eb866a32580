// Gathers one column of a text file's rows. Every cell of such a file passes through here, so it
// does less for each than Arrow's builder: no call for a short text, and no bit for a valid one.
#pragma once

#include <arrow/buffer.h>

#include <cstring>
#include <string_view>
#include <vector>

#include "values/arrays.h"

namespace zipchain {

class TextColumn {
 public:
  // A text within `readable` may be copied with the bytes that follow it there.
  TextColumn(std::string_view readable, int64_t most_rows);

  // The rows before `row` that were given nothing are NULL.
  void Put(int64_t row, std::string_view text) {
    if (row != rows_) FillWithNulls(row);
    if (used_ + std::ssize(text) + kShort > room_) Grow(std::ssize(text));
    if (text.size() <= kShort && reinterpret_cast<uintptr_t>(text.data()) - readable_ < reach_) {
      std::memcpy(to_ + used_, text.data(), kShort);
    } else {
      text.copy(to_ + used_, text.size());
    }
    used_ += std::ssize(text);
    ends_[rows_++] = static_cast<int32_t>(used_);
  }

  Array Finish(int64_t rows);

 private:
  static constexpr int64_t kShort = 32;

  void FillWithNulls(int64_t rows);
  void Grow(int64_t more);

  uintptr_t readable_;
  uintptr_t reach_;
  int64_t most_rows_;
  int64_t rows_ = 0;
  int64_t used_ = 0;
  int64_t room_ = 0;
  char* to_ = nullptr;
  int32_t* ends_;
  std::shared_ptr<arrow::ResizableBuffer> bytes_;
  std::shared_ptr<arrow::Buffer> offsets_;
  std::shared_ptr<arrow::Buffer> validity_;  // null until there is a NULL
};

}  // namespace zipchain
