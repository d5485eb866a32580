#include <algorithm>
#include <span>
#include <sstream>

#include "base/error.h"
#include "flags/settings.h"

namespace zipchain {
namespace {

// The parser itself would only say that some words were not expected.
void NameUnknownWord(CLI::App& app) {
  const std::vector<std::string> unknown = app.remaining(true);
  if (unknown.empty()) return;
  const std::string word = unknown[0].substr(0, unknown[0].find('='));
  if (app.get_subcommands().empty()) {
    std::vector<std::string> commands;
    for (const CLI::App* command : app.get_subcommands(nullptr))
      commands.push_back(command->get_name());
    const std::string near = Suggestion(word, commands);
    WrongCall("there is no ", word.starts_with('-') ? "flag " : "command ", Quoted(word),
              near.empty() ? "; see zipchain --help" : near);
  }
  const CLI::App& command = *app.get_subcommands()[0];
  const std::string near = Suggestion(word, FlagsOf(command));
  WrongCall(command.get_name(),
            word.starts_with('-') ? " has no flag " : " does not take the word ", Quoted(word),
            near.empty() ? Cat("; see zipchain ", command.get_name(), " --help") : near);
}

}  // namespace

void ParseCommandLine(int count, const char* const* words, Arguments& arguments) {
  Grammar grammar(arguments);
  CLI::App& app = grammar.app;
  try {
    app.parse(count, words);
    if (app.get_subcommands().empty()) {
      arguments.text = app.help();
      arguments.is_usage = true;
      return;
    }
    CLI::App& command = *app.get_subcommands()[0];
    if (!grammar.shell.empty()) {
      arguments.text = CompletionsOf(app, grammar.shell);
      return;
    }
    arguments.command = command.get_name();
    if (!grammar.config.empty())
      arguments.warnings =
          ApplyConfig(std::string(grammar.config), app, command, arguments.table).warnings;
    grammar.CheckNeeds(command);
  } catch (const CLI::Success& help) {
    std::ostringstream text;
    app.exit(help, text);
    arguments.text = text.str();
  } catch (const CLI::Error& error) {
    arguments.json |= std::ranges::count(std::span(words, count), std::string_view("--json")) > 0;
    NameUnknownWord(app);
    WrongCall(error.what(), "; see zipchain ",
              app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + " ",
              "--help");
  }
}

}  // namespace zipchain
