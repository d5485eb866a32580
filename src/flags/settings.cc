#include "flags/settings.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/error.h"
#include "table/log/log.h"

namespace zipchain {
namespace {

bool IsGiven(const CLI::Option* option) { return option->count() > 0; }
bool IsSwitch(const CLI::Option& option) { return option.get_expected_max() == 0; }

// Returns whether it took them: not if the flag, or one that excludes it, has been given.
bool Offer(CLI::Option& option, const std::vector<std::string>& values) {
  if (IsGiven(&option) || std::ranges::any_of(option.get_excludes(), IsGiven)) return false;
  if (values.empty() || (IsSwitch(option) && values == std::vector<std::string>{"false"}))
    return false;
  option.add_result(values)->run_callback();
  return true;
}

// Whether a key outside a section was surely meant for another command's flag of that name.
bool NeedsOwnSection(const CLI::App& command, const CLI::Option& option, const std::string& key) {
  const std::string& name = command.get_name();
  // What cannot be undone is never done on the word of a key that was meant for init or read.
  if (name == "alter")
    return option.get_group() != "Everywhere" && key != "json" && key != "dry-run";
  if (name == "erase") return key == "key-value" || key == "keys" || key == "forever";
  if (key == "current" || key == "time-zone") return name == "publish" || name == "sql";
  return name == "publish" && (key == "name" || key == "keep" || key == "location");
}

// The delimiter of the inputs is that of a published folder only if this is text too.
bool IsForInputsAlone(const CLI::App& command, const std::string& key) {
  if (key != "delimiter" || (command.get_name() != "publish" && command.get_name() != "sql"))
    return false;
  return command.get_option("--format")->results() != std::vector<std::string>{"hive"};
}

// A read has one choice of time, so any on the command line overrules all of the file's.
std::vector<std::string> OverruledTimes(const CLI::App& command) {
  const auto is_given = [&](const char* flag) {
    return command.get_name() == "read" && IsGiven(command.get_option(flag));
  };
  if (is_given("--current") || is_given("--as-of")) return {"current", "as-of", "from", "to"};
  if (is_given("--from") || is_given("--to")) return {"current", "as-of"};
  return {};
}

std::vector<std::string> WarningsOfKey(const std::string& path,
                                       const std::vector<std::string>& listed,
                                       const std::string& table) {
  const auto state = Guard([&] { return ReadNewest(*OpenFileTree(table)); });
  if (!state.ok()) return {};
  const TableDefinition definition = state->definition.OrDeclared();
  const std::string names = Join(listed, ",");
  const auto is_named = [&](size_t column, std::string_view name) {
    return definition.columns[column].AnswersTo(Trim(name));
  };
  if (std::ranges::equal(definition.KeyColumns(), Split(names, ","), is_named)) return {};
  return {Cat(path, " has the key ", Quoted(names), ", but the table's is ",
              Quoted(Join(definition.options.key, ",")), "; check that the file is this table's")};
}

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 0; i < b.size(); ++i)
      diagonal = std::exchange(
          row[i + 1], std::min({row[i] + 1, row[i + 1] + 1, diagonal + size_t{letter != b[i]}}));
  }
  return row.back();
}

nlohmann::json ValueOfFlag(const CLI::Option& option) {
  const std::string shown = option.get_type_name();
  if (IsSwitch(option)) return true;
  if (shown == "N" || shown == "DAYS") return option.as<int64_t>();
  if (shown == "PERCENT") return option.as<double>();
  if (option.get_items_expected_max() > 1 &&
      option.get_multi_option_policy() != CLI::MultiOptionPolicy::Join)
    return option.results();
  return Join(option.results(), ",");
}

}  // namespace

std::string Suggestion(const std::string& typed, const std::vector<std::string>& words) {
  const auto distance = [&](const std::string& word) {
    return EditDistance(Lower(typed.substr(0, 64)), word);
  };
  const auto nearest = std::ranges::min_element(words, {}, distance);
  return nearest != words.end() && distance(*nearest) <= 2 ? Cat("; did you mean ", *nearest, "?")
                                                           : "";
}

std::vector<std::string> FlagsOf(const CLI::App& command) {
  std::vector<std::string> flags;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) flags.push_back("--" + name);
  }
  return flags;
}

AppliedConfig ApplyConfig(const std::string& path, CLI::App& app, CLI::App& command,
                          const std::string& table) {
  std::vector<CLI::ConfigItem> items = CLI::ConfigTOML().from_file(path);
  // What a command's own section says comes first, and so counts. A delimiter depends on the
  // format.
  std::ranges::stable_sort(items, {}, [](const CLI::ConfigItem& item) {
    return std::pair(item.name == "delimiter", item.parents.empty());
  });
  const std::vector<CLI::App*> commands = app.get_subcommands(nullptr);
  const std::vector<std::string> overruled = OverruledTimes(command);
  AppliedConfig applied;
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
    if (item.name == "key" && command.get_option_no_throw(flag) == nullptr && !table.empty() &&
        (item.parents.empty() || item.parents[0] == "init"))
      applied.warnings = WarningsOfKey(path, item.inputs, table);
    if (!has_it(&command) || FindName(overruled, item.name)) continue;
    CLI::Option& option = *command.get_option(flag);
    if (item.parents.empty() && NeedsOwnSection(command, option, item.name)) continue;
    if (item.parents.empty() && IsForInputsAlone(command, item.name)) continue;
    if (Offer(option, item.inputs)) applied.flags.push_back(&option);
  }
  return applied;
}

Arguments ArgumentsFrom(const std::string& command, const std::vector<FlagSetting>& settings,
                        const Runtime& runtime, const std::string& where) try {
  Arguments arguments{.command = command, .runtime = runtime};
  Grammar grammar(arguments);
  CLI::App& own = *grammar.app.get_subcommand(command);
  NameIndex decided;
  for (const auto& [name, values] : settings) {
    const bool is_operand = name == "INPUT" || name == "DIR";
    CLI::Option* option = own.get_option_no_throw(is_operand ? name : "--" + name);
    if (option == nullptr || name == "config" || name == "json" || name == "help")
      WrongCall(where, ": ", command, " takes no key ", Quoted(name), " here",
                option == nullptr ? Suggestion("--" + name, FlagsOf(own)) : "");
    if (decided.Add(name)) Offer(*option, values);
  }
  grammar.CheckNeeds(own);
  return arguments;
} catch (const CLI::Error& error) {
  WrongCall(where, ": ", command, ": ", error.what());
}

std::string DescribeConfig(const std::string& path, const std::string& command,
                           const std::string& table,
                           const std::map<std::string, std::string>& given) try {
  Arguments arguments;
  Grammar grammar(arguments);
  CLI::App& own = *grammar.app.get_subcommand(command);
  for (const auto& [name, value] : given) {
    if (CLI::Option* option = own.get_option_no_throw("--" + name)) option->add_result(value);
  }
  const AppliedConfig applied = ApplyConfig(path, grammar.app, own, table);
  nlohmann::json flags = nlohmann::json::object();
  for (const CLI::Option* option : applied.flags)
    flags[option->get_lnames().at(0)] = ValueOfFlag(*option);
  return nlohmann::json{{"flags", flags}, {"warnings", applied.warnings}}.dump();
} catch (const CLI::Error& error) {
  WrongCall(error.what());
}

}  // namespace zipchain
