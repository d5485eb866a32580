// Values of a flat type, none of them NULL, in the form that decoders and parsers give.
#pragma once

#include <cstdint>
#include <string_view>

namespace zipchain {

__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

// A type uses one of the three lists.
struct PlainValues {
  int64_t count = 0;
  // Booleans, integers, days, times in their type's unit, and floating point as a double's bits.
  int64_t* numbers = nullptr;
  Int128* decimals = nullptr;
  std::string_view* texts = nullptr;  // and binary values
};

}  // namespace zipchain
