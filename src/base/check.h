// Invariants, stated as checks. One that fails is a fault of zipchain and not of its input, and
// stops the command before it can commit what is wrong.
#pragma once

#include <algorithm>
#include <functional>
#include <source_location>

namespace zipchain {

[[noreturn]] void InvariantBroken(const char* claim, const std::source_location& where);

// Always on, so it belongs outside the loops over values.
inline void Invariant(bool holds, const char* claim,
                      const std::source_location& where = std::source_location::current()) {
  if (!holds) [[unlikely]]
    InvariantBroken(claim, where);
}

#ifdef ZIPCHAIN_DEBUG_CHECKS
inline constexpr bool kDebugChecks = true;
#else
inline constexpr bool kDebugChecks = false;
#endif

// Calls `holds` only in the builds with sanitizers, so it may be slow and may stand in loops.
template <typename Test>
void DebugCheck(const Test& holds, const char* claim,
                const std::source_location& where = std::source_location::current()) {
  if constexpr (kDebugChecks) Invariant(holds(), claim, where);
}

template <typename List, typename Key = std::identity>
void DebugCheckSorted(const List& list, const Key& key = {},
                      const std::source_location& where = std::source_location::current()) {
  DebugCheck([&] { return std::ranges::is_sorted(list, {}, key); }, "a list is sorted", where);
}

}  // namespace zipchain
