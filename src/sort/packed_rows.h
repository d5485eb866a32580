// Rows as strings of bytes, which move with one copy however many columns they have. The form is
// private to one process.
#pragma once

#include <string_view>

#include "values/arrays.h"

namespace zipchain {

// True of every type that a table stores.
bool IsPackable(const arrow::DataType& type);

class PackedRows {
 public:
  // So many are packed and unpacked within the processor's cache.
  static constexpr int64_t kAtOnce = 1 << 12;

  // The rows [first, end) of these columns. Text may come as a dictionary.
  PackedRows(const std::vector<Array>& columns, int64_t first, int64_t end);

  std::string_view operator[](size_t row) const { return rows_[row]; }

 private:
  std::shared_ptr<arrow::Buffer> bytes_;
  std::vector<std::string_view> rows_;
};

// An empty row is NULL in every column.
std::vector<Array> UnpackRows(const arrow::FieldVector& fields,
                              std::span<const std::string_view> rows);

}  // namespace zipchain
