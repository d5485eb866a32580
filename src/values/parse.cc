#include "values/parse.h"

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/util/base64.h>
#include <arrow/util/decimal.h>

#include <charconv>
#include <regex>

#include "base/error.h"
#include "values/floats.h"
#include "values/json.h"

namespace zipchain {
namespace {

using Id = arrow::Type;
using Kind = JsonValue::Kind;

[[noreturn]] void DoesNotFit(std::string_view text, const arrow::DataType& type) {
  static const std::regex comma_in_number(R"([-+]?[\d. ]*\d,[\d,.]+)");
  const bool has_comma = text.size() < 64 && std::regex_match(std::string(text), comma_in_number);
  throw BadValue(Cat("does not fit the type ", TypeName(type),
                     has_comma ? ": its comma may be a decimal comma or mark thousands; write "
                                 "numbers with a point and no grouping"
                               : "; correct the value, or in a load use --evolve, which widens a "
                                 "type within its kind, such as int to bigint"));
}

template <typename T>
std::optional<T> ParseNumber(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

std::optional<arrow::Decimal128> ParseDecimal(std::string_view text, int precision, int scale) {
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
std::optional<T> ParseWhole(std::string_view text) {
  if (const auto number = ParseNumber<T>(text)) return number;
  const auto decimal = ParseDecimal(text, 19, 0);  // such as 5.0
  return decimal ? ParseNumber<T>(decimal->ToIntegerString()) : std::nullopt;
}

std::optional<bool> ParseBoolean(std::string_view text) {
  if (text == "1" || SameName(text, "true") || SameName(text, "t")) return true;
  if (text == "0" || SameName(text, "false") || SameName(text, "f")) return false;
  return std::nullopt;
}

WrittenTime ParseIn(std::string_view text, bool zoned, const Zone& zone) {
  auto time = ParseTime(text);
  if (!time) throw BadValue(WhyNotATime(text));
  if (time->zoned != zoned) {
    time->instant = zoned ? zone.Utc(time->instant) : zone.WallClock(time->instant);
  }
  return *time;
}

std::optional<int64_t> ParseTimestamp(std::string_view text, const arrow::DataType& type,
                                      const Zone& zone) {
  const WrittenTime time = ParseIn(text, IsZoned(type), zone);
  if (static_cast<const arrow::TimestampType&>(type).unit() == arrow::TimeUnit::MICRO) {
    if (time.nanoseconds == 0) return time.instant;
    throw BadValue(
        "has digits beyond the microsecond; to keep them, give the column the type "
        "timestamp(9) with init --types");
  }
  constexpr Instant kReach = (kForever / 1000) - 1;
  if (std::abs(time.instant) > kReach) return std::nullopt;
  return (time.instant * 1000) + time.nanoseconds;
}

std::optional<int32_t> ParseDate(std::string_view text, const Zone& zone) {
  const WrittenTime time = ParseIn(text, false, zone);
  if (time.instant != Midnight(time.instant) || time.nanoseconds != 0) return std::nullopt;
  return static_cast<int32_t>(DayNumber(time.instant));
}

JsonValue SplitHive(std::string_view text, const arrow::DataType& type, int depth) {
  if (text == "\\N") return {};
  if (!arrow::is_nested(type.id())) return JsonValue::String(text);
  JsonValue tree;
  tree.kind = type.id() == Id::LIST ? Kind::kArray : Kind::kObject;
  if (text.empty() && type.id() != Id::STRUCT) return tree;
  const arrow::DataTypeVector children = ChildTypes(type);
  for (const std::string_view part : Split(text, std::string(1, HiveSeparator(depth)))) {
    const size_t i = tree.items.size();
    if (type.id() == Id::LIST) {
      tree.items.push_back(SplitHive(part, *children[0], depth + 1));
    } else if (type.id() == Id::STRUCT) {
      if (i == children.size()) DoesNotFit(text, type);
      tree.items.push_back(SplitHive(part, *children[i], depth + 1));
      tree.items.back().name = type.field(static_cast<int>(i))->name();
    } else {
      const size_t colon = part.find(HiveSeparator(depth + 1));
      tree.items.push_back(colon == std::string_view::npos
                               ? JsonValue()
                               : SplitHive(part.substr(colon + 1), *children[1], depth + 2));
      tree.items.back().name = part.substr(0, colon);
    }
  }
  return tree;
}

class Parser {
 public:
  explicit Parser(const TextConventions& reading) : reading_(reading) {}

  void AppendText(std::string_view text, const arrow::DataType& type,
                  arrow::ArrayBuilder& out) const {
    if (type.id() == Id::STRING) {
      Check(static_cast<arrow::StringBuilder&>(out).Append(text));
    } else if (arrow::is_nested(type.id()) && reading_.notation == Notation::kHive) {
      AppendTree(SplitHive(text, type, 1), type, out);
    } else if (Trim(text).empty() && type.id() != Id::BINARY) {
      Check(out.AppendNull());
    } else if (arrow::is_nested(type.id())) {
      AppendTree(JsonValue::Parse(text), type, out);
    } else if (!AppendScalar(Trim(text), type, out)) {
      DoesNotFit(Trim(text), type);
    }
  }

 private:
  template <typename Builder, typename T>
  static bool Put(arrow::ArrayBuilder& out, const std::optional<T>& value) {
    if (value) Check(static_cast<Builder&>(out).Append(*value));
    return value.has_value();
  }

  bool AppendScalar(std::string_view text, const arrow::DataType& type,
                    arrow::ArrayBuilder& out) const {
    switch (type.id()) {
      case Id::BOOL:
        return Put<arrow::BooleanBuilder>(out, ParseBoolean(text));
      case Id::INT8:
        return Put<arrow::Int8Builder>(out, ParseWhole<int8_t>(text));
      case Id::INT16:
        return Put<arrow::Int16Builder>(out, ParseWhole<int16_t>(text));
      case Id::INT32:
        return Put<arrow::Int32Builder>(out, ParseWhole<int32_t>(text));
      case Id::INT64:
        return Put<arrow::Int64Builder>(out, ParseWhole<int64_t>(text));
      case Id::FLOAT:
        return Put<arrow::FloatBuilder>(out, ParseFloating<float>(text));
      case Id::DOUBLE:
        return Put<arrow::DoubleBuilder>(out, ParseFloating<double>(text));
      case Id::DECIMAL128: {
        const auto& decimal = static_cast<const arrow::DecimalType&>(type);
        return Put<arrow::Decimal128Builder>(
            out, ParseDecimal(text, decimal.precision(), decimal.scale()));
      }
      case Id::DATE32:
        return Put<arrow::Date32Builder>(out, ParseDate(text, reading_.zone));
      case Id::TIMESTAMP:
        return Put<arrow::TimestampBuilder>(out, ParseTimestamp(text, type, reading_.zone));
      default: {
        // Hive leaves the padding out.
        const auto bytes =
            arrow::util::base64_decode(std::string(text).append(-text.size() % 4, '='));
        if (!bytes.ok()) throw BadValue("is not base64, in which text holds binary values");
        return Put<arrow::BinaryBuilder>(out, std::optional(*bytes));
      }
    }
  }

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
      AppendText(item.name, *type.key_type(), *out.key_builder());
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
};

}  // namespace

Array ParseValues(const arrow::StringArray& texts, const Type& type,
                  const TextConventions& reading) {
  const auto builder = Unwrap(arrow::MakeBuilder(type));
  Check(builder->Reserve(texts.length()));
  const Parser parser(reading);
  int64_t i = 0;
  try {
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
