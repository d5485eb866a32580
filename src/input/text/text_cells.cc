#include "input/text/text_cells.h"

#include <arrow/buffer.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>

#include "base/error.h"
#include "encoded/cursor.h"
#include "input/text/text_column.h"

namespace zipchain {

bool TextCells::CanHashAs(const arrow::DataType& stored) {
  return stored.id() == arrow::Type::STRING || arrow::is_fixed_width(stored.id());
}

TextCells::TextCells(std::shared_ptr<const TextBlock> block, int64_t most_rows, Type stored,
                     TextConventions reading)
    : block_(std::move(block)),
      text_(block_->text),
      stored_(std::move(stored)),
      reading_(std::move(reading)),
      room_(Unwrap(arrow::AllocateBuffer(most_rows * int64_t{sizeof(Cell)}))),
      cells_(room_->mutable_data_as<Cell>()) {
  std::fill_n(cells_, most_rows, Cell{});
}

size_t TextCells::KeepApart(std::string_view text) {
  apart_ += text;
  return text_.size() + 1 + apart_.size() - text.size();
}

inline std::string_view TextCells::TextOf(Cell cell) const {
  const size_t start = cell.place - 1;
  return {start <= text_.size() ? text_.data() + start : apart_.data() + (start - text_.size() - 1),
          cell.size};
}

bool TextCells::AddHashes(int64_t first, uint64_t seed, std::span<uint64_t> sums) {
  const bool is_parsed = stored_->id() != arrow::Type::STRING;
  ValueRun& run = ScratchRun();
  for (const Cell* cells = cells_ + first; !sums.empty();
       cells += run.rows, sums = sums.subspan(run.rows)) {
    run.rows = static_cast<int>(std::min<size_t>(sums.size(), ValueRun::kMostRows));
    int count = 0;
    for (int row = 0; row < run.rows; ++row) {
      if (cells[row].place == 0) continue;
      const std::string_view text = is_parsed ? Trim(TextOf(cells[row])) : TextOf(cells[row]);
      if (is_parsed && text.empty()) continue;
      run.texts[count] = text;
      run.places[count++] = static_cast<uint16_t>(row);
    }
    run.count = count;
    if (is_parsed && !ParsePlainValues(*stored_, reading_, run.Own())) return false;
    zipchain::AddHashes(*stored_, run, seed, sums.data());
  }
  return true;
}

Array TextCells::Pick(int64_t first, std::span<const int32_t> rows) {
  TextColumn picked(text_, std::ssize(rows));
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    if (const Cell cell = cells_[first + rows[i]]; cell.place != 0) picked.Put(i, TextOf(cell));
  }
  return picked.Finish(std::ssize(rows));
}

}  // namespace zipchain
