#include "input/source_types.h"

#include <arrow/type.h>

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"

namespace zipchain {
namespace {

using TypeKind = SourceType::Kind;

TypeKind KindNamed(const std::string& word) {
  static const std::map<std::string, TypeKind> kinds = [] {
    std::map<std::string, TypeKind> all;
    for (const auto& [kind, words] : std::map<TypeKind, std::string_view>{
             {TypeKind::kText,
              "text tinytext mediumtext longtext char character varchar nchar nvarchar bpchar "
              "string citext name uuid xml inet cidr macaddr year hstore timetz"},
             {TypeKind::kBoolean, "bool boolean"},
             {TypeKind::kInteger,
              "tinyint smallint mediumint int integer bigint int2 int4 int8 smallserial serial "
              "bigserial oid"},
             {TypeKind::kFloat, "float float4 real"},
             {TypeKind::kDouble, "double float8"},
             {TypeKind::kDecimal, "decimal dec numeric fixed"},
             {TypeKind::kMoney, "money"},
             {TypeKind::kDate, "date"},
             {TypeKind::kTime, "time"},
             {TypeKind::kDateTime, "datetime"},
             {TypeKind::kTimestamp, "timestamp"},
             {TypeKind::kZoned, "timestamptz"},
             {TypeKind::kInterval, "interval"},
             {TypeKind::kBits, "bit"},
             {TypeKind::kBytes, "binary varbinary blob tinyblob mediumblob longblob bytea"},
             {TypeKind::kEnum, "enum"},
             {TypeKind::kSet, "set"},
             {TypeKind::kJson, "json jsonb"}}) {
      for (const std::string_view name : Split(words, " ")) all[std::string(name)] = kind;
    }
    return all;
  }();
  return kinds.contains(word) ? kinds.at(word) : TypeKind::kUnknown;
}

// At the commas that are outside brackets and quotes.
std::vector<std::string_view> SplitOutermost(std::string_view text) {
  std::vector<std::string_view> parts;
  int depth = 0;
  char quote = 0;
  size_t start = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (quote != 0) {
      if (text[i] == quote) quote = 0;
    } else if (text[i] == '\'' || text[i] == '`') {
      quote = text[i];
    } else if (text[i] == ',' && depth == 0) {
      parts.push_back(Trim(text.substr(start, i - start)));
      start = i + 1;
    } else {
      depth += int{text[i] == '('} - int{text[i] == ')'};
    }
  }
  parts.push_back(Trim(text.substr(start)));
  return parts;
}

// Within the quotes, a quote is doubled and a backslash escapes.
std::string Unquoted(std::string_view text) {
  if (text.size() < 2 || (text[0] != '\'' && text[0] != '`')) return std::string(text);
  std::string out;
  for (size_t i = 1; i + 1 < text.size(); ++i)
    out += text[i += int{text[i] == text[0] || (text[i] == '\\' && text[0] == '\'')}];
  return out;
}

}  // namespace

SourceType SourceType::Parse(std::string_view sql) {
  sql = Trim(sql);
  if (sql.ends_with("[]")) {
    while (sql.ends_with("[]")) sql.remove_suffix(2);
    return {.kind = Kind::kArray, .item = std::make_shared<SourceType>(Parse(sql))};
  }
  const size_t open = std::min(sql.find('('), sql.size());
  const size_t close =
      sql.rfind(')') == std::string_view::npos ? sql.size() : std::max(sql.rfind(')'), open);
  const std::string words =
      Lower(Cat(sql.substr(0, open), " ", sql.substr(std::min(close + 1, sql.size()))));
  const std::string word = words.substr(0, words.find(' '));
  const auto has = [&](std::string_view more) { return words.find(more) != std::string::npos; };
  const auto arguments = close > open ? SplitOutermost(sql.substr(open + 1, close - open - 1))
                                      : std::vector<std::string_view>();
  const auto number = [&](size_t i, int most) {
    const auto given = i < arguments.size() ? ParseInteger(arguments[i]) : std::nullopt;
    return given ? std::optional(static_cast<int>(std::clamp<int64_t>(*given, 0, most)))
                 : std::nullopt;
  };

  SourceType type{KindNamed(word)};
  if (has("with time zone")) type.kind = type.kind == Kind::kTime ? Kind::kText : Kind::kZoned;
  type.ignores_case = word == "citext" || (has("collate") && has("_ci"));
  if (word == "bigint" && has("unsigned")) type.kind = Kind::kUnsigned64;
  if (type.kind == Kind::kDecimal && !arguments.empty()) {
    type.precision = number(0, 2 * kMostDigits).value_or(kMostDigits);
    type.digits = number(1, 2 * kMostDigits).value_or(0);
  } else if (type.kind == Kind::kMoney) {
    type.digits = 2;
  } else if (type.kind == Kind::kBits) {
    type.digits = number(0, 1 << 16).value_or(1);
  } else if (type.kind == Kind::kEnum || type.kind == Kind::kSet) {
    std::ranges::transform(arguments, std::back_inserter(type.labels), Unquoted);
  } else if (word == "binary" || word.find("time") != std::string::npos) {
    type.digits = number(0, word == "binary" ? 255 : 9);
  }
  return type;
}

Type SourceType::Stored(bool of_postgres) const {
  switch (kind) {
    case Kind::kUnknown:
      return nullptr;
    case Kind::kBoolean:
      return arrow::boolean();
    case Kind::kInteger:
      return arrow::int64();
    case Kind::kUnsigned64:
      return arrow::decimal128(20, 0);
    case Kind::kFloat:
      return arrow::float32();
    case Kind::kDouble:
      return arrow::float64();
    case Kind::kDecimal:
    case Kind::kMoney:
      if (!digits || *digits > kMostDigits) return arrow::utf8();
      return arrow::decimal128(std::clamp(std::max(precision, *digits), 1, kMostDigits), *digits);
    case Kind::kDate:
      return arrow::date32();
    case Kind::kDateTime:
    case Kind::kTimestamp:
      return TimestampType();
    case Kind::kZoned:
      return InstantType();
    case Kind::kBits:
      if (of_postgres) return arrow::utf8();
      return digits < 64 ? arrow::int64() : arrow::decimal128(20, 0);
    case Kind::kBytes:
      return arrow::binary();
    case Kind::kArray: {
      const Type of_item = item->Stored(of_postgres);
      return of_item ? arrow::list(of_item) : nullptr;
    }
    default:
      return arrow::utf8();
  }
}

std::map<std::string, SourceType> ParseSourceTypes(const std::string& list) {
  std::map<std::string, SourceType> types;
  if (list.empty()) return types;
  for (const std::string_view entry : SplitOutermost(list)) {
    const size_t colon = entry.find(':', entry.starts_with('`') ? entry.find("`:") : 0);
    const SourceType type =
        SourceType::Parse(colon == std::string_view::npos ? "" : entry.substr(colon + 1));
    if ((type.item ? type.item->kind : type.kind) == SourceType::Kind::kUnknown) {
      WrongCall("--source-types: ", Quoted(entry),
                " is not a column and a type of MySQL or PostgreSQL, such as paid:datetime(6); "
                "for a type of your own, give the one that it is sent as");
    }
    if (!types.emplace(Lower(Unquoted(Trim(entry.substr(0, colon)))), type).second)
      WrongCall("--source-types names ", Quoted(entry.substr(0, colon)), " twice");
  }
  return types;
}

}  // namespace zipchain
