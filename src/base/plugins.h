// The libraries beside this one, which are loaded only when a URI needs them.
#pragma once

#include <string>

namespace zipchain {

// Gives a function of one of our other libraries, such as "remote", which is loaded at the first
// call.
void* PluginFunction(const std::string& library, const char* name);

}  // namespace zipchain
