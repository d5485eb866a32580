#include "input/feeds/spelling.h"

#include <arrow/util/base64.h>
#include <arrow/util/string.h>
#include <arrow/util/utf8.h>

#include "base/text.h"
#include "history/time_text.h"

namespace zipchain {

std::string WithFraction(std::string time, std::optional<int> digits) {
  if (!digits) return time;
  const size_t point = std::min(time.find('.'), time.size());
  if (point == time.size()) time += '.';
  if (time.size() < point + 1 + *digits) time.resize(point + 1 + *digits, '0');
  return time.ends_with('.') ? time.substr(0, point) : time;
}

std::string InstantText(std::string_view utc, const FeedColumn& column, const Zone& zone,
                        bool of_postgres) {
  const auto time = ParseTime(utc);
  if (!time) return std::string(utc);
  if (!column.IsInto(arrow::Type::STRING)) return time->zoned ? std::string(utc) : Cat(utc, "Z");
  const Instant wall_clock = zone.WallClock(time->instant);
  if (!of_postgres) {
    const size_t point = utc.find('.');
    const auto sent = static_cast<int>(
        point == std::string_view::npos
            ? 0
            : std::min(utc.find_first_not_of("0123456789", point + 1), utc.size()) - point - 1);
    return WithFraction(FormatTime(wall_clock), column.source.digits.value_or(sent));
  }
  std::string offset = FormatTime(std::abs(wall_clock - time->instant)).substr(11);
  while (offset.ends_with(":00")) offset.resize(offset.size() - 3);
  return Cat(FormatTime(wall_clock), wall_clock < time->instant ? "-" : "+", offset);
}

std::string BytesText(std::string bytes, const FeedColumn& column, bool of_postgres) {
  // The binlog leaves out the zeros that fill up a binary(n).
  if (std::ssize(bytes) < column.source.digits.value_or(0)) bytes.resize(*column.source.digits);
  if (!column.IsInto(arrow::Type::STRING)) return arrow::util::base64_encode(bytes);
  if (of_postgres) return "\\x" + Lower(arrow::HexEncode(bytes));
  arrow::util::InitializeUTF8();
  if (arrow::util::ValidateUTF8(bytes)) return bytes;
  Undecodable({JsonValue::Kind::kString, {}, bytes}, column,
              "is bytes and no text; give the column the type binary with init --types");
}

std::string BytesOfBase64(const JsonValue& value, const FeedColumn& column) {
  auto bytes = arrow::util::base64_decode(value.text);
  if (value.kind != JsonValue::Kind::kString || !bytes.ok())
    Undecodable(value, column, "is not base64");
  return std::move(bytes).ValueUnsafe();
}

std::string BitsText(uint64_t bits, const FeedColumn& column) {
  if (!column.IsInto(arrow::Type::BINARY)) return std::to_string(bits);
  std::string bytes;
  for (int shift = (std::clamp(column.source.digits.value_or(1), 1, 64) - 1) / 8 * 8; shift >= 0;
       shift -= 8)
    bytes += static_cast<char>(bits >> shift);
  return arrow::util::base64_encode(bytes);
}

std::optional<std::string> WithoutExponent(std::string_view number, const FeedColumn& column) {
  const size_t exponent_at = number.find("E+");
  const SourceType::Kind kind = column.source.kind;
  if (exponent_at == std::string_view::npos || kind == SourceType::Kind::kFloat ||
      kind == SourceType::Kind::kDouble)
    return std::nullopt;
  std::string digits(number.substr(0, exponent_at));
  const size_t point = std::min(digits.find('.'), digits.size());
  const int64_t exponent = ParseInteger(number.substr(exponent_at + 2)).value_or(-1);
  digits.erase(point, 1);
  if (exponent < std::ssize(digits) - static_cast<int64_t>(point) || exponent > 2 * kMostDigits)
    return std::nullopt;
  digits.resize(point + exponent, '0');
  return digits;
}

void DropEmptyFraction(JsonValue& number, const FeedColumn& column) {
  if (column.IsInto(arrow::Type::STRING) && number.text.ends_with(".0"))
    number.text.remove_suffix(2);
}

}  // namespace zipchain
