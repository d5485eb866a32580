#include "input/feeds/debezium_values.h"

#include <arrow/type.h>
#include <arrow/util/base64.h>
#include <arrow/util/decimal.h>

#include <algorithm>

#include "base/error.h"
#include "history/time.h"

namespace zipchain {
namespace {

using Id = arrow::Type;
using Kind = JsonValue::Kind;

const JsonValue& FieldNamed(const JsonValue& schema, std::string_view name) {
  static const JsonValue absent;
  for (const JsonValue& field : schema["fields"].items) {
    if (field["field"].text == name) return field;
  }
  return absent;
}

// "Date" of io.debezium.time.Date, and so on.
std::string_view MeaningOf(const JsonValue& field) {
  const std::string_view name = field["name"].text;
  return name.substr(name.rfind('.') + 1);
}

int Digits(const JsonValue& value, int otherwise) {
  const int64_t digits = ParseInteger(value.text).value_or(otherwise);
  if (digits < 0 || digits > 2 * int64_t{kMostDigits})
    throw BadValue("has a decimal of an impossible size");
  return static_cast<int>(digits);
}

[[noreturn]] void Undecodable(const JsonValue& value, std::string_view why) {
  throw BadValue(
      Cat("has ", Quoted(value.ToText()), " in the column ", Quoted(value.name), ", which ", why));
}

std::optional<std::string> DecimalText(const std::string& base64, int scale) {
  const auto bytes = arrow::util::base64_decode(base64);
  if (!bytes.ok() || bytes->empty() || bytes->size() > sizeof(arrow::Decimal256))
    return std::nullopt;
  return Unwrap(arrow::Decimal256::FromBigEndian(reinterpret_cast<const uint8_t*>(bytes->data()),
                                                 static_cast<int32_t>(bytes->size())))
      .ToString(scale);
}

std::string RequireDecimal(const JsonValue& value, const JsonValue& encoded,
                           const JsonValue& scale) {
  const auto text = DecimalText(encoded.text, Digits(scale, 0));
  if (!text) Undecodable(value, "is not a decimal in base64");
  return *text;
}

// `nanoseconds` is the length of the unit that the value counts.
std::string TimeText(const JsonValue& value, int64_t nanoseconds) {
  constexpr Instant kReach = 3'000'000 * kDay;
  const int64_t micros = std::max<int64_t>(nanoseconds / 1000, 1);
  const auto count = ParseInteger(value.text);
  if (!count || (nanoseconds > 1 && (*count > kReach / micros || *count < -kReach / micros))) {
    Undecodable(value, "is no date or time");
  }
  const Instant instant = nanoseconds == 1 ? FloorDivide(*count, 1000) : *count * micros;
  if (micros == kDay) return FormatDate(instant);
  std::string text;
  AppendTime(instant, nanoseconds == 1 ? static_cast<int>(((*count % 1000) + 1000) % 1000) : 0,
             text);
  return text;
}

std::optional<std::string> BySchema(const JsonValue& value, const JsonValue& field) {
  const std::string_view meaning = MeaningOf(field);
  if (meaning == "VariableScaleDecimal")
    return RequireDecimal(value, value["value"], value["scale"]);
  if (meaning == "Decimal" && value.kind == Kind::kString) {
    return RequireDecimal(value, value, field["parameters"]["scale"]);
  }
  if (value.kind != Kind::kNumber) return std::nullopt;
  if (meaning == "Date") return TimeText(value, kDay * 1000);
  if (!meaning.ends_with("Timestamp") && !meaning.ends_with("Time")) return std::nullopt;
  int64_t unit = 1'000'000;
  if (meaning.starts_with("Micro")) unit = 1000;
  if (meaning.starts_with("Nano")) unit = 1;
  const std::string text = TimeText(value, unit);
  if (meaning.ends_with("Timestamp")) return text;
  if (!text.starts_with("1970-01-01")) Undecodable(value, "is not a time of day");
  return text.substr(text.find(' ') + 1);
}

std::optional<std::string> ByType(const JsonValue& value, const arrow::DataType& type) {
  if (value.kind == Kind::kNumber && type.id() == Id::DATE32) return TimeText(value, kDay * 1000);
  if (value.kind == Kind::kNumber && type.id() == Id::TIMESTAMP) {
    // As milliseconds, a number of this size would lie beyond the year 9999.
    constexpr int64_t kFewestMicros = 253'402'300'800'000;
    const int64_t count = ParseInteger(value.text).value_or(0);
    if (count / 1000 >= 2 * kFewestMicros) return TimeText(value, 1);
    return TimeText(value, count >= kFewestMicros || count <= -kFewestMicros ? 1000 : 1'000'000);
  }
  if (type.id() != Id::DECIMAL128) return std::nullopt;
  if (value.kind == Kind::kObject) return RequireDecimal(value, value["value"], value["scale"]);
  if (value.kind != Kind::kString || value.text.size() % 4 != 0) return std::nullopt;
  const int scale = static_cast<const arrow::DecimalType&>(type).scale();
  auto text = DecimalText(value.text, scale);
  if (text && scale == 0 && value.text.find_first_not_of("0123456789") == std::string::npos) {
    Undecodable(value, "may be digits or base64; send the feed with its schemas");
  }
  return text;
}

Type TypeOf(const JsonValue& field) {
  const std::string_view meaning = MeaningOf(field);
  if (meaning == "Decimal") {
    const int scale = Digits(field["parameters"]["scale"], 0);
    const int precision = Digits(field["parameters"]["connect.decimal.precision"], kMostDigits);
    return arrow::decimal128(std::clamp(std::max(precision, scale), 1, kMostDigits),
                             std::min(scale, kMostDigits));
  }
  if (meaning == "Date") return arrow::date32();
  if (meaning == "ZonedTimestamp") return arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
  if (meaning.ends_with("Timestamp")) return TimestampType();
  if (meaning.ends_with("Time") || meaning == "VariableScaleDecimal") return arrow::utf8();
  const std::string& type = field["type"].text;
  if (type == "bytes") return arrow::binary();
  if (type == "boolean") return arrow::boolean();
  if (type == "string") return arrow::utf8();
  if (type.starts_with("float") || type == "double") return arrow::float64();
  return nullptr;
}

}  // namespace

std::map<std::string, Type> DeclaredTypes(const JsonValue& schema) {
  std::map<std::string, Type> types;
  for (const JsonValue& field : FieldNamed(schema, "after")["fields"].items) {
    if (const Type type = TypeOf(field)) types[field["field"].text] = type;
  }
  return types;
}

void DecodeDebeziumRow(JsonValue& row, const JsonValue& schema, const TableHints& hints) {
  const JsonValue& fields = FieldNamed(schema, "after");
  for (JsonValue& value : row.items) {
    if (value.is_null()) continue;
    if (value.text == "__debezium_unavailable_value") {
      Undecodable(
          value,
          "stands for a value that was left out; give the source table REPLICA IDENTITY FULL");
    }
    std::optional<std::string> text;
    if (!fields.is_null()) {
      text = BySchema(value, FieldNamed(fields, value.name));
    } else if (const Type type = hints.type_of ? hints.type_of(value.name) : nullptr) {
      text = ByType(value, *type);
    }
    if (text) value = {Kind::kString, value.name, *text, {}};
  }
}

}  // namespace zipchain
