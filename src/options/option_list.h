// The options of one struct, each tied to its member.
//
// A struct declares them once, in a function Fields(io, value):
//
//   io.Group("Guards", OptionScope::kLoad);
//   io("max-gap", load.max_gap, {.value = "DAYS", .help = "Refuse a longer gap"});
//
// The command line, both kinds of file, Python's types, Spark's ticket and the reference page all
// follow from that line.
#pragma once

#include <span>

#include "zipchain/commands.h"

namespace zipchain {

// Options whose names and values have been checked. Only a list has other than one text.
using Settings = std::map<std::string, std::vector<std::string>>;

// Under this name, settings list those of their options that a file gives to many calls at once.
inline constexpr const char* kSharedOptions = " shared";

class OptionList {
 public:
  // The list must not outlive `value`.
  template <typename T>
  static OptionList Of(T& value) {
    OptionList list;
    Fields(list, value);
    return list;
  }

  // The options that follow stand under this heading in the help.
  void Group(std::string heading, OptionScope scope = OptionScope::kCommand);

  // The member decides the option's type, unless `info` has another than kText. A list is then of
  // names.
  void operator()(const char* name, bool& member, OptionInfo info);
  void operator()(const char* name, int& member, OptionInfo info);
  void operator()(const char* name, double& member, OptionInfo info);
  void operator()(const char* name, std::optional<int64_t>& member, OptionInfo info);
  void operator()(const char* name, std::optional<double>& member, OptionInfo info);
  void operator()(const char* name, std::string& member, OptionInfo info);
  void operator()(const char* name, std::vector<std::string>& member, OptionInfo info);

  // Declares a switch that gives the member one of its values.
  template <typename Enum>
  void Switch(const char* name, Enum& member, Enum value, OptionInfo info) {
    info.type = OptionType::kSwitch;
    Add(name, std::move(info),
        {[&member, value](const Texts& texts) { member = texts[0] == "true" ? value : member; },
         [&member, value] { return Texts{member == value ? "true" : "false"}; }});
  }

  // Declares some of the options of another struct, under the present heading.
  template <typename T>
  void Borrow(T& value, const std::vector<std::string>& names) {
    Borrow(Of(value), names);
  }

  // Ties a member to the list of kSharedOptions, which is no option itself.
  void SharedOptions(std::vector<std::string>& member) { shared_ = &member; }

  const std::vector<OptionInfo>& infos() const { return infos_; }
  // Passes over the settings of options that it does not have.
  void Set(const Settings& settings) const;
  // Gives the options whose values are not those of `defaults`, a list of the same struct.
  Settings Beyond(const OptionList& defaults) const;

 private:
  using Texts = std::vector<std::string>;
  struct Member {
    std::function<void(const Texts&)> set;
    std::function<Texts()> get;
  };

  void Add(const char* name, OptionInfo info, Member member);
  void Borrow(const OptionList& other, const std::vector<std::string>& names);

  std::vector<OptionInfo> infos_;
  std::vector<Member> members_;
  Texts* shared_ = nullptr;
  std::string heading_ = "Options";
  OptionScope scope_ = OptionScope::kCommand;
};

// Gives null if there is no such option.
const OptionInfo* FindOption(std::span<const OptionInfo> options, std::string_view name);

template <typename T>
T FromSettings(const Settings& settings, T value = {}) {
  OptionList::Of(value).Set(settings);
  return value;
}

template <typename T>
Settings ToSettings(T value) {
  T defaults;
  return OptionList::Of(value).Beyond(OptionList::Of(defaults));
}

template <typename T>
std::vector<OptionInfo> InfosOf() {
  T value;
  return OptionList::Of(value).infos();
}

}  // namespace zipchain
