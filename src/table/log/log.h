// The commits of a table. Creating the next log entry, if it is absent, is the commit, the lock
// and the crash recovery.
//
// Every file that an entry names is durable before the entry exists. No entry is changed or
// removed.
#pragma once

#include <array>
#include <functional>

#include "base/context.h"
#include "storage/staged_files.h"
#include "table/log/state.h"
#include "zipchain/results.h"

namespace zipchain {

inline constexpr int kMostTries = 100;
inline constexpr std::array kTableFolders = {"ends", "ledger",  "log",
                                             "rows", "staging", "statements"};

// Where a table is, and what a call may use on it. Cheap to copy.
struct TableHandle {
  std::shared_ptr<FileTree> storage;
  Context context;
};

std::string EntryName(int64_t commit);
// Ascending. Throws if there is no table.
std::vector<int64_t> ListCommits(FileTree& storage);
bool IsTable(FileTree& storage);
TableState ReadEntry(FileTree& storage, int64_t commit);
TableState ReadNewest(FileTree& storage);
// The newest date of any load, even one that was dropped since. For a table that began in an older
// format it reads the whole log, until an erase has stored the answer.
Instant NewestDateEver(FileTree& storage, const TableState& state);

// What the commit did.
CommitResult ResultOf(const CommitSummary& summary);

// Microseconds since 1970, in UTC. No history depends on it.
int64_t Now();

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
  StagedFiles staging_;
};

// Calls `attempt` on the newest commit until it returns a result.
CommitResult Transact(const TableHandle& table,
                      const std::function<std::optional<CommitResult>(Transaction&)>& attempt);

}  // namespace zipchain
