#include "options/option_list.h"

#include "base/error.h"

namespace zipchain {
namespace {

// A number's text has been checked, so only its range can be wrong.
template <typename Number>
Number NumberOf(const std::string& text, const std::string& name) {
  Number number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc())
    WrongCall("--", name, " ", Quoted(text), " is out of range");
  return number;
}

template <typename Number>
std::vector<std::string> TextsOf(std::optional<Number> number) {
  if (!number) return {};
  std::array<char, 32> digits{};
  return {std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), *number).ptr)};
}

}  // namespace

void OptionList::Group(std::string heading, OptionScope scope) {
  heading_ = std::move(heading);
  scope_ = scope;
}

void OptionList::Add(const char* name, OptionInfo info, Member member) {
  info.name = name;
  info.heading = heading_;
  if (info.scope == OptionScope::kCommand) info.scope = scope_;
  // Only the later of two options that exclude each other needs to say so.
  for (OptionInfo& other : infos_) {
    if (std::ranges::count(info.excludes, other.name) > 0) other.excludes.push_back(info.name);
  }
  infos_.push_back(std::move(info));
  members_.push_back(std::move(member));
}

void OptionList::Borrow(const OptionList& other, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const size_t place = FindOption(other.infos_, name) - other.infos_.data();
    Add(name.c_str(), other.infos_.at(place), other.members_.at(place));
  }
  if (other.shared_ != nullptr) shared_ = other.shared_;
}

void OptionList::operator()(const char* name, bool& member, OptionInfo info) {
  info.type = OptionType::kSwitch;
  Add(name, std::move(info),
      {[&member](const Texts& texts) { member = texts[0] == "true"; },
       [&member] { return Texts{member ? "true" : "false"}; }});
}

void OptionList::operator()(const char* name, int& member, OptionInfo info) {
  info.type = OptionType::kInteger;
  Add(name, std::move(info),
      {[&member, name](const Texts& texts) { member = NumberOf<int>(texts[0], name); },
       [&member] { return TextsOf<int>(member); }});
}

void OptionList::operator()(const char* name, double& member, OptionInfo info) {
  info.type = OptionType::kNumber;
  Add(name, std::move(info),
      {[&member, name](const Texts& texts) { member = NumberOf<double>(texts[0], name); },
       [&member] { return TextsOf<double>(member); }});
}

void OptionList::operator()(const char* name, std::optional<int64_t>& member, OptionInfo info) {
  info.type = OptionType::kInteger;
  Add(name, std::move(info),
      {[&member, name](const Texts& texts) { member = NumberOf<int64_t>(texts[0], name); },
       [&member] { return TextsOf<int64_t>(member); }});
}

void OptionList::operator()(const char* name, std::optional<double>& member, OptionInfo info) {
  info.type = OptionType::kNumber;
  Add(name, std::move(info),
      {[&member, name](const Texts& texts) { member = NumberOf<double>(texts[0], name); },
       [&member] { return TextsOf<double>(member); }});
}

void OptionList::operator()(const char* name, std::string& member, OptionInfo info) {
  Add(name, std::move(info),
      {[&member](const Texts& texts) { member = texts[0]; }, [&member] { return Texts{member}; }});
}

void OptionList::operator()(const char* name, std::vector<std::string>& member, OptionInfo info) {
  if (info.type == OptionType::kText) info.type = OptionType::kNames;
  if (info.type == OptionType::kNames && info.value.empty()) info.value = "A,B";
  Add(name, std::move(info),
      {[&member](const Texts& texts) { member = texts; }, [&member] { return member; }});
}

void OptionList::Set(const Settings& settings) const {
  if (shared_ != nullptr && settings.contains(kSharedOptions))
    *shared_ = settings.at(kSharedOptions);
  for (size_t i = 0; i < infos_.size(); ++i) {
    if (const auto found = settings.find(infos_[i].name); found != settings.end())
      members_[i].set(found->second);
  }
}

Settings OptionList::Beyond(const OptionList& defaults) const {
  Settings settings;
  if (shared_ != nullptr && !shared_->empty()) settings[kSharedOptions] = *shared_;
  for (size_t i = 0; i < infos_.size(); ++i) {
    if (Texts texts = members_[i].get(); texts != defaults.members_[i].get())
      settings[infos_[i].name] = std::move(texts);
  }
  return settings;
}

const OptionInfo* FindOption(std::span<const OptionInfo> options, std::string_view name) {
  const auto found = std::ranges::find(options, name, &OptionInfo::name);
  return found == options.end() ? nullptr : &*found;
}

}  // namespace zipchain
