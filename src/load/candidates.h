// The rows of one load before its duplicates are settled. They are sorted and spilled as
// statements, in which `row` is the row's id even in a deletion and `load` holds flags.
#pragma once

#include <span>
#include <vector>

#include "history/statement.h"
#include "load/row_reader.h"

namespace zipchain {

// `first` is the id of the batch's first row, and `stored` lists the rows that have been written.
std::vector<Statement> AsCandidates(const StatedRows& rows, RowId first,
                                    std::span<const int32_t> stored);

// Settles the candidates of one key after another.
class Settlement {
 public:
  Settlement(LoadId load, bool last_wins) : load_(load), last_wins_(last_wins) {}

  void Settle(std::span<Statement> of_key);

  // One for each instant, in order.
  const std::vector<Statement>& statements() const { return statements_; }
  // The candidates whose rows have been written, winners or not, in order of row.
  const std::vector<Statement>& stored() const { return stored_; }
  // Of all keys so far, the first two rows that tie and differ; else none.
  const std::vector<RowId>& conflict() const { return conflict_; }

 private:
  void Choose(std::span<const Statement> rivals, std::span<const Statement> pieces);

  LoadId load_;
  bool last_wins_;
  std::vector<Statement> statements_;
  std::vector<Statement> stored_;
  std::vector<RowId> conflict_;
};

}  // namespace zipchain
