// The commands and their options as JSON.
#pragma once

#include "commands/command.h"

namespace zipchain {

std::string DescribeAllCommands();
std::string DescribeSettings(const CommandInfo& command, const Settings& settings);

}  // namespace zipchain
