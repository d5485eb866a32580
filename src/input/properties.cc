#include "input/properties.h"

#include "base/error.h"
#include "storage/small_file.h"
#include "values/json.h"

namespace zipchain {
namespace {

// Kafka Connect has them under "config", and an operator's resource deeper still.
void AddMembers(const JsonValue& object, Properties& properties) {
  for (const JsonValue& member : object.items) {
    if (member.kind == JsonValue::Kind::kObject) AddMembers(member, properties);
    if (!member.is_nested()) properties.emplace_back(member.name, member.text);
  }
}

}  // namespace

Properties ReadProperties(const std::string& path, std::string_view flag) {
  const std::string content = ReadSmallFile(path);
  std::string_view text = content;
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  Properties properties;
  if (Trim(text).starts_with('{')) {
    JsonDocument document;
    // The parser's own message might quote a password.
    if (!Guard([&] { AddMembers(document.Parse(text), properties); }).ok())
      WrongCall(flag, " ", Quoted(path),
                " begins as JSON, but is none; look whether it is cut short");
    return properties;
  }
  for (std::string_view line : Split(text, "\n")) {
    line = Trim(line);
    const size_t end = line.find_first_of("=: \t");
    if (line.starts_with('#') || line.starts_with('!') || end == std::string_view::npos) continue;
    std::string_view value = Trim(line.substr(end));
    if (value.starts_with('=') || value.starts_with(':')) value = Trim(value.substr(1));
    if (value.size() > 1 && value.front() == '"' && value.back() == '"')
      value = value.substr(1, value.size() - 2);
    properties.emplace_back(line.substr(0, end), value);
  }
  return properties;
}

}  // namespace zipchain
