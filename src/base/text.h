// Small helpers for strings and lists.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace zipchain {

template <typename... Parts>
std::string Cat(const Parts&... parts) {
  std::ostringstream out;
  (out << ... << parts);
  return std::move(out).str();
}

template <typename T, typename More>
void Append(std::vector<T>& list, const More& more) {
  list.insert(list.end(), more.begin(), more.end());
}

template <typename T>
void SortUnique(std::vector<T>& list) {
  std::ranges::sort(list);
  list.erase(std::ranges::unique(list).begin(), list.end());
}

std::string Lower(std::string_view text);
inline std::string_view Trim(std::string_view text) {
  const auto is_blank = [](char c) {
    return c <= ' ' && (c == ' ' || c == '\t' || c == '\r' || c == '\n');
  };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}
std::vector<std::string_view> Split(std::string_view text, std::string_view separator);
std::string Join(const std::vector<std::string>& parts, std::string_view separator = ", ");

// Such as "csv, orc or parquet".
std::string OneOf(std::vector<std::string> choices);
// Such as "a, b and 5 more", for a message.
std::string SomeOf(const std::vector<std::string>& items, size_t most = SIZE_MAX);
// Such as "; did you mean apply?", or nothing if none of the words is near.
std::string Suggestion(std::string_view typed, const std::vector<std::string>& words);

// Column names match whatever their ASCII case.
inline bool SameName(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c | 0x20 : c; };
  return std::ranges::equal(a, b, {}, lower, lower);
}
std::optional<size_t> FindName(const std::vector<std::string>& names, std::string_view name);

// The whole of `text` as a decimal integer.
inline std::optional<int64_t> ParseInteger(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}
std::string Hex(uint64_t value);
inline constexpr size_t kHexDigits = 16;
// Whether `text` starts with `digits` of the digits that Hex writes, and then has `next`.
inline bool StartsWithHex(std::string_view text, size_t digits, char next) {
  return text.find_first_not_of("0123456789abcdef") == digits && text[digits] == next;
}
// Between two quotes, and with each quote within it doubled.
std::string Enclosed(std::string_view text, char quote);

// For people: "2 rows", "1,234,567" and "1.2 MB".
std::string Counted(int64_t count, std::string_view noun);
std::string Grouped(int64_t number);
std::string ShownBytes(int64_t bytes);

// Spells out control characters, and bytes that are not UTF-8.
std::string EscapeControls(std::string_view text);

// Gives a URI with *** for its user, its password and its query, and any other text as it is.
std::string WithoutSecrets(std::string_view text);
// Whether it is a database's or a broker's address, even with a slip or as libpq's keywords.
bool LooksLikeServer(std::string_view text);

// A user's text as it goes into a message: quoted, harmless and not too long.
std::string Quoted(std::string_view text);

}  // namespace zipchain
