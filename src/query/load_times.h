// The time of the commit that last added or changed a version.
//
// Row ids are handed out in the order of commits, so the summaries tell which commit added a row. A
// stamp tells which one changed its version since. After a restore, or an alter that changes
// values, all versions count as changed.
#pragma once

#include "table/rows/ends.h"

namespace zipchain {

// Safe to share between threads.
class LoadTimes {
 public:
  LoadTimes(const TableHandle& table, const TableState& state);

  // Gives microseconds since 1970, in UTC.
  std::vector<int64_t> Of(const std::vector<RowInterval>& versions) const;

 private:
  EndsReader stamps_;
  // These two have an item for each commit.
  std::vector<int64_t> times_;
  std::vector<RowId> next_rows_;
  int64_t all_changed_;  // the last commit that changed every version
};

}  // namespace zipchain
