// Orders in which the numbers within a text count as numbers, so that 9 comes before 10.
#pragma once

#include <string_view>

#include "values/arrays.h"

namespace zipchain {

// For the names of files, in which every run of digits is a number.
bool IsNaturallyLess(std::string_view a, std::string_view b);

// As SortKeys, for columns that tell which of two rows is the later. Text may hold counters, times
// and hexadecimal positions, and each of those keeps its order.
Array SequenceKeys(std::vector<Array> columns);

}  // namespace zipchain
