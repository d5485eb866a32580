// Input past one of these is refused before it can exhaust memory or the stack.
#pragma once

#include <cstddef>

namespace zipchain {

inline constexpr size_t kMaxRowBytes = size_t{64} << 20;  // and so of any one field
inline constexpr size_t kMaxColumns = 4096;
inline constexpr int kMaxNesting = 24;
inline constexpr size_t kMaxJsonValues = 4'000'000;  // in one line

}  // namespace zipchain
