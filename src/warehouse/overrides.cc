// Reads the values of run --set.
#include "base/error.h"
#include "warehouse/warehouse_file.h"

namespace zipchain {
namespace {

bool HasOption(std::span<const CommandInfo> commands, const std::string& command,
               const std::string& name) {
  const OptionInfo* option =
      FindOption(std::ranges::find(commands, command, &CommandInfo::name)->options, name);
  return option != nullptr && !option->command_line &&
         !FindName({"table", "config", "date", "before"}, name);
}

// A key with no step is of the load, or else of the one step that has it.
std::string StepOf(const std::string& key, std::span<const CommandInfo> commands) {
  if (HasOption(commands, "apply", key)) return "apply";
  std::vector<std::string> owners;
  for (const std::string& step : kSteps) {
    if (step != "follow" && HasOption(commands, step, key)) owners.push_back(step);
  }
  if (owners.size() > 1)
    WrongCall("--set ", key, " may be of ", OneOf(owners), "; write it as ", owners[0], ".", key);
  return owners.empty() ? "apply" : owners[0];
}

}  // namespace

std::map<std::string, OptionValues> ParseOverrides(const std::vector<std::string>& pairs,
                                                   std::span<const CommandInfo> commands) {
  std::map<std::string, OptionValues> overrides;
  for (const std::string& pair : pairs) {
    const size_t equals = pair.find('=');
    const std::string key = OptionName(pair.substr(0, equals));
    const size_t dot = key.find('.');
    const std::string name = key.substr(dot + 1);
    const std::string step = dot == std::string::npos ? StepOf(key, commands) : key.substr(0, dot);
    if (!FindName(kSteps, step) || step == "follow" || step != Lower(step) ||
        !HasOption(commands, step, name))
      WrongCall("--set: no step of run has the setting ", Quoted(key));
    OptionValue& value = overrides[step][name];
    if (!value.texts.empty()) value.form = OptionValue::Form::kList;
    const OptionInfo& option =
        *FindOption(std::ranges::find(commands, step, &CommandInfo::name)->options, name);
    if (equals == std::string::npos && option.type != OptionType::kSwitch)
      WrongCall("--set ", key, " needs a value, as in ", key, "=VALUE");
    value.texts.push_back(equals == std::string::npos ? "true" : pair.substr(equals + 1));
  }
  return overrides;
}

}  // namespace zipchain
