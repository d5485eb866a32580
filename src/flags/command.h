// The ways in which a command takes flags, and the groups of them that several commands share.
#pragma once

#include "flags/grammar.h"

namespace zipchain {

// Adds flags to one command. Every call gives the flag that it added.
class Command {
 public:
  Command(Grammar& grammar, const std::string& group, const std::string& name,
          const std::string& summary, const std::string& example)
      : app_(*grammar.app.add_subcommand(name, summary)->group(group)), grammar_(grammar) {
    app_.footer("Example:\n  zipchain " + name + " " + example);
  }

  template <typename T>
  CLI::Option* Value(const std::string& name, const std::string& shown, T& target,
                     const std::string& help) {
    // An unset shell variable must not pass for a flag that was left out.
    const bool may_be_empty = name == "--null" || name == "--key-value" || name == "--part";
    return app_.add_option(name, target, help)
        ->type_name(shown)
        ->check([may_be_empty](const std::string& value) {
          return value.empty() && !may_be_empty ? "the value is empty" : "";
        });
  }

  // Arguments that are not flags.
  template <typename T>
  void Operand(const std::string& name, T& target, const std::string& help) {
    Value(name, "", target, help)->required();
  }

  CLI::Option* Repeated(const std::string& name, const std::string& shown,
                        std::vector<std::string>& target, const std::string& help) {
    return Value(name, shown, target, help)->allow_extra_args(false);
  }

  CLI::Option* Names(const std::string& name, std::vector<std::string>& target,
                     const std::string& help) {
    return Repeated(name, "A,B", target, help)->delimiter(',');
  }

  // Lists that the library splits itself. In TOML they may be arrays.
  CLI::Option* Types(std::string& target, const std::string& help) {
    return Value("--types", "A:TYPE,...", target, help)->join(',');
  }

  CLI::Option* Flag(const std::string& name, bool& target, const std::string& help) {
    return app_.add_flag(name, target, help);
  }

  template <typename T>
  CLI::Option* Choice(const std::string& name, T& target, T value, const std::string& help) {
    return app_.add_flag_callback(name, [&target, value] { target = value; }, help);
  }

  void Need(std::vector<const CLI::Option*> choice) {
    grammar_.needs.emplace(&app_, std::move(choice));
  }

  void Section(const std::string& title) { app_.option_defaults()->group(title); }

 private:
  CLI::App& app_;
  Grammar& grammar_;
};

void TableFlags(Command& command, Arguments& args);
void InputFlags(Command& command, Arguments& args, const std::string& operand = "INPUT");
void FormatFlags(Command& command, Arguments& args);
void DryRun(Command& command, Arguments& args);
void LoadFlags(Command& command, Arguments& args);
void GuardFlags(Command& command, Arguments& args);
void OutputFlags(Command& command, Arguments& args);
void LayoutFlags(Command& command, PublishOptions& layout);

}  // namespace zipchain
