#include "values/nested_text.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "base/limits.h"
#include "base/text.h"
#include "values/render.h"

namespace zipchain {
namespace {

[[noreturn]] void NoArray() { throw BadValue("is not an array as PostgreSQL or JSON writes it"); }

JsonValue TakeArrayItem(std::string_view& rest, int depth, JsonDocument& document) {
  const auto take = [&](char mark) {
    return rest.starts_with(mark) && (rest.remove_prefix(1), true);
  };
  if (take('{')) {
    if (depth > kMaxNesting) NoArray();
    std::vector<JsonValue> items;
    if (!rest.starts_with('}')) {
      do {
        items.push_back(TakeArrayItem(rest, depth + 1, document));
      } while (take(','));
    }
    if (!take('}')) NoArray();
    return {.kind = JsonValue::Kind::kArray, .items = document.Keep(items)};
  }
  if (!take('"')) {
    const std::string_view word = rest.substr(0, rest.find_first_of(",{}\""));
    if (word.empty()) NoArray();
    rest.remove_prefix(word.size());
    return SameName(word, "NULL") ? JsonValue()
                                  : JsonValue{.kind = JsonValue::Kind::kString, .text = word};
  }
  std::string text;
  for (; !take('"'); rest.remove_prefix(1)) {
    take('\\');
    if (rest.empty()) NoArray();
    text += rest[0];
  }
  return {.kind = JsonValue::Kind::kString, .text = document.Keep(text)};
}

}  // namespace

JsonValue SplitHive(std::string_view text, const arrow::DataType& type, int depth,
                    JsonDocument& document) {
  using Kind = JsonValue::Kind;
  if (text == "\\N") return {};
  if (!arrow::is_nested(type.id())) return {.kind = Kind::kString, .text = text};
  const Kind kind = type.id() == arrow::Type::LIST ? Kind::kArray : Kind::kObject;
  if (text.empty() && type.id() != arrow::Type::STRUCT) return {kind};
  const arrow::DataTypeVector children = ChildTypes(type);
  std::vector<JsonValue> items;
  for (const std::string_view part : Split(text, std::string(1, HiveSeparator(depth)))) {
    const size_t i = items.size();
    if (type.id() == arrow::Type::LIST) {
      items.push_back(SplitHive(part, *children[0], depth + 1, document));
    } else if (type.id() == arrow::Type::STRUCT) {
      if (i == children.size()) throw BadValue("has more fields than the type " + TypeName(type));
      items.push_back(SplitHive(part, *children[i], depth + 1, document));
      items.back().name = type.field(static_cast<int>(i))->name();
    } else {
      const size_t colon = part.find(HiveSeparator(depth + 1));
      items.push_back(colon == std::string_view::npos
                          ? JsonValue()
                          : SplitHive(part.substr(colon + 1), *children[1], depth + 2, document));
      items.back().name = part.substr(0, colon);
    }
  }
  return {.kind = kind, .items = document.Keep(items)};
}

JsonValue SplitPostgresArray(std::string_view text, JsonDocument& document) {
  const JsonValue array = TakeArrayItem(text, 0, document);
  if (!text.empty()) NoArray();
  return array;
}

std::string PostgresArrayText(const JsonValue& array) {
  std::vector<std::string> items;
  for (const JsonValue& item : array.items) {
    std::string& out = items.emplace_back(item.is_null()     ? "NULL"
                                          : item.is_nested() ? PostgresArrayText(item)
                                                             : std::string(item.text));
    if (item.is_null() || item.is_nested()) continue;
    if (!out.empty() && !SameName(out, "NULL") &&
        out.find_first_of("{},\"\\ \t\n\r\v\f") == std::string::npos)
      continue;
    out = '"';
    for (const char c : item.text) out.append(c == '"' || c == '\\' ? 1 : 0, '\\').append(1, c);
    out += '"';
  }
  return "{" + Join(items, ",") + "}";
}

}  // namespace zipchain
