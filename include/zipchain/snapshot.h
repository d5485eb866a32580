// A table as it was at one commit, and the questions that give rows.
//
// A Snapshot gives the same answers whatever is committed later, until vacuum removes its files.
// It is cheap to copy, safe to share between threads, and stays valid after its Table is gone.
#pragma once

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include <memory>
#include <vector>

#include "zipchain/export.h"
#include "zipchain/options.h"

namespace zipchain {

// Streams its rows, and stays valid after whatever made it is gone.
using Rows = std::shared_ptr<arrow::RecordBatchReader>;

struct Joined {
  Rows rows;
  int64_t facts = 0;
  int64_t unmatched = 0;  // facts with no version in force
};

// The versions that only one of two histories has, with a first column `side`: "old" or "new". They
// are in order of key, start and side.
struct Sides {
  Rows rows;
  int64_t count = 0;
};

class PlannedScan;
class TableSnapshot;

// A read that is checked and planned, and has read no row yet.
class ZIPCHAIN_API ScanPlan {
 public:
  std::shared_ptr<arrow::Schema> schema() const;
  // It is rather too high than too low.
  arrow::Result<int64_t> EstimateRows() const;

  // The splits 0 to count - 1 together give each row once. Another process that plans the same read
  // of the same commit has the same splits. Sorting and the limit hold within each.
  arrow::Result<Rows> Open(ScanSplit split = {}) const;

 private:
  friend class Snapshot;
  explicit ScanPlan(std::shared_ptr<const PlannedScan> impl) : impl_(std::move(impl)) {}

  std::shared_ptr<const PlannedScan> impl_;
};

// The `commit` of the options is not looked at.
class ZIPCHAIN_API Snapshot {
 public:
  int64_t commit() const;

  // Plans a read of the chosen columns, followed by the start and the end of each version.
  arrow::Result<ScanPlan> Plan(const ReadOptions& options = {}) const;

  // Gives a row for each key that differs between the two dates, in key order.
  arrow::Result<Rows> Diff(const std::string& from, const std::string& to) const;

  // Compares with anyone's zipper table, which is the old side and is read as an import would.
  arrow::Result<Sides> DiffAgainst(const Input& input) const;

  // Gives a row for each start and each deletion in the period, in order of key and time.
  arrow::Result<Rows> Changes(const ChangesOptions& options) const;

  // Gives a row for each stretch of a version in which none of the other tables changes, in order
  // of key and time. The others are read at their newest commits.
  arrow::Result<Rows> Timeline(const TimelineOptions& options) const;

  // Gives each fact, in its order, with the version that was in force at its time or with NULLs.
  arrow::Result<Joined> Join(const Input& facts, const JoinOptions& options) const;

 private:
  friend class Table;
  explicit Snapshot(std::shared_ptr<const TableSnapshot> impl) : impl_(std::move(impl)) {}

  std::shared_ptr<const TableSnapshot> impl_;
};

}  // namespace zipchain
