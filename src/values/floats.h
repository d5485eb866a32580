// Text as floating point, with no silent rounding. Most decimal fractions have no exact binary
// form, so a text is taken if it is a way in which programs print some value: 0.1 and
// 0.10000000000000001 are, and for a float 16777217 is not.
#pragma once

#include <optional>
#include <string_view>

namespace zipchain {

// T is float or double.
template <typename T>
std::optional<T> ParseFloating(std::string_view text);

// Whether it would be shown again with the digits that it has.
bool PrintsBackAsDouble(std::string_view text);

}  // namespace zipchain
