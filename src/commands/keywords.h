// Messages in the words of Python.
#pragma once

#include <string>

namespace zipchain {

// Spells each flag of a message as a keyword of Python, and leaves quoted text as it is. So
// "add --max-delete 100 or --amend" becomes "add max_delete=100 or amend=True".
std::string FlagsAsKeywords(const std::string& message);

}  // namespace zipchain
