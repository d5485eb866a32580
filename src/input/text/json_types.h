// The types of JSON values. Where no other type would keep every value, it is text.
#pragma once

#include "values/json.h"
#include "values/types.h"

namespace zipchain {

// The first two work on guesses, which only Settle turns into a stored type.
Type GuessType(const JsonValue& value);
Type MergeGuesses(const Type& a, const Type& b);
Type Settle(const Type& guess);

// The same type with every integer as a bigint, since other files will hold other numbers.
Type WithRoomToGrow(const Type& type);

}  // namespace zipchain
