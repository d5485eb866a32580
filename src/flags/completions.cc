#include "base/error.h"
#include "flags/settings.h"

namespace zipchain {
namespace {

// The words of a value that is one of a few, or none.
std::string ChoicesOf(const CLI::Option& option) {
  const std::string shown = option.get_type_name();
  if (shown.find('|') == std::string::npos || shown != Lower(shown)) return "";
  const std::vector<std::string_view> words = Split(shown, "|");
  return Join({words.begin(), words.end()}, " ");
}

std::string BashScript(const std::vector<CLI::App*>& commands) {
  std::string names;
  std::string flags;
  std::string choices;
  for (const CLI::App* command : commands) {
    names += command->get_name() + " ";
    flags +=
        Cat("      ", command->get_name(), ") words='", Join(FlagsOf(*command), " "), "' ;;\n");
    for (const CLI::Option* option : command->get_options()) {
      if (const std::string words = ChoicesOf(*option); !words.empty())
        choices += Cat("      '", command->get_name(), " ", option->get_name(), "') words='", words,
                       "' ;;\n");
    }
  }
  return Cat("_zipchain() {\n  local word=${COMP_WORDS[COMP_CWORD]} words=\n",
             "  if ((COMP_CWORD == 1)); then\n    words='", names, "--help --version'\n",
             "  elif [[ $word == -* ]]; then\n    case ${COMP_WORDS[1]} in\n", flags, "    esac\n",
             "  else\n    case \"${COMP_WORDS[1]} ${COMP_WORDS[COMP_CWORD - 1]}\" in\n", choices,
             "    esac\n  fi\n",
             "  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}\n",
             "complete -o default -F _zipchain zipchain\n");
}

// For a place within single quotes and brackets.
std::string ForZsh(const std::string& text) {
  std::string out;
  for (const char c : text) {
    if (std::string_view("[]:\\").find(c) != std::string_view::npos) out += '\\';
    out += c == '\'' ? std::string("'\\''") : std::string(1, c);
  }
  return out;
}

std::string ZshScript(const std::vector<CLI::App*>& commands) {
  std::string names;
  std::string flags;
  for (const CLI::App* command : commands) {
    names += Cat("    '", command->get_name(), ":", ForZsh(command->get_description()), "'\n");
    flags += Cat("    ", command->get_name(), ") _arguments \\\n");
    for (const CLI::Option* option : command->get_options()) {
      if (option->get_lnames().empty()) continue;
      const std::string words = ChoicesOf(*option);
      const std::string value = words.empty() ? ": :_files" : ": :(" + words + ")";
      flags += Cat("      '*", option->get_name(), "[", ForZsh(option->get_description()), "]",
                   option->get_expected_max() == 0 ? "" : value, "' \\\n");
    }
    flags += "      '*: :_files' ;;\n";
  }
  return Cat(
      "#compdef zipchain\n_zipchain() {\n  local commands=(\n", names, "  )\n",
      "  if ((CURRENT == 2)); then\n    _describe command commands\n    return\n  fi\n",
      "  shift words\n  ((CURRENT--))\n  case $words[1] in\n", flags, "  esac\n}\n",
      "if [[ $funcstack[1] == _zipchain ]]; then _zipchain; else compdef _zipchain zipchain; fi\n");
}

}  // namespace

std::string CompletionsOf(CLI::App& app, const std::string& shell) {
  if (shell != "bash" && shell != "zsh")
    WrongCall("completions are for bash or zsh, not ", Quoted(shell));
  return (shell == "bash" ? BashScript : ZshScript)(app.get_subcommands(nullptr));
}

}  // namespace zipchain
