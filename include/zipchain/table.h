// A zipper table: one row per version of each key, with the dates between which it held.
//
// A Table is only a location and a Runtime. Every call starts from the newest commit, so one
// object may be kept for long and shared between threads, and any number of processes may use the
// same table. A call that writes either commits whole or changes nothing; if another writer
// commits first, it works its change out again. A reader sees one commit from start to end.
#pragma once

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "zipchain/error.h"
#include "zipchain/options.h"
#include "zipchain/results.h"
#include "zipchain/runtime.h"

namespace zipchain {

// Streams its rows, and stays valid after the Table that made it is gone.
using Rows = std::shared_ptr<arrow::RecordBatchReader>;

class Table {
 public:
  // `location` must be absent or an empty folder. The new table is at commit 0.
  static arrow::Result<Table> Create(const std::string& location, const TableOptions& options,
                                     const Runtime& runtime = {});
  static arrow::Result<Table> Open(const std::string& location, const Runtime& runtime = {});

  // Adds `input` as a load of `date`, which may lie before other loads. The same load again
  // commits nothing.
  arrow::Result<CommitResult> Apply(const Input& input, const std::string& date,
                                    const LoadOptions& options) const;

  // Applies each dt=DAY folder of the one folder in `input.paths`, a commit per day. After an
  // error the days before it stay, and the same call goes on from there.
  arrow::Result<BackfillResult> Backfill(
      const Input& input, const DateRange& days, const LoadOptions& options,
      const std::function<void(const CommitResult&)>& on_day = {}) const;

  // Drops the loads dated after `to`.
  arrow::Result<CommitResult> Rollback(const std::string& to, bool dry_run = false) const;

  // Drops the loads of `date` alone.
  arrow::Result<CommitResult> DropLoad(const std::string& date, bool dry_run = false) const;

  // Commits the content of an earlier commit again.
  arrow::Result<CommitResult> Restore(int64_t commit) const;

  // Rewrites nothing. Inputs may go on using the old name.
  arrow::Result<CommitResult> Rename(const std::string& from, const std::string& to) const;

  // The chosen columns, then the start and the end of each version.
  arrow::Result<Rows> Read(const ReadOptions& options = {}) const;

  // A row for each key that differs between the two dates, in key order.
  arrow::Result<Rows> Diff(const std::string& from, const std::string& to) const;

  // Every commit, oldest first.
  arrow::Result<std::vector<CommitResult>> Log() const;

 private:
  struct Impl;
  explicit Table(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

  std::shared_ptr<const Impl> impl_;
};

}  // namespace zipchain
