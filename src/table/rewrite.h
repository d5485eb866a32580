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
  std::vector<KeyHash> without;  // sorted; these keys go, with every row that has them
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

// Commits the transaction's state without these keys, which are sorted.
std::optional<CommitResult> CommitWithout(const TableHandle& table, Transaction& transaction,
                                          std::vector<KeyHash> keys, const CommitResult& summary);

// Calls visit(worker, row, key) for each stored row in `files` that has one of `keys`. It goes by
// their values, since a row whose load was dropped is in no statement.
void ForEachRowOf(const TableHandle& table, const TableDefinition& definition,
                  std::vector<RowsFile> files, const ErasedKeys& keys,
                  const std::function<void(int, RowId, KeyHash)>& visit);

}  // namespace zipchain
