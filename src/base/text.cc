#include "base/text.h"

#include <arrow/util/utf8.h>

#include <bit>
#include <charconv>
#include <climits>
#include <iomanip>
#include <numeric>
#include <regex>
#include <utility>

namespace zipchain {
namespace {

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 0; i < b.size(); ++i)
      diagonal = std::exchange(
          row[i + 1], std::min({row[i] + 1, row[i + 1] + 1, diagonal + size_t{letter != b[i]}}));
  }
  return row.back();
}

}  // namespace

bool LooksLikeServer(std::string_view text) {
  static const std::regex of_server(
      R"(^(postg|mysql|maria|kafka|jdbc)[\w+:]*(://|(:|//).*:.*@)|(^|\s)password\s*=)",
      std::regex::icase);
  return std::regex_search(std::string(text.substr(0, PATH_MAX)), of_server);
}

std::string WithoutSecrets(std::string_view text) {
  const size_t scheme = text.find("://");
  if (scheme == std::string_view::npos) return std::string(LooksLikeServer(text) ? "***" : text);
  std::string rest(text.substr(scheme + 3));
  // A password may hold a slash, so an @ in the path counts too if a colon comes before it.
  if (const size_t at = rest.rfind('@');
      at != std::string::npos && rest.find_first_of(":@") < rest.find('/'))
    // After a ?, nothing tells whether the @ ends a password or lies within one.
    rest.replace(0, rest.find('?') < at ? std::string::npos : at, "***");
  if (const size_t query = rest.find('?'); query != std::string::npos)
    rest.replace(query + 1, std::string::npos, "***");
  return Cat(text.substr(0, scheme + 3), rest);
}

std::string Lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c;
  return lower;
}

std::vector<std::string_view> Split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> parts;
  for (size_t at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    parts.push_back(text.substr(0, at));
    text.remove_prefix(at + separator.size());
  }
  parts.push_back(text);
  return parts;
}

std::string Join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string out;
  for (const std::string& part : parts)
    out.append(&part == parts.data() ? "" : separator).append(part);
  return out;
}

std::string SomeOf(const std::vector<std::string>& items, size_t most) {
  std::string out;
  for (size_t i = 0; i < std::min(items.size(), most); ++i)
    out += (i > 0 ? ", " : "") + EscapeControls(items[i]);
  return items.size() > most ? Cat(out, " and ", items.size() - most, " more") : out;
}

std::string OneOf(std::vector<std::string> choices) {
  if (choices.size() < 2) return Join(choices);
  const std::string last = choices.back();
  choices.pop_back();
  return Join(choices) + " or " + last;
}

std::string Suggestion(std::string_view typed, const std::vector<std::string>& words) {
  const auto distance = [&](const std::string& word) {
    return EditDistance(Lower(typed.substr(0, 64)), word);
  };
  const auto nearest = std::ranges::min_element(words, {}, distance);
  return nearest != words.end() && distance(*nearest) <= 2 ? Cat("; did you mean ", *nearest, "?")
                                                           : "";
}

std::optional<size_t> FindName(const std::vector<std::string>& names, std::string_view name) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (SameName(names[i], name)) return i;
  }
  return std::nullopt;
}

std::string Hex(uint64_t value) { return Cat(std::hex, std::setw(16), std::setfill('0'), value); }

std::string EscapeControls(std::string_view text) {
  arrow::util::InitializeUTF8();
  std::string out;
  while (!text.empty()) {
    const auto lead = static_cast<uint8_t>(text[0]);
    const std::string_view character = text.substr(0, std::max(1, std::countl_one(lead)));
    const bool control = lead < 0x20 || lead == 0x7f || !arrow::util::ValidateUTF8(character) ||
                         (lead == 0xc2 && static_cast<uint8_t>(character[1]) < 0xa0);
    if (!control) {
      out += character;
    } else if (lead == '\n') {
      out += "\\n";
    } else if (lead == '\t') {
      out += "\\t";
    } else {
      out += "\\x" + Hex(lead).substr(14);
    }
    text.remove_prefix(control ? 1 : character.size());
  }
  return out;
}

std::string Quoted(std::string_view text) {
  constexpr size_t kLongest = 120;
  return "'" + EscapeControls(text.substr(0, kLongest)) + (text.size() > kLongest ? "...'" : "'");
}

std::string Enclosed(std::string_view text, char quote) {
  std::string out(1, quote);
  for (const char c : text) out.append(c == quote ? 2 : 1, c);
  return out + quote;
}

std::string Counted(int64_t count, std::string_view noun) {
  return Cat(count, " ", noun, count == 1 ? "" : "s");
}

std::string Grouped(int64_t number) {
  std::string text = std::to_string(number);
  for (int64_t at = std::ssize(text) - 3; at > (number < 0 ? 1 : 0); at -= 3) text.insert(at, ",");
  return text;
}

std::string ShownBytes(int64_t bytes) {
  auto size = static_cast<double>(bytes);
  std::string_view prefixes = " kMGTPE";
  for (; size >= 1000; size /= 1000) prefixes.remove_prefix(1);
  return bytes < 1000 ? Cat(bytes, " bytes")
                      : Cat(std::fixed, std::setprecision(1), size, " ", prefixes[0], "B");
}

}  // namespace zipchain
