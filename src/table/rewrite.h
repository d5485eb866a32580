// The service that changes a table's past: its statements through a filter or a revision, and its
// rows through a filter and into other columns.
//
// Versions follow from the new statements by the fold. Row ids stay, and so does every file that
// has nothing to lose. If a load lands meanwhile the index is worked out again on top of it, and of
// the rows only its files are left to do.
#pragma once

#include <functional>

#include "table/index/erased_keys.h"
#include "table/index/index_rewrite.h"

namespace zipchain {

struct RewriteRules {
  const KeySet* without = nullptr;  // these keys go, with every row that has them
  IndexRules index;
  bool sheds = false;              // whether every row must go that no statement needs
  std::set<int> outdated_columns;  // ids; a file that has one gets the new definition's columns
  std::string forgets;             // what older files may still hold, for the user
};

// Changes what else must change in `next`, which starts as `base`. Gives nothing if there is
// nothing to do. It is called again for each try.
using RewritePlan = std::function<std::optional<RewriteRules>(
    const TableState& base, TableState& next, StagedFiles& staging)>;

CommitResult Rewrite(const TableHandle& table, const CommitResult& summary,
                     const RewritePlan& plan);

// Commits the transaction's state without these keys.
std::optional<CommitResult> CommitWithout(const TableHandle& table, Transaction& transaction,
                                          const KeySet& keys, const CommitResult& summary);

struct RowOfKey {
  uint64_t hash_high = 0;
  uint32_t hash_low = 0;
  uint32_t file = 0;  // its place in the list that was searched
  RowId row = 0;

  KeyHash key() const { return {hash_high, hash_low}; }
};

// Gives the stored rows in `files` that have one of `keys`, some at a time. It goes by their
// values, since a row whose load was dropped is in no statement.
void ForEachRowOf(const TableHandle& table, const TableDefinition& definition,
                  const std::vector<RowsFile>& files, const KeySet& keys,
                  const std::function<void(std::span<const RowOfKey>)>& visit);

}  // namespace zipchain
