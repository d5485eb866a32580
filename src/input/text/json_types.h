// The types of JSON values. Where no other type would keep every value, it is text.
#pragma once

#include "values/json.h"
#include "values/types.h"

namespace zipchain {

// A guess, in the sense of values/widening.h.
Type GuessType(const JsonValue& value);

}  // namespace zipchain
