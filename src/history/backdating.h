// When the rows of a timed snapshot hold from their own times. No I/O.
#pragma once

#include "history/reviser.h"

namespace zipchain {

// Marks as backdated just those of one key's statements that may be. Gives the earliest instant at
// which that changes the history, or kOpenEnd. A stored statement that changes becomes kRevised.
Instant Backdate(const LoadListEdit& edit, std::span<Statement> statements,
                 std::span<StatementAge> ages);

}  // namespace zipchain
