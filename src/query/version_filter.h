// The condition of --where, taken apart so that each comparison is decided as early as it can be.
//
//   id IN (1, 5)                 names every column of the key, and so probes the index
//   end_date >= '2022-01-02'     narrows the period, by which files and row groups are skipped
//   city = 'Xian'                skips row groups by their statistics, and then reads that column
//   is_current = true            is applied to the rows as they are shown
//
// The other columns are read only for the versions that are left.
#pragma once

#include "history/statement.h"
#include "table/rows/scan.h"
#include "values/condition.h"

namespace zipchain {

// Safe to share between threads.
class VersionFilter {
 public:
  // `shown` is the schema of the rows that the read gives. With `merges`, as for --collapse, a
  // version that fails may still be part of a row that does not. Throws a wrong call.
  VersionFilter(const std::string& where, const TableDefinition& definition,
                const arrow::Schema& shown, bool merges);

  // Gives the only keys that can meet it, if it tells them.
  const std::optional<std::vector<KeyHash>>& keys() const { return keys_; }
  // Gives the part of a period that its versions must overlap.
  Period Within(Period period) const;
  // Lets a scan choose the stored rows before it looks at their versions.
  void PushInto(ScanSelection& selection) const;

  // Reads the versions that meet it. `is_pushed` says that they are from such a scan.
  Batch Read(FoundVersions found, const std::vector<Column>& columns, bool is_pushed) const;
  // Decides the rest on a batch of `shown`.
  Batch KeepShown(Batch rows) const;

 private:
  struct OfColumn {
    Column column;
    TypedComparison test;
  };
  struct OfTime {
    bool is_end = false;
    TypedComparison test;
  };
  struct OfShown {
    int place = 0;
    TypedComparison test;
  };

  void FindKeys(const TableDefinition& definition);
  std::vector<int32_t> ChooseRows(const RowsFileReader& reader, int group) const;

  TimeModel time_model_;
  std::vector<OfColumn> of_columns_;
  std::vector<OfTime> of_times_;
  std::vector<OfShown> of_shown_;
  std::optional<std::vector<KeyHash>> keys_;
};

}  // namespace zipchain
