#include "input/text/text_column.h"

#include <arrow/array/array_binary.h>
#include <arrow/util/bit_util.h>

#include "base/error.h"

namespace zipchain {

TextColumn::TextColumn(std::string_view readable, int64_t most_rows)
    : readable_(reinterpret_cast<uintptr_t>(readable.data())),
      reach_(std::max<int64_t>(std::ssize(readable) - kShort, 0)),
      most_rows_(most_rows),
      bytes_(Unwrap(arrow::AllocateResizableBuffer(0))),
      offsets_(Unwrap(arrow::AllocateBuffer(4 * (most_rows + 1)))) {
  ends_ = offsets_->mutable_data_as<int32_t>();
  *ends_++ = 0;
}

void TextColumn::FillWithNulls(int64_t rows) {
  if (!validity_) {
    validity_ = Unwrap(arrow::AllocateBitmap(most_rows_));
    std::memset(validity_->mutable_data(), 0xff, validity_->size());
  }
  for (uint8_t* valid = validity_->mutable_data(); rows_ < rows; ++rows_) {
    arrow::bit_util::ClearBit(valid, rows_);
    ends_[rows_] = static_cast<int32_t>(used_);
  }
}

void TextColumn::Grow(int64_t more) {
  room_ = std::max(2 * room_, used_ + more + kShort + (4 * most_rows_));
  Check(bytes_->Resize(room_));
  to_ = bytes_->mutable_data_as<char>();
}

Array TextColumn::Finish(int64_t rows) {
  if (rows != rows_) FillWithNulls(rows);
  return std::make_shared<arrow::StringArray>(rows, offsets_, arrow::SliceBuffer(bytes_, 0, used_),
                                              validity_);
}

}  // namespace zipchain
