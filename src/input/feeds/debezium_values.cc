#include "input/feeds/debezium_values.h"

#include <arrow/util/base64.h>
#include <arrow/util/decimal.h>

#include <charconv>

#include "base/error.h"
#include "input/feeds/debezium_times.h"
#include "input/feeds/spelling.h"
#include "values/nested_text.h"
#include "values/render.h"

namespace zipchain {
namespace {

using Sent = JsonValue::Kind;
using ColumnKind = SourceType::Kind;

constexpr std::string_view kStandIn = "__debezium_unavailable_value";

int DigitsIn(const JsonValue& value, int otherwise) {
  const int64_t digits = ParseInteger(value.text).value_or(otherwise);
  if (digits < 0 || digits > 1 << 16) throw BadValue("has a type of an impossible size");
  return static_cast<int>(digits);
}

std::optional<std::string> DecimalOfBase64(std::string_view base64, size_t scale) {
  const auto bytes = arrow::util::base64_decode(base64);
  if (!bytes.ok() || bytes->empty() || bytes->size() > sizeof(arrow::Decimal256))
    return std::nullopt;
  const auto* data = reinterpret_cast<const uint8_t*>(bytes->data());
  const auto size = static_cast<int32_t>(bytes->size());
  std::string digits = size <= 8
                           ? std::to_string(static_cast<int64_t>(
                                 Unwrap(arrow::Decimal128::FromBigEndian(data, size)).low_bits()))
                           : Unwrap(arrow::Decimal256::FromBigEndian(data, size)).ToIntegerString();
  return WithPoint(std::move(digits), scale);
}

bool IsNumberText(std::string_view text) {
  double number = 0;
  if (text.starts_with('+')) text.remove_prefix(1);
  return !text.empty() && std::from_chars(text.begin(), text.end(), number).ptr == text.end();
}

// As a decimal or a short binary value is sent, and as hardly any text is.
bool LooksEncoded(std::string_view text) {
  return text.ends_with('=') && text.size() % 4 == 0 && text.size() <= 24 &&
         arrow::util::base64_decode(text).ok();
}

}  // namespace

SourceType SourceTypeOf(const JsonValue& field) {
  // "Date" of io.debezium.time.Date, and so on.
  const std::string_view meaning = field["name"].text.substr(field["name"].text.rfind('.') + 1);
  const std::string_view type = field["type"].text;
  const JsonValue& parameters = field["parameters"];
  if (meaning == "Decimal")
    return {ColumnKind::kDecimal, DigitsIn(parameters["scale"], 0),
            DigitsIn(parameters["connect.decimal.precision"], kMostDigits), 0, type == "bytes"};
  if (meaning == "Bits") return {ColumnKind::kBits, DigitsIn(parameters["length"], 64)};
  static const std::map<std::string_view, ColumnKind> by_meaning = {
      {"VariableScaleDecimal", ColumnKind::kDecimal}, {"Date", ColumnKind::kDate},
      {"ZonedTimestamp", ColumnKind::kZoned},         {"ZonedTime", ColumnKind::kText},
      {"MicroDuration", ColumnKind::kInterval},       {"Json", ColumnKind::kJson}};
  if (by_meaning.contains(meaning)) return {by_meaning.at(meaning)};
  if (meaning.ends_with("Timestamp") || meaning.ends_with("Time")) {
    return {.kind = meaning.ends_with("Time") ? ColumnKind::kTime : ColumnKind::kDateTime,
            .nanoseconds = meaning.starts_with("Micro")  ? 1000
                           : meaning.starts_with("Nano") ? 1
                                                         : 1'000'000};
  }
  if (type == "array")
    return {.kind = ColumnKind::kArray,
            .item = std::make_shared<SourceType>(SourceTypeOf(field["items"]))};
  if (type.starts_with("int")) return {ColumnKind::kInteger};
  if (type.starts_with("float") || type == "double") return {ColumnKind::kDouble};
  static const std::map<std::string_view, ColumnKind> by_type = {{"bytes", ColumnKind::kBytes},
                                                                 {"boolean", ColumnKind::kBoolean},
                                                                 {"string", ColumnKind::kText}};
  return {by_type.contains(type) ? by_type.at(type) : ColumnKind::kUnknown};
}

bool IsStandIn(const JsonValue& value) {
  if (value.kind == Sent::kString) {
    // As text, as bytes, and as an hstore.
    return value.text.size() >= kStandIn.size() &&
           (value.text == kStandIn || value.text == "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==" ||
            value.text == R"({"__debezium_unavailable_value":"__debezium_unavailable_value"})");
  }
  if (value.items.size() == 1)
    return IsStandIn(value.items[0]) ||
           value.items[0].text ==
               "b68a35a7-17ad-35b3-af2a-ae46edb4545a";  // the UUID that is made of it
  // An array of numbers has one for each of its letters.
  return value.kind == Sent::kArray &&
         std::ranges::equal(value.items, kStandIn, [](const JsonValue& item, char letter) {
           return ParseInteger(item.text) == letter;
         });
}

void DebeziumValues::Respell(JsonValue& value, const FeedColumn& column) {
  if (value.kind == Sent::kArray) return RespellItems(value, column);
  const auto text = column.source.kind == ColumnKind::kUnknown ? ByTarget(value, column)
                                                               : BySource(value, column);
  if (text) {
    value = {Sent::kString, value.name, document_.Keep(*text)};
  } else if (value.kind == Sent::kBoolean && column.target && !column.IsInto(arrow::Type::BOOL)) {
    const bool as_letter = of_postgres() && column.source.kind != ColumnKind::kBits &&
                           column.IsInto(arrow::Type::STRING);
    if (as_letter || !connector.empty())
      value.text = value.text == "true" ? (as_letter ? "t" : "1") : (as_letter ? "f" : "0");
  } else if (column.source.kind == ColumnKind::kFloat ||
             column.source.kind == ColumnKind::kDouble) {
    DropEmptyFraction(value, column);
  }
}

void DebeziumValues::RespellItems(JsonValue& array, const FeedColumn& column) {
  FeedColumn of_item = column;
  if (column.source.item) of_item.source = *column.source.item;
  if (column.IsInto(arrow::Type::LIST)) of_item.target = column.target->field(0)->type();
  std::vector<JsonValue> items(array.items.begin(), array.items.end());
  for (JsonValue& item : items) {
    if (!item.is_null()) Respell(item, of_item);
  }
  array.items = document_.Keep(items);
  if (of_postgres() && column.IsInto(arrow::Type::STRING))
    array = {Sent::kString, array.name, document_.Keep(PostgresArrayText(array))};
}

std::optional<std::string> DebeziumValues::BySource(const JsonValue& value,
                                                    const FeedColumn& column) {
  const bool is_count = value.kind == Sent::kNumber;
  switch (column.source.kind) {
    case ColumnKind::kDecimal:
    case ColumnKind::kMoney:
      return Decimal(value, column, column.source.digits);
    case ColumnKind::kUnsigned64:
      if (!is_count) return Decimal(value, column, 0);
      if (const auto wrapped = ParseInteger(value.text))
        return std::to_string(static_cast<uint64_t>(*wrapped));
      break;
    case ColumnKind::kDate:
      if (is_count) return DateText(value, column);
      break;
    case ColumnKind::kDateTime:
    case ColumnKind::kTimestamp:
    case ColumnKind::kZoned:
      if (is_count) return DateTimeText(value, column, of_postgres());
      if (column.IsInto(arrow::Type::STRING) && value.text.ends_with('Z'))
        return InstantText(value.text, column, settings_.hints.zone, of_postgres());
      break;
    case ColumnKind::kInterval:
      if (!column.IsInto(arrow::Type::STRING)) break;
      [[fallthrough]];
    case ColumnKind::kTime:
      if (is_count) return DurationText(value, column, of_postgres());
      break;
    case ColumnKind::kBits:
      return Bits(value, column);
    case ColumnKind::kBytes:
      if (column.source.digits || column.IsInto(arrow::Type::STRING))
        return BytesText(BytesOfBase64(value, column), column, of_postgres());
      break;
    case ColumnKind::kJson:
      // It leaves out the spaces that MySQL shows. MariaDB and PostgreSQL keep theirs.
      if (connector == "mysql") {
        JsonDocument own;
        std::string text;
        own.Parse(value.text).AppendJson(text, true);
        return text;
      }
      break;
    default:
      break;
  }
  return std::nullopt;
}

std::optional<std::string> DebeziumValues::ByTarget(const JsonValue& value,
                                                    const FeedColumn& column) {
  if (value.items.size() == 2 && value.Find("scale") != nullptr && value.Find("value") != nullptr &&
      !column.IsInto(arrow::Type::STRUCT))
    return Decimal(value, column, {});
  if (column.IsInto(arrow::Type::DECIMAL128))
    return Decimal(value, column, static_cast<const arrow::DecimalType&>(*column.target).scale());
  if (value.kind == Sent::kNumber && column.IsInto(arrow::Type::DATE32))
    return DateText(value, column);
  if (value.kind == Sent::kNumber && column.IsInto(arrow::Type::TIMESTAMP))
    return DateTimeText(value, column, of_postgres());
  // Flink writes this format too, with no source and with every value spelled out.
  if (value.kind == Sent::kString && !connector.empty() && !column.IsInto(arrow::Type::BINARY) &&
      LooksEncoded(value.text)) {
    Undecodable(value, column,
                Cat("may be text, or base64 for a decimal or bytes; give the source's type, as in "
                    "--source-types ",
                    column.name, ":decimal(12,2) or ", column.name, ":text"));
  }
  if (value.kind == Sent::kNumber && !connector.empty() && !column.is_key &&
      column.IsInto(arrow::Type::STRING)) {
    findings_.warnings.insert(Cat("the text column ", Quoted(column.name),
                                  " takes numbers as they are, though Debezium sends dates and "
                                  "times so; settle it with --source-types"));
  }
  return std::nullopt;
}

std::optional<std::string> DebeziumValues::Decimal(const JsonValue& value, const FeedColumn& column,
                                                   std::optional<int> scale) const {
  if (value.kind == Sent::kNumber ||
      (value.kind == Sent::kString && settings_.decimals == Decimals::kText))
    return std::nullopt;
  const bool has_own_scale = value.kind == Sent::kObject;
  if (!has_own_scale && !scale) {
    if (IsNumberText(value.text) && !settings_.decimals) return std::nullopt;
    Undecodable(value, column, "has no scale; give it in --source-types, as in decimal(12,2)");
  }
  auto text = has_own_scale ? DecimalOfBase64(value["value"].text, DigitsIn(value["scale"], 0))
                            : DecimalOfBase64(value.text, *scale);
  const bool is_base64 =
      has_own_scale || settings_.decimals == Decimals::kBase64 || column.source.is_base64;
  if (is_base64 && !text)
    Undecodable(value, column, "is not a decimal in base64; check --decimals");
  if (text && !is_base64 && IsNumberText(value.text))
    Undecodable(value, column,
                "may be digits or base64; say which with --decimals text or --decimals base64");
  return text;
}

// Its bytes are little-endian.
std::string DebeziumValues::Bits(const JsonValue& value, const FeedColumn& column) const {
  const std::string bytes = value.kind == Sent::kBoolean
                                ? std::string(1, static_cast<char>(value.text == "true"))
                                : BytesOfBase64(value, column);
  const auto bit = [&](size_t i) {
    return i / 8 < bytes.size() ? (bytes[i / 8] >> (i % 8)) & 1 : 0;
  };
  if (of_postgres() && !column.IsInto(arrow::Type::BINARY)) {
    std::string digits;
    for (int i = column.source.digits.value_or(1); i-- > 0;)
      digits += static_cast<char>('0' + bit(i));
    return digits;
  }
  uint64_t bits = 0;
  for (size_t i = 0; i < 64; ++i) bits |= static_cast<uint64_t>(bit(i)) << i;
  return BitsText(bits, column);
}

}  // namespace zipchain
