// Completes a request's options from its files. Earlier ones overrule later ones:
//
//   1. the request's own options
//   2. the command's section in the --config file
//   3. that file's keys outside any section
//   4. the table's section in a warehouse file, if the table is named as WAREHOUSE.toml:NAME
//   5. that file's defaults
#pragma once

#include "commands/command.h"

namespace zipchain {

// Throws a wrong call. The table of the result is a location, and it has no --config.
Settings Resolve(const CommandInfo& command, const Request& request);

}  // namespace zipchain
