#include "commands/keywords.h"

#include <cctype>

#include "commands/command.h"

namespace zipchain {
namespace {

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
