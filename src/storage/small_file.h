// A file of settings, read whole.
#pragma once

#include <string>

namespace zipchain {

// It may be a pipe. Throws a wrong call if it is missing or too large.
std::string ReadSmallFile(const std::string& path);

}  // namespace zipchain
