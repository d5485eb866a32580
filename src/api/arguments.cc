#include "zipchain/arguments.h"

#include "base/error.h"
#include "flags/flags.h"

namespace zipchain {

arrow::Status ParseArguments(int count, const char* const* words, Arguments& arguments) {
  return Guard([&] { ParseCommandLine(count, words, arguments); });
}

arrow::Result<std::string> ConfigToJson(const std::string& path, const std::string& command,
                                        const std::string& table,
                                        const std::map<std::string, std::string>& given) {
  return Guard([&] { return DescribeConfig(path, command, table, given); });
}

}  // namespace zipchain
