// Reads and restores earlier commits, without the keys that have been erased since.
//
// The newest commit knows which commit last erased each key. Say commit 4 erases the key 7, a later
// day brings it back in commit 5, and commit 6 erases the key 8. Then commit 3 is given without
// both keys, and commit 5 without the key 8 alone.
#pragma once

#include "table/log/log.h"

namespace zipchain {

// The newest commit, or an earlier one that is still whole.
TableState ReadCommit(const TableHandle& table, std::optional<int64_t> commit);

CommitResult Restore(const TableHandle& table, int64_t commit);

}  // namespace zipchain
