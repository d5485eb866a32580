#include "input/text/records.h"

#include <charconv>

#include "base/error.h"
#include "base/limits.h"
#include "input/text/text_stream.h"
#include "values/json.h"

namespace zipchain {
namespace {

constexpr size_t kNone = std::string_view::npos;

}  // namespace

std::string_view TextField::Value(std::string& buffer) const {
  if (!quoted || raw.find('"') == kNone) return raw;
  buffer.clear();
  for (size_t i = 0; i < raw.size(); i += raw[i] == '"' ? 2 : 1) buffer += raw[i];
  return buffer;
}

size_t RecordCutter::ClosingQuote(size_t opening) const {
  size_t at = text_.find('"', opening + 1);
  while (at != kNone && text_.substr(at).starts_with("\"\"")) at = text_.find('"', at + 2);
  return at;
}

size_t RecordCutter::FieldEnd(size_t at) const {
  const std::string_view delimiter = dialect_.delimiter;
  for (const char first = delimiter[0]; at < text_.size(); ++at) {
    const char c = text_[at];
    if (c == '\n' || c == '\r') break;
    if (c == first && (delimiter.size() == 1 || text_.substr(at).starts_with(delimiter))) break;
  }
  return at;
}

bool RecordCutter::Next(std::vector<TextField>& fields) {
  fields.clear();
  if (consumed_ == text_.size()) return false;
  int64_t line = next_line_;
  size_t end = 0;
  for (size_t at = consumed_;; at = end + dialect_.delimiter.size()) {
    if (fields.size() > 16 * kMaxColumns) {
      throw BadValue(Cat("the row has more columns than the limit of ", kMaxColumns), line);
    }
    const bool quoted = dialect_.quoting && at < text_.size() && text_[at] == '"';
    const size_t closing = quoted ? ClosingQuote(at) : 0;
    end = closing == kNone ? text_.size() : FieldEnd(quoted ? closing + 1 : at);
    if (!whole_ && end + 1 >= text_.size()) return false;
    if (quoted && (closing == kNone || end != closing + 1)) {
      throw BadValue(
          "a field has an unclosed quote, or text after its closing quote; close it and "
          "double the quotes within, or read text with no quoting as --input-format hive",
          line);
    }
    fields.push_back(
        {quoted ? text_.substr(at + 1, closing - at - 1) : text_.substr(at, end - at), quoted});
    if (quoted) line += CountLineBreaks(fields.back().raw);
    if (end == text_.size() || text_[end] == '\n' || text_[end] == '\r') break;
  }
  consumed_ = std::min(text_.size(), end + (text_.substr(end).starts_with("\r\n") ? 2 : 1));
  line_ = std::exchange(next_line_, line + 1);
  return true;
}

std::string ParseDelimiter(const std::string& text) {
  std::string delimiter = text == "\\t" || SameName(text, "tab") ? "\t" : text;
  if (text.size() > 2 && text[0] == '\\') {
    const bool hex = text[1] == 'x' || text[1] == 'u';
    uint8_t code = 0;
    const char* end = text.data() + text.size();
    const auto parsed = std::from_chars(&text[hex ? 2 : 1], end, code, hex ? 16 : 8);
    if (parsed.ec == std::errc() && parsed.ptr == end) delimiter.assign(1, static_cast<char>(code));
  }
  if (delimiter.find_first_of("\r\n") != kNone) WrongCall("--delimiter cannot hold a line break");
  return delimiter;
}

}  // namespace zipchain
