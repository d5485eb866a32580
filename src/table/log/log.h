// The commits of a table. Creating the next log entry, if it is absent, is the commit, the lock
// and the crash recovery.
//
// Every file that an entry names is durable before the entry exists. No entry is changed.
// Vacuum removes the oldest ones, and boundary.h tells why that is safe.
#pragma once

#include <array>
#include <atomic>
#include <functional>

#include "base/context.h"
#include "storage/staged_files.h"
#include "table/log/state.h"
#include "zipchain/results.h"

namespace zipchain {

inline constexpr int kMostTries = 100;
inline constexpr std::array kTableFolders = {"definitions", "ends",    "ledger",    "log",
                                             "rows",        "staging", "statements"};

class CommitLog {
 public:
  // `last_seen` keeps the number of the newest commit from one call to the next.
  explicit CommitLog(FileTree& storage, std::atomic<int64_t>* last_seen = nullptr)
      : storage_(storage), last_seen_(last_seen) {}

  static std::string EntryName(int64_t commit);

  bool Exists() const;
  // These two throw if there is no table.
  int64_t HeadNumber() const;
  TableState Head() const;
  // Throws if vacuum has removed the commit.
  TableState Entry(int64_t commit) const;
  // Gives an entry without its definition, and does not look at the boundary. So it is for a caller
  // that does so afterwards, or that commits afterwards.
  TableState BareEntry(int64_t commit) const;
  // Gives the same, or a commit of the operation "lost" if the entry is missing or damaged.
  TableState BareEntryOrLost(int64_t commit) const;

  // These two take any commit up to `later`, even one whose entry is gone.
  std::string WriterOf(const TableState& later, int64_t commit) const;
  CommitSummary SummaryOf(const TableState& later, int64_t commit) const;
  // Gives what every commit did, oldest first.
  std::vector<CommitSummary> Summaries() const;

  // Gives in order the commits after `first`, up to `last`, that TableState::rewrites counts. It
  // finds them by bisection, so it reads no entry if there is none.
  void ForEachRewrite(const TableState& first, const TableState& last,
                      const std::function<void(const TableState&)>& visit) const;

  // Creates the entry of a state's commit, and returns false if another writer was first.
  bool Append(const TableState& state, const std::string& entry) const;

  // Gives the newest date of any load, even one that was dropped since. For a table that began in
  // an older format it reads the whole log, until an erase or a vacuum has stored the answer.
  Instant NewestDateEver(const TableState& state) const;

 private:
  template <typename Read>
  auto ReadNewest(const Read& read) const;
  template <typename Read>
  auto ReadPast(const TableState& later, const Read& read) const;
  TableState WholeEntry(int64_t commit) const;

  FileTree& storage_;
  std::atomic<int64_t>* last_seen_;
};

// Where a table is, and what a call may use on it. It is cheap to copy.
struct TableHandle {
  std::shared_ptr<FileTree> storage;
  Context context;
  std::shared_ptr<std::atomic<int64_t>> last_seen = std::make_shared<std::atomic<int64_t>>(-1);

  CommitLog log() const { return CommitLog(*storage, last_seen.get()); }
};

[[noreturn]] void FailAsVacuumed(int64_t commit, int64_t oldest_kept);

// What the commit did.
CommitResult ResultOf(const CommitSummary& summary);

// One try at the commit after `base`.
class Transaction {
 public:
  Transaction(TableHandle table, TableState base);

  TableState& state() { return state_; }
  StagedFiles& staging() { return staging_; }

  // Returns nothing if another writer was first. `earlier` holds synced files that outlive a try.
  std::optional<CommitResult> Commit(CommitResult summary, StagedFiles* earlier = nullptr);
  // The result of a call that commits nothing.
  CommitResult Skip(CommitResult summary) const;

 private:
  TableHandle table_;
  TableState state_;
  int64_t base_rewrites_;
  StagedFiles staging_;
};

// Calls `attempt` on the newest commit until it returns a result.
CommitResult Transact(const TableHandle& table,
                      const std::function<std::optional<CommitResult>(Transaction&)>& attempt);

}  // namespace zipchain
