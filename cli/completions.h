// Scripts that make a shell complete commands, flags and their choices.
#pragma once

#include <string>

namespace zipchain::cli {

std::string BashCompletions();
std::string ZshCompletions();

}  // namespace zipchain::cli
