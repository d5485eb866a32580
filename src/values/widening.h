// How two types of one column become one. Nested types merge child by child, and structs gain each
// other's fields; the three rules differ only in what they make of two plain types.
#pragma once

#include "values/types.h"

namespace zipchain {

// The narrowest stored type that holds every value of both, or null.
Type Widen(const Type& a, const Type& b);

// A guess is the narrowest type of the values seen in text that declares none. Where nothing else
// would keep every value of both, it is text.
Type MergeGuesses(const Type& a, const Type& b);
// Among guesses, this stands for a bigint that a double would round.
Type LongIntegerGuess();
// The type in which a new column of this guess is stored. Other files will hold other numbers, so
// every integer is a bigint.
Type StoredGuess(const Type& guess);

// A column's type after it has met a guess. 0.1 is no reason to make a float or a decimal a double.
Type GrowByGuess(const Type& have, const Type& guess);
// The same for a type that was itself guessed, in which a bigint may become a double. The caller
// must see that no stored value changes by that.
Type GuessAgain(const Type& have, const Type& guess);

}  // namespace zipchain
