#include "input/feeds/debezium_values.h"

#include <arrow/util/base64.h>
#include <arrow/util/decimal.h>

#include <charconv>

#include "base/error.h"
#include "history/time_text.h"
#include "input/feeds/debezium_times.h"
#include "input/feeds/spelling.h"
#include "values/nested_text.h"
#include "values/parse.h"
#include "values/render.h"

namespace zipchain {
namespace {

using Sent = JsonValue::Kind;
using ColumnKind = SourceType::Kind;

using TimeMode = ConnectorSettings::Times;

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

bool IsHexText(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f');
  });
}

// Such as 2022-01-02 or 10:00:00, and whatever follows.
bool StartsAsTime(std::string_view text) {
  const size_t digits = text.find_first_not_of("0123456789");
  return text.size() >= 8 && (digits == 4 ? text[4] == '-' && text[7] == '-'
                                          : digits == 2 && text[2] == ':' && text[5] == ':');
}

// In the mode isostring, a date or a wall-clock time has a Z that means nothing.
std::optional<std::string> WithoutZ(const JsonValue& value) {
  if (!value.text.ends_with('Z')) return std::nullopt;
  std::string text(value.text.substr(0, value.text.size() - 1));
  std::ranges::replace(text, 'T', ' ');
  return text;
}

std::string BytesOfHex(const JsonValue& value, const FeedColumn& column) {
  auto bytes = BytesOfHexDigits(value.text);
  if (!bytes)
    Undecodable(value, column,
                "is not hexadecimal; check the binary.handling.mode of --connector-config");
  return std::move(*bytes);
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
      {"VariableScaleDecimal", ColumnKind::kDecimal},
      {"Date", ColumnKind::kDate},
      {"IsoDate", ColumnKind::kDate},
      {"ZonedTimestamp", ColumnKind::kZoned},
      {"ZonedTime", ColumnKind::kText},
      {"MicroDuration", ColumnKind::kInterval},
      {"Json", ColumnKind::kJson}};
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
  if (type == "bytes") return {.kind = ColumnKind::kBytes, .is_base64 = true};
  if (type.starts_with("int")) return {ColumnKind::kInteger};
  if (type.starts_with("float") || type == "double") return {ColumnKind::kDouble};
  static const std::map<std::string_view, ColumnKind> by_type = {{"boolean", ColumnKind::kBoolean},
                                                                 {"string", ColumnKind::kText}};
  return {by_type.contains(type) ? by_type.at(type) : ColumnKind::kUnknown};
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
      return is_count ? DateText(value, column) : WithoutZ(value);
    case ColumnKind::kDateTime:
    case ColumnKind::kTimestamp:
    case ColumnKind::kZoned:
      if (is_count) return Count(value, column, ColumnKind::kDateTime);
      if (column.source.kind == ColumnKind::kDateTime ||
          (column.source.kind == ColumnKind::kTimestamp && of_postgres())) {
        const auto text = WithoutZ(value);
        return text && !of_postgres() ? WithFraction(*text, column.source.digits) : text;
      }
      if (column.IsInto(arrow::Type::STRING) && value.text.ends_with('Z'))
        return InstantText(value.text, column, settings_.hints.zone, of_postgres());
      break;
    case ColumnKind::kInterval:
      if (is_count && column.IsInto(arrow::Type::STRING)) return DurationText(value, column);
      break;
    case ColumnKind::kTime:
      if (is_count) return Count(value, column, ColumnKind::kTime);
      if (const auto text = WithoutZ(value))
        return of_postgres() ? text : WithFraction(*text, column.source.digits);
      break;
    case ColumnKind::kBits:
      return Bits(value, column);
    case ColumnKind::kBytes:
      return Bytes(value, column);
    case ColumnKind::kText:
      if (column.IsInto(arrow::Type::BINARY) && !column.flagged) return Bytes(value, column);
      if (!column.flagged) RequireSpelledAsStored(value, column);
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
    return Count(value, column, ColumnKind::kDateTime);
  if (value.kind == Sent::kString && column.IsInto(arrow::Type::BINARY))
    return Bytes(value, column);
  // Flink writes this format too, with no source and with every value spelled out.
  if (connector.empty()) return std::nullopt;
  if (value.kind == Sent::kString && value.text.ends_with('Z')) RequireZoneIsMeant(value, column);
  if (value.kind == Sent::kString && LooksEncoded(value.text)) {
    Undecodable(value, column,
                Cat("may be text, or base64 for a decimal or bytes; give the source's type, as in "
                    "--source-types ",
                    column.name, ":decimal(12,2) or ", column.name, ":text"));
  }
  RequireSpelledAsStored(value, column);
  return std::nullopt;
}

