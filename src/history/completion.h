// The rule for partial rows: each takes what it lacks from its key's preceding statement. No I/O.
//
// A partial statement is stored with a whole row, so the fold needs to know nothing of this. That
// row is worked out again, under a new id, whenever what precedes it changes.
#pragma once

#include "history/reviser.h"

namespace zipchain {

// Says of each statement in `after` whether its row must be worked out: it is partial, and is new
// or follows another row than it did in `before`. With `only_compared`, rows of one fingerprint are
// alike. Returns whether any must.
bool FindUnfinished(std::span<const Statement> before, std::span<const Statement> after,
                    std::span<const StatementAge> age, bool only_compared,
                    std::vector<bool>& unfinished);

}  // namespace zipchain
