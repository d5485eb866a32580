// Small helpers for strings and lists.
#pragma once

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

std::string Lower(std::string_view text);
std::string_view Trim(std::string_view text);
std::vector<std::string_view> Split(std::string_view text, std::string_view separator);
std::string Join(const std::vector<std::string>& parts, std::string_view separator = ", ");

// Column names match whatever their ASCII case.
bool SameName(std::string_view a, std::string_view b);
std::optional<size_t> FindName(const std::vector<std::string>& names, std::string_view name);

// The whole of `text` as a decimal integer.
std::optional<int64_t> ParseInteger(std::string_view text);
std::string Hex(uint64_t value);

// For people: "1,234,567" and "1.2 MB".
std::string Grouped(int64_t number);
std::string ShownBytes(int64_t bytes);

// Spells out control characters, and bytes that are not UTF-8.
std::string EscapeControls(std::string_view text);

// A user's text as it goes into a message: quoted, harmless and not too long.
std::string Quoted(std::string_view text);

}  // namespace zipchain
