#include "arguments.h"

#include <algorithm>
#include <iostream>

#include "grammar.h"
#include "zipchain/table.h"

namespace zipchain::cli {
namespace {

// Outside a section these keys mean another command's flag, such as `read --current`.
bool NeedsOwnSection(const std::string& command, const std::string& key) {
  // What cannot be undone is never done on the word of a key that was meant for init or read.
  if (command == "alter" || (command == "erase" && key == "key-value"))
    return key != "threads" && key != "memory-limit" && key != "temp-dir" && key != "json" &&
           key != "dry-run";
  if (key == "current") return command == "publish" || command == "sql";
  return command == "publish" && (key == "name" || key == "keep" || key == "location");
}

// One file can serve a table's every command: a flag that only others have is passed over.
void ApplyConfig(const std::string& path, CLI::App& app, CLI::App& command) {
  std::vector<CLI::ConfigItem> items = CLI::ConfigTOML().from_file(path);
  // What a command's own section says comes first, and so counts.
  std::ranges::stable_partition(items,
                                [](const CLI::ConfigItem& item) { return !item.parents.empty(); });
  const std::vector<CLI::App*> commands = app.get_subcommands(nullptr);
  for (CLI::ConfigItem& item : items) {
    if (item.name == "++" || item.name == "--") continue;  // the bounds of a section
    std::ranges::replace(item.name, '_', '-');
    const std::string flag = "--" + item.name;
    const auto has_it = [&](CLI::App* other) {
      return other->get_option_no_throw(flag) != nullptr &&
             (item.parents.empty() || item.parents[0] == other->get_name());
    };
    if (std::ranges::none_of(commands, has_it))
      throw CLI::ConfigError(path + ": no command has the flag " + item.fullname());
    if (!has_it(&command)) continue;
    if (item.parents.empty() && NeedsOwnSection(command.get_name(), item.name)) continue;
    CLI::Option* option = command.get_option(flag);
    const auto is_given = [](const CLI::Option* other) { return other->count() > 0; };
    if (is_given(option) || std::ranges::any_of(option->get_excludes(), is_given)) continue;
    if (option->get_expected_max() == 0 && item.inputs == std::vector<std::string>{"false"})
      continue;
    option->add_result(item.inputs)->run_callback();
  }
}

void CheckNeeds(const Needs& needs, const CLI::App& command) {
  for (auto [need, end] = needs.equal_range(&command); need != end; ++need) {
    std::string names;
    for (const CLI::Option* option : need->second)
      names += (names.empty() ? "" : " or ") + option->get_name();
    if (std::ranges::all_of(need->second, &CLI::Option::empty)) throw CLI::RequiredError(names);
  }
}

}  // namespace

std::optional<int> Parse(int count, const char* const* words, Arguments& arguments) {
  CLI::App app("Keeps zipper tables: one row per version of each key, with its start and end.",
               "zipchain");
  app.set_version_flag("--version", "zipchain " + ReleaseVersion());
  app.footer(
      "Exit codes: 0 done, 1 failed or found faults, 2 wrong call, 3 input refused, 4 gave up on a "
      "race.\n"
      "Each command has its own --help, with an example.");
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(32);
  const Needs needs = DefineCommands(app, arguments);
  std::string config;
  std::vector<CLI::App*> all = app.get_subcommands(nullptr);
  all.push_back(&app);
  for (CLI::App* command : all) {
    Runtime& runtime = arguments.runtime;
    command->option_defaults()->group("Everywhere");
    command->add_option("--threads", runtime.threads, "(all cores)")->type_name("N");
    command
        ->add_option("--memory-limit", runtime.memory_limit,
                     "What does not fit spills to disk (2GB)")
        ->type_name("SIZE");
    command->add_option("--temp-dir", runtime.temp_dir, "Where it spills ($TMPDIR)")
        ->type_name("DIR");
    command->add_option("--config", config, "The flags as TOML; the command line overrules them")
        ->type_name("FILE");
  }
  try {
    app.parse(count, words);
    if (app.get_subcommands().empty()) {
      std::cerr << app.help();
      return static_cast<int>(ErrorKind::kWrongCall);
    }
    CLI::App& command = *app.get_subcommands()[0];
    arguments.command = command.get_name();
    if (!config.empty()) ApplyConfig(config, app, command);
    CheckNeeds(needs, command);
    return std::nullopt;
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::Error& error) {
    const std::string command =
        app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + " ";
    std::cerr << "zipchain: " << Printable(error.what()) << "; see zipchain " << command
              << "--help\n";
    return static_cast<int>(ErrorKind::kWrongCall);
  }
}

}  // namespace zipchain::cli
