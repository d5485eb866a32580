// Cuts a JSON file into the texts of its rows: its lines, or the items of an array, which may be
// the whole document or lie within it. Only a block is in memory at a time.
#pragma once

#include "input/text/text_stream.h"

namespace zipchain {

struct JsonBlock : TextBlock {
  // Of an array: where each item begins and ends. Otherwise each line is a record.
  std::optional<std::vector<std::pair<size_t, size_t>>> items;

  int64_t most_records() const { return items ? std::ssize(*items) : lines + 1; }
  void ForEachRecord(const std::function<void(std::string_view text, int64_t line)>& visit) const;
};

// Whether a text begins as JSON rows do, and as no header does.
bool StartsAsJson(std::string_view head);

class JsonRecords {
 public:
  JsonRecords(const FileBytes& file, const Input& input);

  // Of about `bytes`. Nothing at the end.
  std::optional<JsonBlock> Next(size_t bytes);

 private:
  // How far the documents have been walked. It stands only between items.
  struct Walk {
    std::string open;    // the brackets that are not yet closed
    size_t matched = 0;  // how many of those lie on the way to the rows
    bool named = false;  // whether the last name is the next on that way
    bool found = false;
  };

  size_t Cut(std::string_view text, bool is_last, JsonBlock& block);
  void Step(char mark);

  std::string name_;
  TextStream text_;
  std::vector<std::string> path_;
  bool is_array_;
  Walk walk_;
};

}  // namespace zipchain
