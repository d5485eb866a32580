// Text without its letter case, by Unicode's simple case folding.
#pragma once

#include "values/arrays.h"

namespace zipchain {

// Gives an array that is not of text as it is.
Array FoldCase(const Array& array);

}  // namespace zipchain
