// The service that changes a table's past: its statements through a filter or a revision, and its
// rows through a filter and into other columns.
//
// Versions follow from the new statements by the fold. Row ids stay, and so does every file that
// has nothing to lose. If a load lands meanwhile the index is worked out again on top of it, and of
// the rows only its files are left to do.
#pragma once

#include <functional>

#include "table/index_rewrite.h"

namespace zipchain {

struct RewriteRules {
  std::vector<KeyHash> without;  // sorted; these keys go, with every row that has them
  IndexRules index;
  bool sheds = false;              // whether every row must go that no statement needs
  std::set<int> outdated_columns;  // ids; a file that has one gets the new definition's columns
  std::string forgets;             // what no older commit may bring back, for the user
};

// Changes what else must change in `next`, which starts as `base`. Gives nothing if there is
// nothing to do. It is called again for each try.
using RewritePlan = std::function<std::optional<RewriteRules>(
    const TableState& base, TableState& next, StagedFiles& staging)>;

CommitResult Rewrite(const TableHandle& table, const CommitResult& summary,
                     const RewritePlan& plan);

}  // namespace zipchain
