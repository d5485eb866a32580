// A number is spelled as its count of digits and then those digits, so its bytes sort as it does:
//
//   text          key
//   9             \2 1 "9"
//   10            \2 2 "10"
//   0A/1F         \2 1 "a" "/" \2 2 "1f"
//   10:00:00.25   \2 2 "10" ":" \2 0 ":" \2 0 ".25"      a fraction is no number of its own
#include "values/natural_order.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>

#include <algorithm>

#include "base/error.h"
#include "history/time_text.h"
#include "values/sort_key.h"

namespace zipchain {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";

bool IsDecimalDigit(char c) { return c >= '0' && c <= '9'; }

void AppendNumberKey(std::string_view digits, std::string& key) {
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  key += '\2';
  key += static_cast<char>(std::min<size_t>(digits.size(), 255));
  key += digits;
}

std::string NameKey(std::string_view name) {
  std::string key;
  while (!name.empty()) {
    const size_t digits = std::min(name.find_first_not_of(kDecimalDigits), name.size());
    digits > 0 ? AppendNumberKey(name.substr(0, digits), key) : key.push_back(name[0]);
    name.remove_prefix(std::max<size_t>(digits, 1));
  }
  return key;
}

void AppendWordKey(std::string_view word, bool is_in_number, std::string& key) {
  if (word.starts_with("0x") || word.starts_with("0X"))
    return AppendNumberKey(Lower(word.substr(2)), key);
  const size_t first_digit = word.find_first_of(kDecimalDigits);
  const bool is_hex = word.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
  if (is_hex && (is_in_number || first_digit != std::string_view::npos || word.size() >= 8))
    return AppendNumberKey(Lower(word), key);
  // Letters and a counter, as in v10.
  const bool ends_in_counter =
      first_digit != std::string_view::npos &&
      word.find_first_not_of(kDecimalDigits, first_digit) == std::string_view::npos;
  key += word.substr(0, ends_in_counter ? first_digit : word.size());
  if (ends_in_counter) AppendNumberKey(word.substr(first_digit), key);
}

// Whether a fraction begins at `at`, as in 1.25, and not a part of a version such as 1.2.10.
bool IsFractionAt(std::string_view text, size_t at) {
  if (at < 2 || text[at - 1] != '.' || !IsDecimalDigit(text[at - 2])) return false;
  const auto is_point = [&](size_t place) { return place < text.size() && text[place] == '.'; };
  return !is_point(text.find_last_not_of(kDecimalDigits, at - 2)) &&
         !is_point(text.find_first_not_of(kDecimalDigits, at));
}

std::string SequenceKey(std::string_view text) {
  // A time goes by its instant, whatever its offset and however many digits its fraction has.
  if (const auto time =
          text.size() >= 10 && (text[4] == '-' || text[4] == '/') ? ParseTime(text) : std::nullopt)
    return '\3' + Hex(static_cast<uint64_t>(time->instant) ^ (uint64_t{1} << 63)) +
           Hex(time->nanoseconds);
  if (text.size() > 1 && text[0] == '-' &&
      text.find_first_not_of("0123456789.", 1) == std::string_view::npos) {
    std::string key = SequenceKey(text.substr(1)) + '\0';
    for (char& byte : key) byte = static_cast<char>(~byte);
    return '\1' + key;
  }
  const auto is_in_word = [](uint8_t c) { return std::isalnum(c) != 0; };
  std::string key;
  for (size_t at = 0; at < text.size();) {
    const size_t end = std::find_if_not(text.begin() + at, text.end(), is_in_word) - text.begin();
    const std::string_view word = text.substr(at, std::max<size_t>(end - at, 1));
    if (end == at || IsFractionAt(text, at)) {
      key += word;
    } else {
      AppendWordKey(word, IsDecimalDigit(text[0]), key);
    }
    at += word.size();
  }
  return key;
}

}  // namespace

bool IsNaturallyLess(std::string_view a, std::string_view b) {
  return std::pair(NameKey(a), a) < std::pair(NameKey(b), b);
}

Array SequenceKeys(std::vector<Array> columns) {
  for (Array& column : columns) {
    column = Decode(column);
    if (column->type_id() != arrow::Type::STRING) continue;
    arrow::BinaryBuilder keys;
    for (const std::optional<std::string_view> text :
         static_cast<const arrow::StringArray&>(*column))
      Check(text ? keys.Append(SequenceKey(Trim(*text))) : keys.AppendNull());
    column = Unwrap(keys.Finish());
  }
  return SortKeys(columns);
}

}  // namespace zipchain
