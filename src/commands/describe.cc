#include "commands/describe.h"

#include <cctype>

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

const OptionInfo* AnyOptionNamed(std::string_view name) {
  for (const CommandInfo& command : InfosOfCommands()) {
    const OptionInfo* option = FindOption(command.options, name);
    if (option != nullptr && !option->command_line && !option->operand) return option;
  }
  return nullptr;
}

bool IsInWord(char c) { return std::isalnum(static_cast<uint8_t>(c)) != 0; }

// Takes the word at the front of `rest`, if there is one.
std::string_view TakeWord(std::string_view& rest) {
  const size_t size =
      std::ranges::find_if(rest, [](char c) { return !IsInWord(c) && c != '-'; }) - rest.begin();
  return std::exchange(rest, rest.substr(size)).substr(0, size);
}

// Takes the flag's value too from the front of `rest`, where that is sure to be one.
std::string KeywordFor(const OptionInfo& option, std::string_view& rest) {
  if (option.name == "changes" || option.name == "snapshot")
    return Cat("kind=\"", option.name, "\"");
  std::string keyword = option.name + (option.name == "from" || option.name == "with" ? "_" : "");
  std::ranges::replace(keyword, '-', '_');
  if (option.type == OptionType::kSwitch) return keyword + "=True";
  if (!rest.starts_with(' ')) return keyword;
  std::string_view after = rest.substr(1);
  const std::string_view word = TakeWord(after);
  const bool is_number = option.type <= OptionType::kNumber && ParseInteger(word);
  if (!is_number && std::ranges::count(option.choices, word) == 0) return keyword;
  rest = after;
  return is_number ? Cat(keyword, "=", word) : Cat(keyword, "=\"", word, "\"");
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
    std::ranges::transform(texts, texts.begin(),
                           option.name == "catalog-option" ? ShownCatalogOption : WithoutSecrets);
    OrderedJson& value = json[option.name] =
        option.is_list() ? OrderedJson(texts) : OrderedJson(texts[0]);
    if (option.type <= OptionType::kNumber && OrderedJson::accept(texts[0]))
      value = OrderedJson::parse(texts[0]);
  }
  return Dump(json);
}

std::string FlagsAsKeywords(const std::string& message) {
  std::string out;
  bool is_quoted = false;
  for (std::string_view rest = message; !rest.empty();) {
    const bool starts_word =
        out.empty() || out.back() == ' ' || out.back() == '(' || out.back() == '=';
    if (!is_quoted && starts_word && rest.starts_with("--")) {
      const std::string_view flag = TakeWord(rest);
      const OptionInfo* option = AnyOptionNamed(flag.substr(2));
      out += option != nullptr ? KeywordFor(*option, rest) : std::string(flag);
      continue;
    }
    // An apostrophe within a word neither opens a quotation nor closes one.
    if (rest[0] == '\'') is_quoted = is_quoted ? rest.size() > 1 && IsInWord(rest[1]) : starts_word;
    out += rest[0];
    rest.remove_prefix(1);
  }
  return out;
}

}  // namespace zipchain
