// One column of a text file's rows, as the places of its cells. It is hashed as the values that the
// cells spell, and no array is built but of the rows that are picked.
#pragma once

#include "encoded/column.h"
#include "input/text/text_stream.h"
#include "values/parse.h"

namespace zipchain {

// Where a cell is in its block. It is small, since every cell of a file is written and read as one.
struct TextCell {
  uint32_t place = 0;  // 0 for NULL; from 1 on in the text, and beyond that in the cells kept apart
  uint32_t size = 0;
};

// The cells of some columns of a block, column by column.
class CellGrid {
 public:
  CellGrid(std::shared_ptr<const TextBlock> block, int64_t columns, int64_t most_rows);

  // Every cell is unset at first.
  TextCell* Column(int64_t column) const { return cells_ + (column * stride_); }
  TextCell CellOf(std::string_view text) {
    size_t start =
        reinterpret_cast<uintptr_t>(text.data()) - reinterpret_cast<uintptr_t>(text_.data());
    if (start > text_.size()) start = KeepApart(text);
    return {static_cast<uint32_t>(start + 1), static_cast<uint32_t>(text.size())};
  }
  std::string_view TextOf(TextCell cell) const {
    const size_t start = cell.place - 1;
    return {
        start <= text_.size() ? text_.data() + start : apart_.data() + (start - text_.size() - 1),
        cell.size};
  }
  std::string_view text() const { return text_; }

 private:
  size_t KeepApart(std::string_view text);

  std::shared_ptr<const TextBlock> block_;
  std::string_view text_;
  int64_t stride_;
  std::shared_ptr<arrow::Buffer> room_;
  TextCell* cells_;
  std::string apart_;  // the cells that had escapes
};

class TextCells final : public EncodedColumn {
 public:
  static bool CanHashAs(const arrow::DataType& stored);

  TextCells(std::shared_ptr<const CellGrid> grid, const TextCell* cells, Type stored,
            TextConventions reading)
      : grid_(std::move(grid)),
        cells_(cells),
        stored_(std::move(stored)),
        reading_(std::move(reading)) {}

  bool AddHashes(int64_t first, uint64_t seed, std::span<uint64_t> sums) override;
  Array Pick(int64_t first, std::span<const int32_t> rows) override;

 private:
  std::shared_ptr<const CellGrid> grid_;
  const TextCell* cells_;
  Type stored_;
  TextConventions reading_;
};

}  // namespace zipchain
