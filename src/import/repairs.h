// The rows that an import changed or dropped, and the file that lists them.
#pragma once

#include "import/inspection.h"

namespace zipchain {

class RepairList {
 public:
  explicit RepairList(const Context& context)
      : context_(context), rows_(context, context.memory().side_sort()) {}

  // Each interval is a row's new interval, or is empty if the row is dropped. For one thread.
  void Add(std::span<const RowInterval> repairs) { rows_.Add(0, repairs); }

  // Writes each such row as it was but for the columns of --drop, and each row with no key, and
  // returns their number.
  int64_t Write(const HistoryInspection& inspection, const TableDefinition& definition,
                const std::string& path);

 private:
  Context context_;
  RecordSorter<RowInterval> rows_;  // whose rows are ordinals
};

}  // namespace zipchain
