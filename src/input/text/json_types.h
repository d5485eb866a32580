// The types of JSON values. Where no other type would keep every value, it is text.
#pragma once

#include "values/json.h"
#include "values/types.h"

namespace zipchain {

// A guess, in the sense of values/widening.h.
Type GuessType(const JsonValue& value);
// A small number that is the same for values of the same guess, and is quicker to get. It is 0 for
// a nested value, of which it says nothing.
int GuessClass(const JsonValue& value);

}  // namespace zipchain
