// Reads the TOML of a --config file or a warehouse file, and fills in its placeholders.
#pragma once

#include <optional>

#include "history/time.h"
#include "zipchain/commands.h"

namespace zipchain {

struct TomlNode {
  OptionValue::Form form = OptionValue::Form::kTable;
  std::string key;              // in its table
  std::string text;             // of a single value
  std::vector<TomlNode> items;  // in the order of the file
  bool is_float = false;        // then `text` may not be what was written, as 1.1 for 1.10

  bool is_table() const { return form == OptionValue::Form::kTable; }
  bool is_list() const { return form == OptionValue::Form::kList; }
  // Takes _ for - in the keys. Gives null if there is none.
  const TomlNode* Find(std::string_view name) const;
};

// Throws a wrong call.
TomlNode ReadSettingsFile(const std::string& path);

// What {table}, {date} and {date:PATTERN} stand for. ${NAME} is a variable of the environment, and
// {{word}} is the text {word}. Braces around anything but a word are text, except in a path.
struct Placeholders {
  std::string table;  // empty if the command has none
  std::optional<Instant> date;

  // `where` begins the messages. What is put in is never searched for placeholders itself.
  std::string Fill(const std::string& text, bool is_path, const std::string& where) const;
  // Gives the value of a key, filled in. The option may be unknown, and is then null.
  OptionValue ValueOf(const TomlNode& node, const OptionInfo* option,
                      const std::string& where) const;
};

}  // namespace zipchain