// A table that began with an untyped dump has text, and what it holds shows what a column is.
void DebeziumValues::RequireSpelledAsStored(const JsonValue& value,
                                            const FeedColumn& column) const {
  const std::string_view text = value.text;
  const bool is_count =
      value.kind == Sent::kNumber && text.find_first_of(".eE") == std::string_view::npos;
  if (!column.IsInto(arrow::Type::STRING)) return;
  const bool may_be_encoded = is_count || (text.ends_with('Z') && StartsAsTime(text)) ||
                              (text.size() % 2 == 0 && IsHexText(text));
  if (!may_be_encoded) return;
  if (!column.stored_text) column.stored_text = settings_.hints.stored_text(column.name);
  const std::string& stored = *column.stored_text;
  const bool is_alike = is_count ? IsNumberText(stored) || (column.is_key && stored.empty())
                        : text.ends_with('Z') ? stored.ends_with('Z') || !StartsAsTime(stored)
                                              : !stored.starts_with("\\x");
  if (is_alike) return;
  Undecodable(value, column,
              Cat("may stand for a date, a time or bytes, since Debezium sends those so and the "
                  "table has text; give the source's type, as in --source-types ",
                  column.name, ":date or ", column.name, is_count ? ":int" : ":text"));
}

// A Z marks an instant, but in the mode isostring it follows a wall-clock time too. PostgreSQL's
// instants come with six digits.
void DebeziumValues::RequireZoneIsMeant(const JsonValue& value, const FeedColumn& column) const {
  const std::optional<TimeMode> mode = settings_.connector.times;
  const bool has_six_digits = value.text.size() > 8 && value.text.end()[-8] == '.';
  const bool is_in_doubt = mode ? mode == TimeMode::kIsoStrings : of_postgres() && !has_six_digits;
  const auto time = ParseTime(value.text);
  const Zone& zone = settings_.hints.zone;
  if (column.IsInto(arrow::Type::DATE32) ||
      (is_in_doubt && time && column.IsInto(arrow::Type::TIMESTAMP) && !IsZoned(*column.target) &&
       zone.is_named() && zone.WallClock(time->instant) != time->instant)) {
    Undecodable(
        value, column,
        Cat("may be in UTC, or a wall-clock time of the mode isostring; give the source's type, as "
            "in --source-types ",
            column.name, ":datetime, ", column.name, ":date or ", column.name, ":timestamptz"));
  }
}

std::string DebeziumValues::Count(const JsonValue& value, const FeedColumn& column,
                                  ColumnKind kind) {
  const std::optional<TimeMode> mode = settings_.connector.times;
  int64_t unit = column.source.nanoseconds;
  if (unit == 0) unit = UnitOfMode(mode, kind);
  if (unit == 0 && column.source.kind != ColumnKind::kUnknown) {
    unit = UnitOfType(column.source, of_postgres());
    if (!mode && unit == 1000) WeighUnit(value, column, kind, findings_);
  }
  return kind == ColumnKind::kTime ? TimeOfDayText(value, column, unit, of_postgres())
                                   : DateTimeText(value, column, unit, of_postgres());
}

std::optional<std::string> DebeziumValues::Bytes(const JsonValue& value, const FeedColumn& column) {
  using Mode = ConnectorSettings::Bytes;
  std::optional<Mode> mode = column.source.is_base64 ? Mode::kBase64 : settings_.connector.bytes;
  if (!mode && connector.empty()) mode = Mode::kBase64;
  if (!mode && !value.text.empty()) {
    mode = IsHexText(value.text) && value.text.size() % 4 != 0 ? Mode::kHex : Mode::kBase64;
    if (!IsHexText(value.text)) {
      findings_.Settle(Doubt::kBytes);
    } else if (mode == Mode::kBase64) {
      findings_.Raise(Doubt::kBytes, [&] {
        return OfValue(value, column,
                       "may be base64 or hexadecimal; give the connector's binary.handling.mode "
                       "with --connector-config");
      });
    }
  }
  if (mode == Mode::kHex) return BytesText(BytesOfHex(value, column), column, of_postgres());
  if (mode != Mode::kUrlSafe && !column.source.digits && !column.IsInto(arrow::Type::STRING))
    return std::nullopt;
  std::string text(value.text);
  if (mode == Mode::kUrlSafe) {
    std::ranges::replace(text, '-', '+');
    std::ranges::replace(text, '_', '/');
  }
  return BytesText(BytesOfBase64({value.kind, value.name, text}, column), column, of_postgres());
}

std::optional<std::string> DebeziumValues::Decimal(const JsonValue& value, const FeedColumn& column,
                                                   std::optional<int> scale) const {
  if (value.kind == Sent::kNumber ||
      (value.kind == Sent::kString && settings_.connector.decimals == Decimals::kText))
    return std::nullopt;
  const bool has_own_scale = value.kind == Sent::kObject;
  if (!has_own_scale && !scale) {
    if (IsNumberText(value.text) && !settings_.connector.decimals) return std::nullopt;
    Undecodable(value, column, "has no scale; give it in --source-types, as in decimal(12,2)");
  }
  auto text = has_own_scale ? DecimalOfBase64(value["value"].text, DigitsIn(value["scale"], 0))
                            : DecimalOfBase64(value.text, *scale);
  const bool is_base64 =
      has_own_scale || settings_.connector.decimals == Decimals::kBase64 || column.source.is_base64;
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
