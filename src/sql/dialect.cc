#include "sql/dialect.h"

#include <arrow/type.h>

#include <algorithm>
#include <iomanip>

#include "base/error.h"

namespace zipchain {

std::optional<int> VersionOf(std::optional<Reader> reader, Engine engine) {
  if (!reader || !kReaderWords[*reader].starts_with(kEngineWords[engine])) return std::nullopt;
  return kReaderWords[*reader].back() - '0';
}

std::string OwnPrefix(const std::vector<std::string>& names) {
  std::string prefix = "zc_";
  while (std::ranges::any_of(
      names, [&](const std::string& name) { return Lower(name).starts_with(prefix); }))
    prefix.insert(0, "z");
  return prefix;
}

std::string SqlDialect::Name(const std::string& name) const {
  // The shells of Hive and Spark fill in ${...} and cut at a semicolon before they parse.
  const bool is_standard = is(Engine::kDuckDb) || is(Engine::kTrino);
  const bool steers =
      !is_standard && (name.find("${") != std::string::npos || name.find(';') != std::string::npos);
  if (name.empty() || steers || EscapeControls(name) != name) {
    WrongCall("the name ", Quoted(name), " cannot be written safely in this dialect; rename it");
  }
  return Enclosed(name, is_standard ? '"' : '`');
}

std::string SqlDialect::TableName(const std::string& name) const {
  std::vector<std::string> parts;
  for (const std::string_view part : Split(name, ".")) parts.push_back(Name(std::string(part)));
  return Join(parts, ".");
}

std::string SqlDialect::Text(const std::string& text) const {
  const auto is_control = [](uint8_t c) { return c < ' ' || c == 0x7f; };
  if (is(Engine::kTrino) || (is(Engine::kDuckDb) && std::ranges::none_of(text, is_control)))
    return Enclosed(text, '\'');
  std::string out = is(Engine::kDuckDb) ? "e'" : "'";
  for (const char c : text) {
    if (is_control(c) || c == '\'' || c == '\\' || c == '$' || c == ';') {
      out += Cat('\\', std::oct, std::setw(3), std::setfill('0'), int{c});
    } else {
      out += c;
    }
  }
  return out + "'";
}

std::string SqlDialect::TypeName(const arrow::DataType& type) const {
  const bool duckdb = is(Engine::kDuckDb);
  std::vector<std::string> parts;
  for (const Type& child : ChildTypes(type)) parts.push_back(TypeName(*child));
  switch (type.id()) {
    case arrow::Type::LIST:
      return duckdb ? parts[0] + "[]" : "array<" + parts[0] + ">";
    case arrow::Type::MAP:
      return duckdb ? "map(" + Join(parts) + ")" : "map<" + Join(parts) + ">";
    case arrow::Type::STRUCT:
      for (int i = 0; i < type.num_fields(); ++i)
        parts[i] = Name(type.field(i)->name()) + (duckdb ? " " : ": ") + parts[i];
      return duckdb ? "struct(" + Join(parts) + ")" : "struct<" + Join(parts) + ">";
    case arrow::Type::TIMESTAMP:
      if (IsZoned(type) && duckdb) return "timestamptz";
      if (IsZoned(type) && is(Engine::kHive)) return "timestamp with local time zone";
      return duckdb && !type.Equals(*TimestampType()) ? "timestamp_ns" : "timestamp";
    default:
      return zipchain::TypeName(type);
  }
}

std::string SqlDialect::Same(const std::string& a, const std::string& b) const {
  // In a filter, Hive 2.1 drops rows with a NULL under <=>, and Hive 3.1 keeps all under coalesce.
  if (is(Engine::kHive))
    return Cat("((", a, " = ", b, " AND ", a, " IS NOT NULL AND ", b, " IS NOT NULL) OR (", a,
               " IS NULL AND ", b, " IS NULL))");
  return a + (is(Engine::kDuckDb) ? " IS NOT DISTINCT FROM " : " <=> ") + b;
}

std::string SqlDialect::Unglobbed(const std::string& path) const {
  std::string out;
  for (const char c : path) {
    if (std::string_view(is(Engine::kDuckDb) ? "*?[" : "*?[]{}\\").find(c) ==
        std::string_view::npos) {
      out += c;
    } else {
      out += is(Engine::kDuckDb) ? Cat('[', c, ']') : Cat('\\', c);
    }
  }
  return out;
}

}  // namespace zipchain
