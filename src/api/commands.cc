#include "zipchain/commands.h"

#include "base/error.h"
#include "commands/describe.h"
#include "commands/keywords.h"
#include "commands/resolution.h"

namespace zipchain {

const std::vector<CommandInfo>& Commands() { return InfosOfCommands(); }

std::string DescribeCommands() { return DescribeAllCommands(); }

std::string WithKeywords(const std::string& message) { return FlagsAsKeywords(message); }

std::string DidYouMean(const std::string& typed, const std::vector<std::string>& words) {
  return Suggestion(typed, words);
}

arrow::Result<OptionValues> ResolveOptions(const Request& request) {
  return Guard([&] {
    OptionValues values;
    for (auto& [name, texts] : Resolve(CommandNamed(request.command).info, request)) {
      if (name == kSharedOptions) continue;
      // A table of types that is empty has been joined into an empty text.
      if (texts != std::vector<std::string>{""} ||
          FindOption(CommandNamed(request.command).info.options, name)->is_list())
        values[name] = {OptionValue::Form::kList, std::move(texts)};
    }
    return values;
  });
}

arrow::Result<Reply> Call(const Request& request) {
  return Guard([&] {
    const Command& command = CommandNamed(request.command);
    const Settings settings = Resolve(command.info, request);
    const CommonArguments common = FromSettings(settings, CommonArguments{request.runtime});
    if (common.show_options) return Reply{.text = DescribeSettings(command.info, settings) + "\n"};
    return command.run({request, settings, common.runtime});
  });
}

}  // namespace zipchain
