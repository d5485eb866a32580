// Files, folders and standard input, in any of the formats of input/formats.h.
#pragma once

#include "input/source.h"

namespace zipchain {

std::unique_ptr<Source> OpenFileSource(const Context& context, const Input& input);

}  // namespace zipchain
