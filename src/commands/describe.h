// The commands and their options in the words of other languages.
#pragma once

#include "commands/command.h"

namespace zipchain {

// Both give JSON.
std::string DescribeAllCommands();
std::string DescribeSettings(const CommandInfo& command, const Settings& settings);

// Spells each flag of a message as a keyword of Python, and leaves quoted text as it is. So
// "add --max-delete 100 or --amend" becomes "add max_delete=100 or amend=True".
std::string FlagsAsKeywords(const std::string& message);

}  // namespace zipchain
