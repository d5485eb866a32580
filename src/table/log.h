// The commits of a table. Creating the next log entry, if it is absent, is the commit, the lock
// and the crash recovery.
#pragma once

#include <functional>

#include "base/context.h"
#include "storage/staging.h"
#include "table/state.h"

namespace zipchain {

inline constexpr int kMostTries = 100;

// Where a table is, and what a call may use on it. Cheap to copy.
struct Store {
  std::shared_ptr<Storage> storage;
  Context context;
};

std::string EntryName(int64_t commit);
// Ascending. Throws if there is no table.
std::vector<int64_t> ListCommits(Storage& storage);
State ReadEntry(Storage& storage, int64_t commit);
State ReadNewest(Storage& storage);
// The newest commit, or an earlier one that is still whole.
State ReadCommit(Storage& storage, std::optional<int64_t> commit);

// The archived part and the recent one together.
Ledger ReadLedger(Storage& storage, const State& state);
// Makes `state.recent` the whole ledger.
void Unarchive(Storage& storage, State& state);
// Every file that a commit needs.
std::vector<FileRef> FilesOf(Storage& storage, const State& state);

// Microseconds since 1970, in UTC. No history depends on it.
int64_t Now();

// One try at the commit after `base`.
class Transaction {
 public:
  Transaction(Store store, State base);

  State& state() { return state_; }
  Staging& staging() { return staging_; }

  // Returns nothing if another writer was first. `earlier` holds synced files that outlive a try.
  std::optional<CommitResult> Commit(CommitResult summary, Staging* earlier = nullptr);
  // The result of a call that commits nothing.
  CommitResult Skip(CommitResult summary) const;

 private:
  void ArchiveOldLoads();

  Store store_;
  State state_;
  Staging staging_;
};

// Calls `attempt` on the newest commit until it returns a result.
CommitResult Transact(const Store& store,
                      const std::function<std::optional<CommitResult>(Transaction&)>& attempt);

CommitResult CreateTable(const Store& store, const TableOptions& options);
CommitResult Restore(const Store& store, int64_t commit);
CommitResult RenameColumn(const Store& store, const std::string& from, const std::string& to);

}  // namespace zipchain
