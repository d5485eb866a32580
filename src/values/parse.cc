#include "values/parse.h"

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/util/base64.h>
#include <arrow/util/decimal.h>

#include <bit>
#include <charconv>
#include <cstring>
#include <regex>

#include "base/error.h"
#include "history/time_text.h"
#include "values/date_pattern.h"
#include "values/floats.h"
#include "values/json.h"
#include "values/nested_text.h"

namespace zipchain {
namespace {

using Id = arrow::Type;
using Kind = JsonValue::Kind;

[[noreturn]] void DoesNotFit(std::string_view text, const arrow::DataType& type) {
  static const std::regex comma_in_number(R"([-+]?[\d. ]*\d,[\d,.]+)");
  if (FindName(std::vector<std::string>{"NaN", "Infinity", "-Infinity"}, text))
    throw BadValue(Cat("does not fit the type ", TypeName(type), "; read it as NULL with --null=",
                       text, ", or give its column the type string"));
  const bool has_comma = text.size() < 64 && std::regex_match(std::string(text), comma_in_number);
  throw BadValue(Cat("does not fit the type ", TypeName(type),
                     has_comma ? ": its comma may be a decimal comma or mark thousands; write "
                                 "numbers with a point and no grouping"
                               : kAdviceToEvolve));
}

template <typename T>
std::optional<T> ParseNumber(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

std::optional<arrow::Decimal128> ParseDecimal(std::string_view text, int precision, int scale) {
  // Most are a few digits around a point, which need no arithmetic beyond 64 bits.
  if (const size_t point = std::min(text.find('.'), text.size());
      point > 0 && point + scale <= 18 && text.size() <= point + 1 + scale) {
    const std::string_view fraction = text.substr(std::min(point + 1, text.size()));
    const auto whole = ParseInteger(text.substr(0, point));
    const auto part = fraction.empty()     ? 0
                      : fraction[0] == '-' ? std::nullopt
                                           : ParseInteger(fraction);
    if (whole && part) {
      const auto power = [](size_t digits) {
        return static_cast<int64_t>(
            arrow::Decimal128::GetScaleMultiplier(static_cast<int>(digits)).low_bits());
      };
      const int64_t digits =
          (std::abs(*whole) * power(scale)) + (*part * power(scale - fraction.size()));
      const arrow::Decimal128 number(text[0] == '-' ? -digits : digits);
      return number.FitsInPrecision(precision) ? std::optional(number) : std::nullopt;
    }
  }
  // These bounds keep Arrow's arithmetic within 256 bits.
  constexpr int kWidest = 76;
  const size_t exponent_at = text.find_first_of("eE");
  const auto exponent =
      exponent_at == std::string_view::npos ? 0 : ParseNumber<int8_t>(text.substr(exponent_at + 1));
  arrow::Decimal256 value;
  int32_t digits = 0;
  int32_t own_scale = 0;
  if (!exponent || text.size() + std::max<int>(*exponent, 0) > kWidest ||
      !arrow::Decimal256::FromString(text, &value, &digits, &own_scale).ok() ||
      own_scale - scale > kWidest || digits + scale - own_scale > kWidest) {
    return std::nullopt;
  }
  const auto scaled = value.Rescale(own_scale, scale);
  if (!scaled.ok() || !scaled->FitsInPrecision(precision)) return std::nullopt;
  const auto words = scaled->little_endian_array();
  return arrow::Decimal128(static_cast<int64_t>(words[1]), words[0]);
}

template <typename T>
std::optional<T> ParseAnyWhole(std::string_view text) {
  if (const auto number = ParseNumber<T>(text)) return number;
  const auto decimal = ParseDecimal(text, 19, 0);  // such as 5.0
  return decimal ? ParseNumber<T>(decimal->ToIntegerString()) : std::nullopt;
}

// Up to four digits take no branch on their number, which the processor could not guess.
template <typename T>
[[gnu::always_inline]] inline std::optional<T> ParseWhole(std::string_view text) {
  if (const size_t size = text.size(); sizeof(T) > 1 && size - 1 < 4) {
    const auto byte = [&](size_t at) {
      return uint32_t{static_cast<uint8_t>(text[at])} << (8 * at);
    };
    const uint32_t bytes = byte(0) | byte((size - 1) / 2) | byte(size / 2) | byte(size - 1);
    const uint32_t digits = (bytes ^ 0x30303030) << (8 * (4 - size));
    if (((digits | (digits + 0x06060606)) & 0xf0f0f0f0) == 0) {
      const uint32_t pairs = (digits * 10) + (digits >> 8);
      return static_cast<T>(((pairs & 0xff) * 100) + ((pairs >> 16) & 0xff));
    }
  }
  return ParseAnyWhole<T>(text);
}

[[gnu::always_inline]] inline std::optional<bool> ParseBoolean(std::string_view text) {
  // The usual two, with no branch on which it is.
  if (const size_t size = text.size(); size == 4 || size == 5) {
    const char* usual = &"truefalse"[4 * (size - 4)];
    if (std::memcmp(text.data(), usual, 4) == 0 && text.back() == 'e') return size == 4;
  }
  if (text == "1" || SameName(text, "true") || SameName(text, "t")) return true;
  if (text == "0" || SameName(text, "false") || SameName(text, "f")) return false;
  return std::nullopt;
}

// In base64, or after \x in PostgreSQL's hexadecimal.
std::string ParseBytes(std::string_view text) {
  if (auto bytes = text.starts_with("\\x") ? BytesOfHexDigits(text.substr(2)) : std::nullopt)
    return std::move(*bytes);
  // Hive leaves the padding out.
  auto bytes = arrow::util::base64_decode(std::string(text).append(-text.size() % 4, '='));
  if (!bytes.ok())
    throw BadValue("is not base64 or \\x and hexadecimal, in which text holds binary values");
  return std::move(bytes).ValueUnsafe();
}

WrittenTime ParseIn(std::string_view text, const arrow::DataType& type,
                    const TextConventions& reading) {
  auto time = ParseTimeAs(text, reading.date_format);
  if (!time && (SameName(text, "infinity") || SameName(text, "-infinity"))) {
    // The calendar's two ends stand for PostgreSQL's.
    const char* last = type.id() == Id::DATE32 ? "9999-12-31" : "9999-12-31 23:59:59.999999";
    return ParseTime(text[0] == '-' ? "0001-01-01" : last).value_or(WrittenTime());
  }
  if (!time && reading.date) time = ParseDigits(text, *reading.date, true);
  if (!time) throw BadValue(WhyNoValueOfTime(text, reading.date_format));
  if (const bool zoned = IsZoned(type); time->zoned != zoned) {
    time->instant = zoned ? reading.zone.Utc(time->instant) : reading.zone.WallClock(time->instant);
  }
  return *time;
}

std::optional<int64_t> ParseTimestamp(std::string_view text, const arrow::DataType& type,
                                      const TextConventions& reading) {
  const WrittenTime time = ParseIn(text, type, reading);
  if (static_cast<const arrow::TimestampType&>(type).unit() == arrow::TimeUnit::MICRO) {
    if (time.nanoseconds == 0) return time.instant;
    throw BadValue(
        "has digits beyond the microsecond; to keep them, give the column the type "
        "timestamp(9) with init --types");
  }
  constexpr Instant kReach = (kOpenEnd / 1000) - 1;
  if (std::abs(time.instant) > kReach) return std::nullopt;
  return (time.instant * 1000) + time.nanoseconds;
}

std::optional<int32_t> ParseDate(std::string_view text, const arrow::DataType& type,
                                 const TextConventions& reading) {
  const WrittenTime time = ParseIn(text, type, reading);
  if (time.instant != Midnight(time.instant) || time.nanoseconds != 0) return std::nullopt;
  return static_cast<int32_t>(DayNumber(time.instant));
}

// Calls visit(type of builder, parse), where `parse` gives what a trimmed text means, or nothing.
template <typename Visit>
void WithScalar(const arrow::DataType& type, const TextConventions& reading, const Visit& visit) {
  using Text = std::string_view;
  switch (type.id()) {
    case Id::BOOL:
      return visit(std::type_identity<arrow::BooleanBuilder>(),
                   [](Text text) { return ParseBoolean(text); });
    case Id::INT8:
      return visit(std::type_identity<arrow::Int8Builder>(), ParseWhole<int8_t>);
    case Id::INT16:
      return visit(std::type_identity<arrow::Int16Builder>(), ParseWhole<int16_t>);
    case Id::INT32:
      return visit(std::type_identity<arrow::Int32Builder>(),
                   [](Text text) { return ParseWhole<int32_t>(text); });
    case Id::INT64:
      return visit(std::type_identity<arrow::Int64Builder>(),
                   [](Text text) { return ParseWhole<int64_t>(text); });
    case Id::FLOAT:
      return visit(std::type_identity<arrow::FloatBuilder>(), ParseFloating<float>);
    case Id::DOUBLE:
      return visit(std::type_identity<arrow::DoubleBuilder>(), ParseFloating<double>);
    case Id::DECIMAL128:
      return visit(std::type_identity<arrow::Decimal128Builder>(),
                   [&decimal = static_cast<const arrow::DecimalType&>(type)](Text text) {
                     return ParseDecimal(text, decimal.precision(), decimal.scale());
                   });
    case Id::DATE32:
      return visit(std::type_identity<arrow::Date32Builder>(),
                   [&](Text text) { return ParseDate(text, type, reading); });
    default:
      return visit(std::type_identity<arrow::TimestampBuilder>(),
                   [&](Text text) { return ParseTimestamp(text, type, reading); });
  }
}

// The builder has room for it.
template <typename Builder, typename Parse>
void AppendScalar(std::string_view text, const arrow::DataType& type,
                  std::type_identity<Builder> /*of*/, arrow::ArrayBuilder& builder,
                  const Parse& parse) {
  auto& out = static_cast<Builder&>(builder);
  text = Trim(text);
  if (text.empty()) return out.UnsafeAppendNull();
  const auto value = parse(text);
  if (!value) DoesNotFit(text, type);
  out.UnsafeAppend(*value);
}

class Parser {
 public:
  Parser(const TextConventions& reading, const arrow::DataType& type)
      : reading_(reading),
        document_(type.num_fields() > 0 ? std::make_unique<JsonDocument>() : nullptr) {}

  void AppendText(std::string_view text, const arrow::DataType& type,
                  arrow::ArrayBuilder& out) const {
    if (type.id() == Id::STRING) {
      Check(static_cast<arrow::StringBuilder&>(out).Append(text));
    } else if (arrow::is_nested(type.id()) && reading_.notation == Notation::kHive) {
      document_->Clear();
      AppendTree(SplitHive(text, type, 1, *document_), type, out);
    } else if (type.id() == Id::BINARY && reading_.notation == Notation::kMysql) {
      Check(static_cast<arrow::BinaryBuilder&>(out).Append(text));
    } else if (type.id() == Id::BINARY) {
      Check(static_cast<arrow::BinaryBuilder&>(out).Append(ParseBytes(Trim(text))));
    } else if (Trim(text).empty()) {
      Check(out.AppendNull());
    } else if (arrow::is_nested(type.id())) {
      document_->Clear();
      if (type.id() == Id::LIST && text.starts_with('[') && text.find("]={") < text.find('"'))
        throw BadValue("is an array that does not begin at 1; keep the column as a string");
      const bool of_postgres = type.id() == Id::LIST && text.starts_with('{');
      AppendTree(of_postgres ? SplitPostgresArray(text, *document_) : document_->Parse(text), type,
                 out);
    } else {
      Check(out.Reserve(1));
      WithScalar(type, reading_,
                 [&](auto of, const auto& parse) { AppendScalar(text, type, of, out, parse); });
    }
  }

 private:
  void AppendTree(const JsonValue& value, const arrow::DataType& type,
                  arrow::ArrayBuilder& out) const {
    if (value.is_null()) {
      Check(out.AppendNull());
    } else if (!arrow::is_nested(type.id())) {
      AppendText(value.ToText(), type, out);
    } else if (value.kind != (type.id() == Id::LIST ? Kind::kArray : Kind::kObject)) {
      DoesNotFit({}, type);
    } else if (type.id() == Id::LIST) {
      auto& list = static_cast<arrow::ListBuilder&>(out);
      Check(list.Append());
      for (const JsonValue& item : value.items) {
        AppendTree(item, *type.field(0)->type(), *list.value_builder());
      }
    } else if (type.id() == Id::MAP) {
      AppendMap(value, static_cast<const arrow::MapType&>(type),
                static_cast<arrow::MapBuilder&>(out));
    } else {
      AppendStruct(value, type, static_cast<arrow::StructBuilder&>(out));
    }
  }

  void AppendMap(const JsonValue& value, const arrow::MapType& type, arrow::MapBuilder& out) const {
    Check(out.Append());
    for (const JsonValue& item : value.items) {
      // A key that is nested is a text of its own, and must not end this one's tree.
      Parser(reading_, *type.key_type())
          .AppendText(item.name, *type.key_type(), *out.key_builder());
      if (out.key_builder()->null_count() > 0) DoesNotFit({}, type);
      AppendTree(item, *type.item_type(), *out.item_builder());
    }
  }

  void AppendStruct(const JsonValue& value, const arrow::DataType& type,
                    arrow::StructBuilder& out) const {
    Check(out.Append());
    for (const JsonValue& item : value.items) {
      const int child = FindChild(type, item.name, static_cast<int>(&item - value.items.data()));
      if (child < 0 || out.field_builder(child)->length() == out.length()) DoesNotFit({}, type);
      AppendTree(item, *type.field(child)->type(), *out.field_builder(child));
    }
    for (int i = 0; i < out.num_fields(); ++i) {
      if (out.field_builder(i)->length() < out.length()) Check(out.field_builder(i)->AppendNull());
    }
  }

  const TextConventions& reading_;
  std::unique_ptr<JsonDocument> document_;
};

}  // namespace

std::optional<std::string> BytesOfHexDigits(std::string_view digits) {
  if (digits.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (const char* at = digits.data(); at < digits.end(); at += 2) {
    uint8_t byte = 0;
    if (std::from_chars(at, at + 2, byte, 16).ptr != at + 2) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

bool ParsePlainValues(const arrow::DataType& type, const TextConventions& reading,
                      const PlainValues& values) {
  int64_t i = 0;
  try {
    WithScalar(type, reading, [&](auto /*builder*/, const auto& parse) {
      for (; i < values.count; ++i) {
        const auto value = parse(values.texts[i]);
        if (!value) return;
        using T = std::decay_t<decltype(*value)>;
        if constexpr (std::is_same_v<T, arrow::Decimal128>) {
          std::memcpy(&values.decimals[i], value->native_endian_bytes(), sizeof(Int128));
        } else if constexpr (std::is_floating_point_v<T>) {
          values.numbers[i] = std::bit_cast<int64_t>(double{*value});
        } else {
          values.numbers[i] = int64_t{*value};
        }
      }
    });
  } catch (const BadValue&) {
    return false;
  }
  return i == values.count;
}

Array ParseValues(const arrow::StringArray& texts, const Type& type,
                  const TextConventions& reading) {
  const auto builder = Unwrap(arrow::MakeBuilder(type));
  Check(builder->Reserve(texts.length()));
  const Parser parser(reading, *type);
  int64_t i = 0;
  try {
    if (arrow::is_fixed_width(type->id())) {
      WithScalar(*type, reading, [&](auto of, const auto& parse) {
        for (; i < texts.length(); ++i)
          AppendScalar(texts.IsNull(i) ? "" : texts.GetView(i), *type, of, *builder, parse);
      });
    }
    for (; i < texts.length(); ++i) {
      if (texts.IsNull(i)) {
        Check(builder->AppendNull());
      } else {
        parser.AppendText(texts.GetView(i), *type, *builder);
      }
    }
  } catch (const BadValue& bad) {
    throw BadValue(Quoted(texts.GetView(i)) + " " + bad.what(), i);
  }
  return Unwrap(builder->Finish());
}

}  // namespace zipchain
