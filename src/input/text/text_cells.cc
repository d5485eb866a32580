#include "input/text/text_cells.h"

#include <arrow/buffer.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>

#include "base/error.h"
#include "encoded/cursor.h"
#include "input/text/text_column.h"

namespace zipchain {

// A row is written to every column at once. Columns are an odd number of cache lines apart, since
// at a round distance they would all fall into one set of the cache and push each other out.
CellGrid::CellGrid(std::shared_ptr<const TextBlock> block, int64_t columns, int64_t most_rows)
    : block_(std::move(block)),
      text_(block_->text),
      stride_((((most_rows + 7) / 8) | 1) * 8),
      room_(Unwrap(arrow::AllocateBuffer(columns * stride_ * int64_t{sizeof(TextCell)}))),
      cells_(room_->mutable_data_as<TextCell>()) {}

size_t CellGrid::KeepApart(std::string_view text) {
  apart_ += text;
  return text_.size() + 1 + apart_.size() - text.size();
}

bool TextCells::CanHashAs(const arrow::DataType& stored) {
  return stored.id() == arrow::Type::STRING || arrow::is_fixed_width(stored.id());
}

bool TextCells::AddHashes(int64_t first, uint64_t seed, std::span<uint64_t> sums) {
  const bool is_parsed = stored_->id() != arrow::Type::STRING;
  ValueRun& run = ScratchRun();
  // The lines of text that hold so many cells stay in the fastest cache until they are hashed.
  constexpr size_t kAtOnce = 256;
  const CellGrid& grid = *grid_;
  for (const TextCell* cells = cells_ + first; !sums.empty();
       cells += run.rows, sums = sums.subspan(run.rows)) {
    const int rows = run.rows = static_cast<int>(std::min(sums.size(), kAtOnce));
    int count = 0;
    for (int row = 0; row < rows; ++row) {
      if (cells[row].place == 0) continue;
      std::string_view text = grid.TextOf(cells[row]);
      if (is_parsed && (text = Trim(text)).empty()) continue;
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
  TextColumn picked(grid_->text(), std::ssize(rows));
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    if (const TextCell cell = cells_[first + rows[i]]; cell.place != 0)
      picked.Put(i, grid_->TextOf(cell));
  }
  return picked.Finish(std::ssize(rows));
}

}  // namespace zipchain
