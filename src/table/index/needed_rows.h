// Which stored rows a table needs: those of its versions, and the dormant ones, which start no
// version but belong to a statement. The others lost to a duplicate, or their load was dropped.
#pragma once

#include "history/fold.h"
#include "sort/record_sorter.h"
#include "table/log/log.h"

namespace zipchain {

class NeededRows {
 public:
  explicit NeededRows(const Context& context) : dormant_(context, context.memory().side_sort()) {}

  // Appends the rows of a key that may be dormant.
  static void FindDormant(std::span<const Statement> of_key, std::span<const Version> versions,
                          std::vector<RowId>& rows);
  void Add(int worker, std::span<const RowId> dormant) { dormant_.Add(worker, dormant); }
  // Of every key.
  void AddAll(const TableHandle& table, const TableState& state);
  void Seal() { dormant_.Seal(); }

  // The places of those that are needed, or of those that are not. `versions` are as a scan of
  // dormant rows gives them. Thread-safe.
  std::vector<int32_t> Among(std::span<const RowInterval> versions, bool needed = true) const;

 private:
  RecordSorter<RowId> dormant_;
};

}  // namespace zipchain
