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
#include "zipchain/export.h"
#include "zipchain/options.h"
#include "zipchain/results.h"
#include "zipchain/runtime.h"
#include "zipchain/snapshot.h"

namespace zipchain {

// Checks anyone's zipper table, which `table` describes, without loading it.
ZIPCHAIN_API arrow::Result<AuditResult> Audit(const Input& input, const TableOptions& table,
                                              const Runtime& runtime = {});

ZIPCHAIN_API std::string ReleaseVersion();

class ZIPCHAIN_API Table {
 public:
  // `location` must be absent or an empty folder, unless `if_not_exists`. A new table is at commit
  // 0.
  static arrow::Result<Table> Create(const std::string& location, const TableOptions& options,
                                     const Runtime& runtime = {});
  static arrow::Result<Table> Open(const std::string& location, const Runtime& runtime = {});

  // Adds `input` as a load of `date`, which may lie before other loads. The same load again
  // commits nothing.
  arrow::Result<CommitResult> Apply(const Input& input, const std::string& date,
                                    const LoadOptions& options) const;

  // Applies each dt=DAY folder of the one folder in `input.paths`, or with `date_column` each day
  // of any input, a commit per day. After an error the days before it stay, and the same call goes
  // on from there.
  arrow::Result<BackfillResult> Backfill(
      const Input& input, const DateRange& days, const LoadOptions& options,
      const std::function<void(const CommitResult&)>& on_day = {},
      const std::string& date_column = "") const;

  // Keeps the table equal to its source. It runs until `until_idle` has reached the present, or
  // else until Runtime::interrupted says to stop, which is then no error.
  arrow::Result<FollowResult> Follow(
      const FollowOptions& options,
      const std::function<void(const FollowStep&)>& on_step = {}) const;

  // Drops the loads dated after `to`.
  arrow::Result<CommitResult> Rollback(const std::string& to, bool dry_run = false) const;

  // Drops the loads of one date, or only those of some of its parts or of a batch.
  arrow::Result<CommitResult> DropLoads(const DropOptions& options) const;

  // Makes the history what it would be if no load had held these keys. Their values leave the
  // disk with the next Vacuum past this commit, and a published folder with its next Publish.
  arrow::Result<CommitResult> Erase(const EraseOptions& options) const;

  // Forgets, in the same way, the versions that were over before `before` began.
  arrow::Result<CommitResult> Expire(const std::string& before, bool dry_run = false) const;

  // Makes the history what it would be if the table had been created so.
  arrow::Result<CommitResult> Alter(const AlterOptions& options) const;

  // Commits the content of an earlier commit again, without the keys that were erased since.
  arrow::Result<CommitResult> Restore(int64_t commit) const;

  // Rewrites nothing. Inputs may go on using the old name.
  arrow::Result<CommitResult> Rename(const std::string& from, const std::string& to) const;

  // Gives the table as it is at the newest commit, or was at an earlier one.
  arrow::Result<Snapshot> At(std::optional<int64_t> commit = {}) const;
  arrow::Result<int64_t> NewestCommit() const;

  // Each of these asks one question of a new Snapshot, whose methods describe the answers.
  arrow::Result<Rows> Read(const ReadOptions& options = {}) const;
  arrow::Result<Rows> Diff(const std::string& from, const std::string& to) const;
  arrow::Result<Rows> Changes(const ChangesOptions& options) const;
  arrow::Result<Rows> Timeline(const TimelineOptions& options) const;
  arrow::Result<Joined> Join(const Input& facts, const JoinOptions& options) const;

  // Compares the versions of two commits, of which the first is the old side.
  arrow::Result<Sides> DiffCommits(int64_t old_commit, int64_t new_commit) const;
  // Compares the table with what Apply would make of it, and changes nothing.
  arrow::Result<Sides> Preview(const Input& input, const std::string& date,
                               const LoadOptions& options) const;

  arrow::Result<Description> Describe() const;

  // Every commit, oldest first.
  arrow::Result<std::vector<CommitResult>> Log() const;

  arrow::Result<zipchain::Stats> Stats() const;

  // Writes one HTML page of charts.
  arrow::Status Report(const ReportOptions& options) const;

  // Brings an Iceberg table, or a folder in Hive's layout, up to date.
  arrow::Result<PublishResult> Publish(const std::string& folder,
                                       const PublishOptions& options = {}) const;

  // Takes over the history of another zipper table. This one must have no loads.
  arrow::Result<ImportResult> Import(const Input& input, const ImportOptions& options = {}) const;

  arrow::Result<std::string> Sql(const SqlOptions& options) const;

  // Faults are part of the result, not an error.
  arrow::Result<VerifyResult> Verify() const;

  // Makes reads of the present skip the past, and changes no answer.
  arrow::Result<CommitResult> Compact() const;

  // Removes the files that only commits older than `keep` need, such as "7d" or "12h".
  arrow::Result<VacuumResult> Vacuum(const std::string& keep = "7d", bool dry_run = false) const;

  // An absolute path, or a URI.
  std::string location() const;

 private:
  friend class SpreadLoad;

  struct Impl;
  explicit Table(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

  std::shared_ptr<const Impl> impl_;
};

}  // namespace zipchain
