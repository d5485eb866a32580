// The commands and their flags. This header is heavy, and only this folder includes it.
#pragma once

#include <CLI/CLI.hpp>
#include <map>

#include "zipchain/arguments.h"

namespace zipchain {

// Parsing it, or giving its options results, fills in the arguments.
struct Grammar {
  explicit Grammar(Arguments& arguments);

  // A file may supply a flag, so what is needed is checked only after that has been read.
  void CheckNeeds(const CLI::App& command) const;

  CLI::App app;
  // Each entry is a choice of flags, of which its command needs one.
  std::multimap<const CLI::App*, std::vector<const CLI::Option*>> needs;
  std::string config;
  std::string shell;
};

// A script for bash or zsh.
std::string CompletionsOf(CLI::App& app, const std::string& shell);

}  // namespace zipchain
