// Invariants, stated as checks. One that fails is a fault of zipchain and not of its input, and
// stops the command before it can commit what is wrong.
#pragma once

#include <source_location>

namespace zipchain {

[[noreturn]] void InvariantBroken(const char* claim, const std::source_location& where);

// Always on, so it belongs outside the loops over values.
inline void Invariant(bool holds, const char* claim,
                      const std::source_location& where = std::source_location::current()) {
  if (!holds) [[unlikely]]
    InvariantBroken(claim, where);
}

}  // namespace zipchain
