// The commands and their flags.
#pragma once

#include <CLI/CLI.hpp>
#include <map>

#include "arguments.h"

namespace zipchain::cli {

// A file of --config may supply a flag, so what is needed is checked only after it has been read.
// Each entry is a choice of flags, of which its command needs one.
using Needs = std::multimap<const CLI::App*, std::vector<const CLI::Option*>>;

Needs DefineCommands(CLI::App& app, Arguments& arguments);

}  // namespace zipchain::cli
