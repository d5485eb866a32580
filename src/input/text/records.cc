#include "input/text/records.h"

#include <array>
#include <bit>
#include <charconv>

#include "base/error.h"
#include "base/limits.h"
#include "input/text/text_stream.h"
#include "values/json.h"

namespace zipchain {
namespace {

constexpr size_t kNone = std::string_view::npos;
using Escapes = TextDialect::Escapes;

// What follows an escape. Takes it from the front of `rest`, which is not empty.
char TakeEscaped(std::string_view& rest, const TextDialect& dialect) {
  using namespace std::string_view_literals;
  const char letter = rest[0];
  if (dialect.escapes == Escapes::kInQuotes && letter != '"' && letter != dialect.escape)
    return dialect.escape;
  if (dialect.escapes == Escapes::kPostgres) {
    const std::string_view digits = letter == 'x' ? rest.substr(1, 2) : rest.substr(0, 3);
    unsigned byte = 0;
    if (const auto [end, error] =
            std::from_chars(digits.begin(), digits.end(), byte, letter == 'x' ? 16 : 8);
        error == std::errc()) {
      rest = {end, rest.end()};
      return static_cast<char>(byte);
    }
  }
  rest.remove_prefix(1);
  const auto [letters, meanings] =
      dialect.escapes == Escapes::kMysql      ? std::pair("nr0btZ"sv, "\n\r\0\b\t\x1a"sv)
      : dialect.escapes == Escapes::kPostgres ? std::pair("nrbftv"sv, "\n\r\b\f\t\v"sv)
                                              : std::pair("nr"sv, "\n\r"sv);
  return letters.find(letter) == kNone ? letter : meanings[letters.find(letter)];
}

}  // namespace

std::string_view TextField::Unescaped(const TextDialect& dialect, std::string& buffer) const {
  const bool escapes = !verbatim && dialect.escapes != Escapes::kNone &&
                       (quoted || dialect.escapes != Escapes::kInQuotes);
  const bool has_quote = quoted && raw.find('"') != kNone;
  const bool has_escape = escapes && raw.find(dialect.escape) != kNone;
  if (!has_quote && !has_escape) return raw;
  buffer.clear();
  for (std::string_view rest = raw; !rest.empty();) {
    const char c = rest[0];
    rest.remove_prefix(quoted && c == '"' ? 2 : 1);
    buffer += escapes && c == dialect.escape && !rest.empty() ? TakeEscaped(rest, dialect) : c;
  }
  return buffer;
}

RecordCutter::RecordCutter(std::string_view text, const TextDialect& dialect, int64_t first_line,
                           bool whole)
    : text_(text),
      dialect_(dialect),
      whole_(whole),
      delimiters_(text, {dialect.delimiter[0], '\n', '\r',
                         dialect.escapes == Escapes::kNone ? '\n' : dialect.escape}),
      next_line_(first_line) {}

// Most records have no escape, and no delimiter or line break within quotes. It cuts those from
// delimiter to delimiter, and leaves any other, and the last of the text, to the general rules.
bool RecordCutter::NextPlain(std::vector<TextField>& fields) {
  if (dialect_.delimiter.size() > 1 || !dialect_.verbatim.empty()) return false;
  const char* text = text_.data();
  const char delimiter = dialect_.delimiter[0];
  const bool quoting = dialect_.quoting;
  const bool has_escape = dialect_.escapes != Escapes::kNone;
  if (delimiter == '"' || (has_escape && delimiter == dialect_.escape)) return false;
  size_t start = consumed_;
  const size_t known = fields.size();
  size_t count = 0;
  for (size_t word = start / 64; 64 * word + 66 < text_.size() && count <= kMaxColumns; ++word) {
    uint64_t delimiters = delimiters_.Word(word);
    if (word == consumed_ / 64) delimiters &= UINT64_MAX << (consumed_ % 64);

    for (; delimiters != 0; delimiters &= delimiters - 1) {
      const size_t end = (64 * word) + std::countr_zero(delimiters);
      const char found = text[end];
      // Hive's and the dumps' NULL is left as it is spelled.
      const bool is_null =
          has_escape && found == dialect_.escape && end == start && text[end + 1] == 'N';
      if (is_null && delimiter != 'N') continue;
      TextField& field = count++ < known ? fields[count - 1] : fields.emplace_back();
      field = {.raw = {text + start, end - start}, .plain = !has_escape};
      if (quoting && text[start] == '"') {
        if (field.raw.find('"', 1) != field.raw.size() - 1) return false;
        field = {.raw = {text + start + 1, end - start - 2}, .quoted = true, .plain = true};
      }
      start = end + 1;
      if (found == delimiter) continue;
      const bool is_pair = found == '\r' && text[end + 1] == '\n' && !dialect_.return_is_text;
      if (found != '\n' && !is_pair) return false;
      fields.resize(count);
      consumed_ = start + (is_pair ? 1 : 0);
      line_ = next_line_++;
      return true;
    }
  }
  return false;
}

size_t RecordCutter::ClosingQuote(size_t opening) const {
  const std::array<char, 2> stops = {'"', dialect_.escape};
  const auto find = [&](size_t from) {
    return dialect_.escapes == Escapes::kNone ? text_.find('"', from)
                                              : text_.find_first_of(stops.data(), from, 2);
  };
  size_t at = find(opening + 1);
  while (at != kNone && (text_[at] != '"' || text_.substr(at).starts_with("\"\"")))
    at = find(at + 2);
  return at;
}

size_t RecordCutter::FieldEnd(size_t at) const {
  const std::string_view delimiter = dialect_.delimiter;
  const bool escapes = dialect_.escapes > Escapes::kInQuotes;
  for (const char first = delimiter[0]; at < text_.size(); ++at) {
    const char c = text_[at];
    if (c == '\n' || (c == '\r' && !dialect_.return_is_text)) break;
    if (escapes && c == dialect_.escape && at + 1 < text_.size()) {
      ++at;
      continue;
    }
    if (c == first && (delimiter.size() == 1 || text_.substr(at).starts_with(delimiter))) break;
  }
  return at;
}

bool RecordCutter::Next(std::vector<TextField>& fields) {
  if (NextPlain(fields)) return true;
  fields.clear();
  if (consumed_ == text_.size()) return false;
  int64_t line = next_line_;
  size_t end = 0;
  for (size_t at = consumed_;; at = end + dialect_.delimiter.size()) {
    if (fields.size() > 16 * kMaxColumns) {
      throw BadValue(Cat("the row has more columns than the limit of ", kMaxColumns), line);
    }
    const bool quoted = dialect_.quoting && at < text_.size() && text_[at] == '"';
    const bool is_verbatim = dialect_.verbatim.contains(fields.size()) && !quoted &&
                             !text_.substr(at).starts_with("\\N");
    const size_t verbatim = is_verbatim ? dialect_.verbatim.at(fields.size()) : 0;
    const size_t closing = quoted ? ClosingQuote(at) : 0;
    end = closing == kNone ? text_.size()
                           : FieldEnd(quoted ? closing + 1 : std::min(at + verbatim, text_.size()));
    if (!whole_ && end + 1 >= text_.size()) return false;
    if (quoted && (closing == kNone || end != closing + 1)) {
      throw BadValue(
          "a field has an unclosed quote, or text after its closing quote; close it and "
          "double the quotes within, name their --escape, or read text with no quoting as "
          "--input-format hive",
          line);
    }
    fields.push_back({quoted ? text_.substr(at + 1, closing - at - 1) : text_.substr(at, end - at),
                      quoted, is_verbatim});
    if (quoted || dialect_.escapes != Escapes::kNone) line += CountLineBreaks(fields.back().raw);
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
