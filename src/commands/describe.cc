#include "commands/describe.h"

#include "base/words.h"
#include "commands/result_json.h"
#include "publish/catalog_settings.h"

namespace zipchain {
namespace {

OrderedJson DescriptionOf(const OptionInfo& option) {
  static const Words<OptionType> types = {"switch", "integer",  "number", "text",  "path",
                                          "date",   "duration", "types",  "names", "texts",
                                          "paths",  "pairs",    "keys",   "parts"};
  return {{"name", option.name},
          {"type", types[option.type]},
          {"value", option.value},
          {"help", option.help},
          {"heading", option.heading},
          {"choices", option.choices},
          {"excludes", option.excludes},
          {"required", option.required},
          {"operand", option.operand},
          {"own_section", option.own_section},
          {"command_line", option.command_line},
          {"letter", option.letter}};
}

std::string ShownValue(const std::string& option, const std::string& text) {
  if (option == "catalog-option") return ShownCatalogOption(text);
  const size_t equals = text.find('=');
  if (option != "set" || equals == std::string::npos) return WithoutSecrets(text);
  const std::string key = OptionName(text.substr(0, equals));
  return text.substr(0, equals + 1) +
         ShownValue(key.substr(key.find('.') + 1), text.substr(equals + 1));
}

}  // namespace

std::string DescribeAllCommands() {
  OrderedJson commands = OrderedJson::array();
  for (const CommandInfo& command : InfosOfCommands()) {
    OrderedJson options = OrderedJson::array();
    for (const OptionInfo& option : command.options) options.push_back(DescriptionOf(option));
    commands.push_back({{"name", command.name},
                        {"group", command.group},
                        {"summary", command.summary},
                        {"example", command.example},
                        {"irreversible", command.irreversible},
                        {"options", options}});
  }
  return Dump({{"commands", commands}, {"results", DescribeResults()}});
}

std::string DescribeSettings(const CommandInfo& command, const Settings& settings) {
  OrderedJson json = OrderedJson::object();
  for (const OptionInfo& option : command.options) {
    if (!settings.contains(option.name) || option.name == "show-options") continue;
    std::vector<std::string> texts = settings.at(option.name);
    for (std::string& text : texts) text = ShownValue(option.name, text);
    OrderedJson& value = json[option.name] =
        option.is_list() ? OrderedJson(texts) : OrderedJson(texts[0]);
    if (option.type <= OptionType::kNumber && OrderedJson::accept(texts[0]))
      value = OrderedJson::parse(texts[0]);
  }
  return Dump(json);
}

}  // namespace zipchain
