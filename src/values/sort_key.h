// Rows as byte strings that compare as the rows do, with NULL least and NaN greatest.
#pragma once

#include "values/arrays.h"

namespace zipchain {

// A binary array. The columns have stored types.
Array SortKeys(const std::vector<Array>& columns);

}  // namespace zipchain
