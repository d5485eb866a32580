#include "values/floats.h"

#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <string>

namespace zipchain {
namespace {

std::string SignificantDigits(std::string_view text) {
  std::string digits(text.substr(0, text.find_first_of("eE")));
  std::erase_if(digits, [](char c) { return c < '0' || c > '9'; });
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits.erase(0, digits.find_first_not_of('0'));
}

// The fewest that tell the value from its neighbours, or as many as a precision says.
template <typename T, typename... Precision>
std::string DigitsOfValue(T value, Precision... precision) {
  std::array<char, 1100> text;
  const auto [end, error] =
      std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific, precision...);
  return error == std::errc() ? SignificantDigits({text.begin(), end}) : "";
}

// So few digits come back from every value.
template <typename T>
bool IsShort(std::string_view text) {
  return text.size() <= std::numeric_limits<T>::digits10;
}

// SQLite prints 20 digits, of which the last two may be wrong. Java before 19 may end a very large
// or small number in any digit that still names the value.
template <typename T>
bool IsPrintedLoosely(std::string_view text, const std::string& digits, T value) {
  constexpr size_t kRight = 18;
  if (digits.size() > kRight && digits.size() <= kRight + 2 &&
      text.find('.') != std::string_view::npos)
    return DigitsOfValue(value, 40).append(kRight, '0').starts_with(digits.substr(0, kRight));
  return text.find('E') != std::string_view::npos &&
         digits.size() <= std::numeric_limits<T>::max_digits10 &&
         (std::abs(value) >= 1e19 || std::abs(value) < 1e-3);
}

}  // namespace

template <typename T>
std::optional<T> ParseFloating(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  if (IsShort<T>(text) || !std::isfinite(value)) return value;
  const std::string digits = SignificantDigits(text);
  const bool is_printed = IsShort<T>(digits) || digits == DigitsOfValue(value) ||
                          digits == DigitsOfValue(value, static_cast<int>(digits.size()) - 1) ||
                          IsPrintedLoosely(text, digits, value);
  return is_printed ? std::optional(value) : std::nullopt;
}

template std::optional<float> ParseFloating(std::string_view text);
template std::optional<double> ParseFloating(std::string_view text);

bool PrintsBackAsDouble(std::string_view text) {
  const auto value = ParseFloating<double>(text);
  return value && (IsShort<double>(text) || SignificantDigits(text) == DigitsOfValue(*value));
}

}  // namespace zipchain
