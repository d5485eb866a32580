// Makes rows of the values of other rows, a source for each column.
//
// A fingerprint is a sum over the columns, so that of a mixed row follows from the hashes of its
// sources' values, and no value is copied until all the mixed rows are known.
#pragma once

#include "table/rows/column_mask.h"
#include "table/rows/hidden_columns.h"

namespace zipchain {

class RowMixer {
 public:
  // For each column the index of the row that gives it, or kNull.
  using Sources = std::vector<int32_t>;
  static constexpr int32_t kNull = -1;

  // `rows` are batches of versions, with masks.
  RowMixer(const TableDefinition& definition, const std::vector<Batch>& rows);

  int32_t IndexOf(RowId row) const;
  // All the columns of one row, or of none.
  Sources Whole(int32_t index) const { return Sources(columns_.size(), index); }
  std::string_view MaskOf(int32_t index) const;

  // Lays the columns that a partial row gives over `sources`, and adds them to `mask`.
  void Overlay(int32_t index, Sources& sources, std::string& mask) const;
  // Whether both give a compared or an overwritten column, with other values. A whole row gives
  // all.
  bool Conflict(int32_t a, int32_t b) const;
  bool Same(const Sources& a, const Sources& b) const;
  // Gives the statement the fingerprint and the tags of that row.
  void Describe(const Sources& sources, Statement& statement) const;

  void Add(const Sources& sources, const std::string& mask, const RowInterval& interval);
  // The rows that were added, as batches of versions with masks.
  void ForEachBatch(int64_t bytes, const std::function<void(const Batch&)>& visit) const;

 private:
  uint64_t HashOf(size_t column, int32_t index) const {
    return index == kNull ? 0 : hashes_[column][index];
  }

  const std::vector<Column>& columns_;
  Batch rows_;
  std::vector<std::pair<RowId, int32_t>> indices_;  // sorted
  std::vector<std::vector<uint64_t>> hashes_;       // of each column
  std::optional<size_t> part_column_;
  PartId null_part_;
  std::vector<PartId> parts_;

  std::vector<Sources> picks_;  // for each column, of each mixed row
  std::vector<std::string> masks_;
  std::vector<RowInterval> intervals_;
};

}  // namespace zipchain
