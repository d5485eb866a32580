#include "options/settings_file.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/uri.h>
#include <toml++/toml.h>

#include <cstdlib>
#include <ctime>
#include <iomanip>

#include "base/error.h"
#include "options/layers.h"
#include "storage/file_tree.h"
#include "storage/small_file.h"

namespace zipchain {
namespace {

TomlNode NodeOf(std::string_view key, const toml::node& node) {
  TomlNode own{.form = OptionValue::Form::kOne, .key = std::string(key)};
  if (const toml::table* table = node.as_table()) {
    own.form = OptionValue::Form::kTable;
    std::vector<std::pair<std::string_view, const toml::node*>> members;
    for (const auto& [name, member] : *table) members.emplace_back(name.str(), &member);
    std::ranges::stable_sort(members, [](const auto& a, const auto& b) {
      return a.second->source().begin < b.second->source().begin;
    });
    for (const auto& [name, member] : members) own.items.push_back(NodeOf(name, *member));
  } else if (const toml::array* array = node.as_array()) {
    own.form = OptionValue::Form::kList;
    for (const toml::node& item : *array) own.items.push_back(NodeOf("", item));
  } else if (node.is_string()) {
    own.text = node.ref<std::string>();
  } else if (node.is_integer()) {
    own.text = Cat(node.ref<int64_t>());
  } else if (node.is_floating_point()) {
    own.is_float = true;
    std::array<char, 32> digits{};
    own.text = {digits.data(), std::to_chars(digits.begin(), digits.end(), node.ref<double>()).ptr};
  } else {
    own.text = node.visit([](const auto& value) { return Cat(value); });
  }
  return own;
}

bool IsWord(std::string_view text) {
  const auto is_letter = [](uint8_t c) { return std::isalnum(c) != 0 || c == '_'; };
  return !text.empty() && std::isdigit(static_cast<uint8_t>(text[0])) == 0 &&
         std::ranges::all_of(text, is_letter);
}

std::string Variable(const std::string& name, const std::string& where) {
  if (!IsWord(name))
    WrongCall(where, ": ", Quoted("${" + name + "}"), " is not the name of a variable");
  const char* value = std::getenv(name.c_str());
  // An empty one would turn ${ROOT}/users into a folder at the root of the disk.
  if (value == nullptr || *value == '\0')
    WrongCall(where, ": the variable ", name, value == nullptr ? " is not set" : " is empty");
  return value;
}

// A variable that is the whole password of a URI is that password, whatever signs it has.
std::string AsPartOf(const std::string& before, const std::string& after,
                     const std::string& value) {
  const bool is_password =
      before.find("://") != std::string::npos && before.ends_with(':') && after.starts_with('@');
  return is_password ? arrow::util::UriEscape(value) : value;
}

std::string DateAs(Instant date, const std::string& pattern) {
  const std::time_t seconds = FloorDivide(date, kSecond);
  std::tm fields{};
  return Cat(std::put_time(gmtime_r(&seconds, &fields), pattern.c_str()));
}

}  // namespace

const TomlNode* TomlNode::Find(std::string_view name) const {
  const auto found =
      std::ranges::find(items, name, [](const TomlNode& item) { return OptionName(item.key); });
  return found == items.end() ? nullptr : &*found;
}

TomlNode ReadSettingsFile(const std::string& path) {
  try {
    return NodeOf("", toml::parse(ReadSmallFile(path)));
  } catch (const toml::parse_error& error) {
    WrongCall(EscapeControls(path), ", line ", error.source().begin.line, ": ",
              EscapeControls(error.description()),
              "; the file must be TOML, in which text has quotes around it");
  }
}

std::string Placeholders::Fill(const std::string& text, bool is_path,
                               const std::string& where) const {
  std::string out;
  size_t done = 0;
  for (size_t close = text.find('}'); close != std::string::npos; close = text.find('}', done)) {
    const size_t open = text.rfind('{', close);
    if (open == std::string::npos || open < done) {
      out += text.substr(done, close + 1 - done);
      done = close + 1;
      continue;
    }
    const std::string word = text.substr(open + 1, close - open - 1);
    const std::string braced = "{" + word + "}";
    const char before = open > done ? text[open - 1] : '\0';
    const bool is_escaped = before == '{' && text[close + 1] == '}';
    out += text.substr(done, open - done - int{is_escaped || before == '$'});
    done = close + 1 + int{is_escaped};
    if (is_escaped) {
      out += braced;
      continue;
    }
    if (before == '$') {
      out += AsPartOf(out, text.substr(done), Variable(word, where));
    } else if (word == "table") {
      if (table.empty()) WrongCall(where, ": {table} has no value here");
      out += table;
    } else if (word == "date" || word.starts_with("date:")) {
      if (!date)
        WrongCall(where, ": ", Quoted(braced), " has no value here, since no --date goes with it");
      out +=
          word == "date" ? FormatDateOrTime(*date) : DateAs(*date, word.substr(word.find(':') + 1));
    } else if (is_path || IsWord(word.substr(0, word.find(':')))) {
      WrongCall(
          where, ": ", Quoted(braced),
          " is not {date}, {date:%Y%m%d}, {table} or ${VARIABLE}; for that text itself, write ",
          Quoted("{" + braced + "}"));
    } else {
      out += braced;
    }
  }
  return out + text.substr(done);
}

OptionValue Placeholders::ValueOf(const TomlNode& node, const OptionInfo* option,
                                  const std::string& where) const {
  const std::string name = Cat(where, ": ", EscapeControls(node.key));
  const bool is_path = option != nullptr &&
                       (option->type == OptionType::kPath || option->type == OptionType::kPaths);
  OptionValue value{node.form};
  if (option == nullptr) return value;
  if (option->name == "show-options") WrongCall(name, " is only for the command line");
  for (const TomlNode& item :
       node.form == OptionValue::Form::kOne ? std::vector{node} : node.items) {
    if (item.form != OptionValue::Form::kOne)
      WrongCall(name, " must be a value or a list of values");
    if (item.is_float && option->type > OptionType::kNumber)
      WrongCall(name,
                " takes text, and TOML drops the last zeros of a number; put quotes around it");
    value.texts.push_back(Fill(item.text, is_path, name));
    if (node.is_table()) value.keys.push_back(item.key);
  }
  return value;
}

}  // namespace zipchain
