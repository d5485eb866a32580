// One column of a text file's rows, as the places of its cells. It is hashed as the values that the
// cells spell, and no array is built but of the rows that are picked.
#pragma once

#include "encoded/column.h"
#include "input/text/text_stream.h"
#include "values/parse.h"

namespace zipchain {

class TextCells final : public EncodedColumn {
 public:
  static bool CanHashAs(const arrow::DataType& stored);

  TextCells(std::shared_ptr<const TextBlock> block, int64_t most_rows, Type stored,
            TextConventions reading);

  // A row that is given nothing is NULL.
  void Put(int64_t row, std::string_view text) {
    size_t start =
        reinterpret_cast<uintptr_t>(text.data()) - reinterpret_cast<uintptr_t>(text_.data());
    if (start > text_.size()) start = KeepApart(text);
    cells_[row] = {static_cast<uint32_t>(start + 1), static_cast<uint32_t>(text.size())};
  }

  bool AddHashes(int64_t first, uint64_t seed, std::span<uint64_t> sums) override;
  Array Pick(int64_t first, std::span<const int32_t> rows) override;

 private:
  struct Cell {
    uint32_t place;  // 0 for NULL; from 1 on in the text, and beyond that in `apart_`
    uint32_t size;
  };

  size_t KeepApart(std::string_view text);
  std::string_view TextOf(Cell cell) const;

  std::shared_ptr<const TextBlock> block_;
  std::string_view text_;
  Type stored_;
  TextConventions reading_;
  std::shared_ptr<arrow::Buffer> room_;
  Cell* cells_;
  std::string apart_;  // the cells that had escapes
};

}  // namespace zipchain
