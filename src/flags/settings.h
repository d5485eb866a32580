// Gives a command the flags that a file has for it.
#pragma once

#include "flags/flags.h"
#include "flags/grammar.h"

namespace zipchain {

struct AppliedConfig {
  std::vector<const CLI::Option*> flags;  // that got their values from the file
  std::vector<std::string> warnings;
};

// One file can serve a table's every command: a flag that only others have is passed over.
AppliedConfig ApplyConfig(const std::string& path, CLI::App& app, CLI::App& command,
                          const std::string& table);

// Such as "; did you mean 'apply'?", or nothing if none of the words is near.
std::string Suggestion(const std::string& typed, const std::vector<std::string>& words);
std::vector<std::string> FlagsOf(const CLI::App& command);

}  // namespace zipchain
