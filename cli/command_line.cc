#include "command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <sstream>

#include "completions.h"
#include "zipchain/table.h"

namespace zipchain::cli {
namespace {

std::string HelpOf(const OptionInfo& option) {
  std::string help = option.help;
  if (!option.choices.empty() && !option.value.empty())
    help += ": " + CLI::detail::join(option.choices, ", ");
  const bool repeats = option.is_list() && option.type != OptionType::kNames && !option.operand;
  return help + (repeats ? "; may repeat" : "");
}

// CLI11 only gathers the words. The library checks them, as it does those of files and of Python.
void AddOption(CLI::App& command, const OptionInfo& option, OptionValues& values) {
  const std::string flag =
      (option.letter.empty() ? "" : "-" + option.letter + ",") + "--" + option.name;
  const auto take = [&values, name = option.name](const std::vector<std::string>& texts) {
    values[name] = {OptionValue::Form::kList, texts};
    return true;
  };
  CLI::Option* added = nullptr;
  if (option.type == OptionType::kSwitch) {
    added = command.add_flag_function(
        flag, [take](int64_t count) { take({count > 0 ? "true" : "false"}); }, option.help);
  } else {
    added = command.add_option(option.operand ? option.value : flag, CLI::callback_t(take),
                               HelpOf(option));
    added->type_name(option.operand         ? ""
                     : option.value.empty() ? CLI::detail::join(option.choices, "|")
                                            : option.value);
    if (option.is_list() || option.type == OptionType::kTypes) added->take_all();
    // A pattern gives a flag many files, but a word after a folder is an operand.
    if (option.type == OptionType::kPaths && option.value != "DIR")
      added->expected(1, -1)->allow_extra_args();
    if (option.type == OptionType::kNames) added->delimiter(',');
    if (option.name == "table") added->required();
  }
  if (!option.operand) added->group(option.heading);
}

// The parser itself would only say that some words were not expected.
std::string UnknownWordIn(CLI::App& app) {
  const std::vector<std::string> unknown = app.remaining(true);
  if (unknown.empty()) return "";
  std::string word = unknown[0].substr(0, unknown[0].find('='));
  // A URI may hold a password.
  if (const size_t end = word.find("://"); end != std::string::npos)
    word = word.substr(0, end) + "://…";
  std::vector<std::string> known;
  if (app.get_subcommands().empty()) {
    for (const CLI::App* command : app.get_subcommands(nullptr))
      known.push_back(command->get_name());
    const std::string near = DidYouMean(word, known);
    return (word.starts_with('-') ? "there is no flag '" : "there is no command '") + word + "'" +
           (near.empty() ? "; see zipchain --help" : near);
  }
  const CLI::App& command = *app.get_subcommands()[0];
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
  }
  const std::string near = DidYouMean(word, known);
  return command.get_name() +
         (word.starts_with('-') ? " has no flag '" : " does not take the word '") + word + "'" +
         (near.empty() ? "; see zipchain " + command.get_name() + " --help" : near);
}

void AddCommands(CLI::App& app, std::span<char*> words, OptionValues& values) {
  for (const CommandInfo& info : Commands()) {
    CLI::App& command = *app.add_subcommand(info.name, info.summary)->group(info.group);
    // Only a command that is named can need its options, and adding them all would take longer
    // than the rest of the start.
    if (std::ranges::count(words, info.name) == 0) continue;
    command.footer("Example:\n  zipchain " + info.name + " " + info.example);
    for (const OptionInfo& option : info.options) AddOption(command, option, values);
  }
  // These may also stand before the command.
  for (const OptionInfo& option : Commands().front().options) {
    if (option.heading == "Everywhere") AddOption(app, option, values);
  }
}

}  // namespace

CommandLine ParseCommandLine(std::span<char*> words) {
  CommandLine line{.request = {.command_line = true}};
  CLI::App app("Keeps zipper tables: one row per version of each key, with its start and end.",
               "zipchain");
  app.set_version_flag("--version", "zipchain " + ReleaseVersion());
  app.footer(
      "Exit codes: 0 done, 1 failed or found faults, 2 wrong call, 3 input refused, 4 gave up on a "
      "race,\n5 run lacks only input that has not come. Each command has its own --help, with an "
      "example.");
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(32);
  AddCommands(app, words, line.request.options);
  std::string shell;
  app.add_subcommand("completions", "Print the script that completes commands and flags in a shell")
      ->group(Commands().back().group)
      ->footer("Example:\n  zipchain completions bash > /etc/bash_completion.d/zipchain");
  app.get_subcommand("completions")
      ->add_option("SHELL", shell)
      ->required()
      ->check(CLI::IsMember({"bash", "zsh"}));
  try {
    app.parse(static_cast<int>(words.size()), words.data());
    line.is_usage = app.get_subcommands().empty();
    if (line.is_usage) {
      line.text = app.help();
    } else if (!shell.empty()) {
      line.text = shell == "bash" ? BashCompletions() : ZshCompletions();
    } else {
      line.request.command = app.get_subcommands()[0]->get_name();
    }
  } catch (const CLI::Success& help) {
    std::ostringstream text;
    app.exit(help, text);
    line.text = text.str();
  } catch (const CLI::Error& error) {
    const std::string command =
        app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + " ";
    line.error = UnknownWordIn(app);
    if (line.error.empty())
      line.error = std::string(error.what()) + "; see zipchain " + command + "--help";
  }
  return line;
}

}  // namespace zipchain::cli
