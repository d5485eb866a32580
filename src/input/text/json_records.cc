#include "input/text/json_records.h"

#include <algorithm>

#include "base/error.h"

namespace zipchain {
namespace {

constexpr size_t kNoEnd = std::string_view::npos;

// Just after the string that opens at `at`.
size_t EndOfString(std::string_view text, size_t at) {
  for (++at; at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == '"') return at + 1;
  }
  return kNoEnd;
}

// The comma or the bracket after the item that starts at `at`.
size_t EndOfItem(std::string_view text, size_t at) {
  for (int depth = 0; at < text.size();) {
    const char mark = text[at];
    if (depth == 0 && (mark == ',' || mark == ']' || mark == '}')) return at;
    depth += int{mark == '{' || mark == '['} - int{mark == '}' || mark == ']'};
    at = mark == '"' ? EndOfString(text, at) : at + 1;
  }
  return kNoEnd;
}

class JsonRecords final : public RecordStream {
 public:
  JsonRecords(const FileBytes& file, const Input& input);

  std::optional<RecordBlock> Next(size_t bytes) override;

 private:
  // How far the documents have been walked. It stands only between items.
  struct Walk {
    std::string open;    // the brackets that are not yet closed
    size_t matched = 0;  // how many of those lie on the way to the rows
    bool named = false;  // whether the last name is the next on that way
    bool found = false;
  };

  size_t Cut(std::string_view text, bool is_last, RecordBlock& block);
  void Step(char mark);

  std::string name_;
  TextStream text_;
  std::vector<std::string> path_;
  bool is_array_;
  Walk walk_;
};

JsonRecords::JsonRecords(const FileBytes& file, const Input& input)
    : name_(file.name), text_(file, input.encoding) {
  constexpr size_t kEnough = 4096;
  if (!input.rows_at.empty()) Append(path_, Split(input.rows_at, "."));
  is_array_ = !path_.empty() || Trim(text_.Peek(kEnough)).starts_with('[');
}

std::optional<RecordBlock> JsonRecords::Next(size_t bytes) {
  RecordBlock block;
  const auto cut = [&](std::string_view text, int64_t /*line*/) { return Cut(text, false, block); };
  auto text = is_array_ ? text_.Next(bytes, cut) : text_.Next(bytes, WholeLines);
  if (!text) {
    if (!walk_.open.empty())
      Refuse(name_, " ends within its JSON document; it is cut short, so extract it again");
    if (is_array_ && !walk_.found)
      Refuse(name_, " has no array at --rows-at ", Quoted(Join(path_, ".")));
    return std::nullopt;
  }
  static_cast<TextBlock&>(block) = std::move(*text);
  if (is_array_ && !block.items) Cut(block.text, true, block);
  return block;
}

void JsonRecords::Step(char mark) {
  Walk& walk = walk_;
  if (mark == '{' || mark == '[') {
    const bool leads_on = walk.matched == walk.open.size() && (walk.open.empty() || walk.named) &&
                          (mark == '[') == (walk.matched == path_.size());
    walk.matched += int{leads_on};
    walk.found |= walk.matched > path_.size();
    walk.open += mark;
    if (walk.open.size() > 1024) Refuse(name_, " nests deeper than the limit");
  } else if (mark == '}' || mark == ']') {
    if (!walk.open.ends_with(mark == '}' ? '{' : '['))
      Refuse(name_, " is malformed JSON: its brackets do not match");
    walk.open.pop_back();
    walk.matched = std::min(walk.matched, walk.open.size());
  } else if (walk.open.empty()) {
    Refuse(name_, " is malformed JSON: it has text outside its document");
  }
  if (mark != ':') walk.named = false;
}

size_t JsonRecords::Cut(std::string_view text, bool is_last, RecordBlock& block) {
  std::vector<std::pair<size_t, size_t>> items;
  size_t at = 0;
  while (at < text.size()) {
    const char mark = text[at];
    size_t end = at + 1;
    if (walk_.matched > path_.size() && std::string_view(" \t\r\n,]}").find(mark) == kNoEnd) {
      end = EndOfItem(text, at);
      if (end != kNoEnd) items.emplace_back(at, end);
    } else if (mark == '"' && !walk_.open.empty()) {
      end = EndOfString(text, at);
      walk_.named = end != kNoEnd && walk_.matched > 0 &&
                    SameName(text.substr(at + 1, end - at - 2), path_[walk_.matched - 1]);
    } else if (!Trim({&mark, 1}).empty()) {
      Step(mark);
    }
    if (end == kNoEnd) break;
    at = end;
  }
  if (at > 0 || is_last) block.items = std::move(items);
  return at;
}

}  // namespace

bool StartsAsJson(std::string_view head) {
  head = Trim(head);
  return head.starts_with('{') ||
         (head.starts_with('[') && Trim(head.substr(1)).find_first_of("{]") == 0);
}

Records JsonRecordsOf(const FileBytes& file, const Input& input) {
  return {file.name, [file, input] { return std::make_unique<JsonRecords>(file, input); },
          LineLabel};
}

}  // namespace zipchain
