#include "options/layers.h"

#include <cmath>

#include "base/error.h"

namespace zipchain {
namespace {

// Names an option as it was given.
std::string Spelled(const OptionInfo& option, const std::string& file) {
  if (!file.empty()) return option.name;
  return option.operand ? option.value : "--" + option.name;
}

std::string Prefix(const std::string& file) { return file.empty() ? "" : file + ": "; }

bool IsOn(const OptionInfo& option, const Settings& settings) {
  const auto found = settings.find(option.name);
  return found != settings.end() && !found->second.empty() &&
         (option.type != OptionType::kSwitch || found->second[0] != "false");
}

const OptionInfo* Excluder(const OptionInfo& option, std::span<const OptionInfo> options,
                           const Settings& settings) {
  for (const std::string& name : option.excludes) {
    if (const OptionInfo* other = FindOption(options, name); IsOn(*other, settings)) return other;
  }
  return nullptr;
}

std::vector<std::string> Flattened(const OptionInfo& option, const OptionValue& value,
                                   const std::string& name) {
  std::vector<std::string> texts = value.texts;
  if (value.form == OptionValue::Form::kTable) {
    if (option.type != OptionType::kTypes && !option.is_list()) WrongCall(name, " takes one value");
    if (option.type != OptionType::kTypes && option.value.find('=') == std::string::npos)
      WrongCall(name, " takes a list");
    for (size_t i = 0; i < texts.size(); ++i) {
      texts[i] = option.type == OptionType::kTypes
                     ? Cat(Enclosed(value.keys[i], '`'), ":", texts[i])
                     : Cat(value.keys[i], "=", texts[i]);
    }
  }
  // An unset shell variable must not pass for an option that was left out.
  if (!option.may_be_empty && std::ranges::count(texts, "") > 0)
    WrongCall(name, " is empty; give it a value, or leave it out");
  // An empty list of these would be taken for all of them.
  if (texts.empty() && FindName({"columns", "only", "part", "select", "key-value"}, option.name))
    WrongCall(name, " is an empty list; name at least one, or leave it out");
  if (option.type == OptionType::kTypes) return {Join(texts, ",")};
  if (option.type == OptionType::kNames && value.form == OptionValue::Form::kOne) {
    const std::vector<std::string_view> names = Split(value.texts.at(0), ",");
    return {names.begin(), names.end()};
  }
  if (!option.is_list() && texts.size() != 1) WrongCall(name, " takes one value");
  return texts;
}

std::string Checked(const OptionInfo& option, const std::string& text, const std::string& name) {
  if (option.type == OptionType::kSwitch) {
    if (FindName({"true", "1"}, text)) return "true";
    if (FindName({"false", "0"}, text)) return "false";
    WrongCall(name, " is true or false, not ", Quoted(text));
  }
  if (option.type == OptionType::kInteger && !ParseInteger(text))
    WrongCall(name, " takes a whole number, not ", Quoted(text));
  if (option.type == OptionType::kNumber) {
    double number = NAN;
    const char* end = text.data() + text.size();
    if (std::from_chars(text.data(), end, number).ptr != end || !std::isfinite(number))
      WrongCall(name, " takes a number, not ", Quoted(text));
  }
  if (!option.choices.empty()) RequireChoice(option.choices, text, name);
  return text;
}

}  // namespace

std::string OptionName(std::string key) {
  if (key.ends_with('_')) key.pop_back();
  std::ranges::replace(key, '_', '-');
  return key;
}

void Layers::Add(const OptionValues& values, const std::string& file, bool is_shared) {
  Settings layer;
  for (const auto& [key, value] : values) {
    const OptionInfo* option = FindOption(options_, OptionName(key));
    if (option == nullptr) {
      std::vector<std::string> names;
      for (const OptionInfo& known : options_) names.push_back(Spelled(known, file));
      WrongCall(Prefix(file), command_, " has no option ", Quoted(key),
                Suggestion((file.empty() ? "--" : "") + OptionName(key), names));
    }
    const std::string name = Prefix(file) + Spelled(*option, file);
    std::vector<std::string> texts = Flattened(*option, value, name);
    for (std::string& text : texts) text = Checked(*option, text, name);
    if (!layer.emplace(option->name, std::move(texts)).second) WrongCall(name, " is given twice");
  }
  const Settings above = settings_;
  for (const OptionInfo& option : options_) {
    if (!layer.contains(option.name)) continue;
    if (const OptionInfo* other = Excluder(option, options_, layer);
        other != nullptr && IsOn(option, layer))
      WrongCall(Prefix(file), Spelled(option, file), " excludes ", Spelled(*other, file),
                "; give only one of them");
    if (Excluder(option, options_, above) != nullptr) continue;
    if (settings_.emplace(option.name, layer[option.name]).second && is_shared)
      settings_[kSharedOptions].push_back(option.name);
  }
}

void Layers::CheckRequired(bool has_rows, const std::string& file) const {
  for (const OptionInfo& option : options_) {
    if (!option.required || IsOn(option, settings_) || settings_.contains(option.unless) ||
        Excluder(option, options_, settings_) != nullptr)
      continue;
    std::vector<std::string> names = {Spelled(option, file)};
    bool takes_rows = option.takes_rows;
    for (const std::string& other : option.excludes) {
      names.push_back(Spelled(*FindOption(options_, other), file));
      takes_rows |= FindOption(options_, other)->takes_rows;
    }
    if (!has_rows || !takes_rows)
      WrongCall(Prefix(file), OneOf(names), " is required for ", command_);
  }
}

std::string Layers::Text(const std::string& name) const {
  const auto found = settings_.find(name);
  return found == settings_.end() || found->second.empty() ? "" : found->second[0];
}

}  // namespace zipchain
