// Turns the words of a command line into a request, by the library's table of commands.
#pragma once

#include <span>

#include "zipchain/commands.h"

namespace zipchain::cli {

struct CommandLine {
  Request request;        // with no command if there is only `text` or `error` to print
  std::string text;       // the help, the version or a shell's completions
  bool is_usage = false;  // whether the text is the help, for want of a command
  std::string error;      // why the words make no sense
};

CommandLine ParseCommandLine(std::span<char*> words);

}  // namespace zipchain::cli
