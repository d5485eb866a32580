// The rows that an import changed or dropped, and the file that lists them.
#pragma once

#include "load/import/inspection.h"

namespace zipchain {

class RepairList {
 public:
  explicit RepairList(const Context& context)
      : context_(context), scratch_(context), rows_(context, scratch_) {}

  // Each span is a row's new interval, or is empty if the row is dropped. For one thread.
  void Add(std::span<const Span> repairs, int64_t ordinals);

  // Writes each such row as it was, and each row with no key, and returns their number.
  int64_t Write(const HistoryInspection& inspection, const Timeline& timeline,
                const std::string& path);

 private:
  Context context_;
  StagedFiles scratch_;
  StatementSorter rows_;  // by ordinal, with the end in the place of the fingerprint
};

}  // namespace zipchain
