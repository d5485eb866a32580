// Which columns a partial row gave itself. It is stored as a whole row, with this mask beside it,
// so that the rest can be taken again from another row when what precedes it changes.
//
// A mask has the bit of each such column's id, counted from the lowest of its first byte, and no
// zero bytes at its end. So a column that the table gains later is one that the row did not give.
#pragma once

#include <arrow/type.h>

#include "table/log/state.h"

namespace zipchain {

inline constexpr const char* kPartialRowsFeature = "partial-rows";

// The columns, and then that of the masks, which is NULL in a row that was whole.
inline std::vector<Column> WithMasks(std::vector<Column> columns) {
  columns.push_back(
      {.id = 1 << 30, .name = "_zc_said", .type = arrow::binary(), .compared = false});
  return columns;
}

// All that a stored row of the table may have.
inline std::vector<Column> StoredColumnsOf(const TableState& state) {
  return state.writer_features.contains(kPartialRowsFeature) ? WithMasks(state.definition.columns)
                                                             : state.definition.columns;
}

inline bool IsPresent(std::string_view mask, const Column& column) {
  return column.id / 8 < std::ssize(mask) && ((mask[column.id / 8] >> (column.id % 8)) & 1) != 0;
}

inline void SetPresent(std::string& mask, const Column& column) {
  if (column.id / 8 >= std::ssize(mask)) mask.resize((column.id / 8) + 1);
  mask[column.id / 8] = static_cast<char>(mask[column.id / 8] | (1 << (column.id % 8)));
}

}  // namespace zipchain
