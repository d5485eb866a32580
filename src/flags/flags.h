// A command's arguments, from a command line or from the settings in a file. All throw a wrong
// call.
#pragma once

#include "zipchain/arguments.h"

namespace zipchain {

// A flag without its dashes, or an operand's name.
struct FlagSetting {
  std::string name;
  std::vector<std::string> values;
};

void ParseCommandLine(int count, const char* const* words, Arguments& arguments);

// Of two settings of one flag, or of flags that exclude each other, the earlier counts. One that
// the command lacks is refused. `where` goes into the messages.
Arguments ArgumentsFrom(const std::string& command, const std::vector<FlagSetting>& settings,
                        const Runtime& runtime, const std::string& where);

// As ConfigToJson.
std::string DescribeConfig(const std::string& path, const std::string& command,
                           const std::string& table,
                           const std::map<std::string, std::string>& given);

}  // namespace zipchain
