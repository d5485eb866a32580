// Rows that a program hands over. A load may need them twice, and a stream gives them once.
#pragma once

#include "input/source.h"

namespace zipchain {

// Keeps the rows, in memory or on disk, unless they will be read only once.
std::unique_ptr<Source> OpenStreamSource(const Context& context, const Input& input);

}  // namespace zipchain
