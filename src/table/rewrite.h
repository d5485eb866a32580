// The service that writes a table's rows, ends and statements anew, through a filter and a mapping.
//
// Ends are folded into the rows, open versions are parted from closed ones, and the statements that
// a new day does not need move to the cold run. Row ids stay. Loads may land meanwhile: they are
// put on top of the result, and the work is done again only if one of them met a key that is left
// out.
#pragma once

#include "table/log.h"
#include "table/spans.h"

namespace zipchain {

// The operation of a commit that rewrote files and changed no version.
inline constexpr const char* kCompaction = "compact";

struct RewriteRules {
  // Whether a key stays, with all its statements and rows.
  std::function<bool(KeyHash)> keeps_key;
  // Gives other values for a batch of versions. It must leave their hashes as they are.
  std::function<Batch(const Batch&)> map_rows;
  // Whether there is nothing to do at this commit.
  std::function<bool(const TableState&)> is_done;
};

CommitResult Rewrite(const TableHandle& table, const CommitResult& summary,
                     const RewriteRules& rules);

}  // namespace zipchain
