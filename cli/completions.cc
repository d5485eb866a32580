#include "completions.h"

#include <sstream>

#include "zipchain/commands.h"

namespace zipchain::cli {
namespace {

std::string ChoicesOf(const OptionInfo& option) {
  std::string words;
  for (const std::string& choice : option.choices) words += (words.empty() ? "" : " ") + choice;
  return words;
}

// Escapes a text for a place within single quotes and brackets.
std::string ForZsh(const std::string& text) {
  std::string out;
  for (const char c : text) {
    if (std::string_view("[]:\\").find(c) != std::string_view::npos) out += '\\';
    out += c == '\'' ? std::string("'\\''") : std::string(1, c);
  }
  return out;
}

}  // namespace

std::string BashCompletions() {
  std::ostringstream names;
  std::ostringstream flags;
  std::ostringstream choices;
  for (const CommandInfo& command : Commands()) {
    names << command.name << " ";
    flags << "      " << command.name << ") words='--help";
    for (const OptionInfo& option : command.options) {
      if (option.operand) continue;
      flags << " --" << option.name;
      if (!option.choices.empty())
        choices << "      '" << command.name << " --" << option.name << "') words='"
                << ChoicesOf(option) << "' ;;\n";
    }
    flags << "' ;;\n";
  }
  return "_zipchain() {\n  local word=${COMP_WORDS[COMP_CWORD]} words=\n"
         "  if ((COMP_CWORD == 1)); then\n    words='" +
         names.str() +
         "completions --help --version'\n"
         "  elif [[ $word == -* ]]; then\n    case ${COMP_WORDS[1]} in\n" +
         flags.str() +
         "    esac\n"
         "  else\n    case \"${COMP_WORDS[1]} ${COMP_WORDS[COMP_CWORD - 1]}\" in\n" +
         choices.str() +
         "    esac\n  fi\n"
         "  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}\n"
         "complete -o default -F _zipchain zipchain\n";
}

std::string ZshCompletions() {
  std::ostringstream names;
  std::ostringstream flags;
  for (const CommandInfo& command : Commands()) {
    names << "    '" << command.name << ":" << ForZsh(command.summary) << "'\n";
    flags << "    " << command.name << ") _arguments --help \\\n";
    for (const OptionInfo& option : command.options) {
      if (option.operand) continue;
      const std::string value =
          option.choices.empty() ? ": :_files" : ": :(" + ChoicesOf(option) + ")";
      flags << "      '*--" << option.name << "[" << ForZsh(option.help) << "]"
            << (option.type == OptionType::kSwitch ? "" : value) << "' \\\n";
    }
    flags << "      '*: :_files' ;;\n";
  }
  return "#compdef zipchain\n_zipchain() {\n  local commands=(\n" + names.str() +
         "    completions\n  )\n"
         "  if ((CURRENT == 2)); then\n    _describe command commands\n    return\n  fi\n"
         "  shift words\n  ((CURRENT--))\n  case $words[1] in\n" +
         flags.str() +
         "  esac\n}\n"
         "if [[ $funcstack[1] == _zipchain ]]; then _zipchain; else compdef _zipchain zipchain; "
         "fi\n";
}

}  // namespace zipchain::cli
