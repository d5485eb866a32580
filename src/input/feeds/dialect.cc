#include "input/feeds/dialect.h"

#include "base/text.h"
#include "values/time_text.h"

namespace zipchain {

bool IsKeyName(const TableHints& hints, std::string_view name) {
  return std::ranges::any_of(
      hints.header, [&](const auto& aliases) { return FindName(aliases, name).has_value(); });
}

void Malformed(const std::string& why) {
  throw BadValue(
      Cat("is a malformed message: ", why, "; mend or remove it, or check --input-format"));
}

void Truncates() {
  throw BadValue(
      "truncates the table, which names no keys; load the table as it is afterwards with "
      "--snapshot, and the feed without this message");
}

void Undecodable(const JsonValue& value, const FeedColumn& column, std::string_view why) {
  throw BadValue(
      Cat("has ", Quoted(value.ToText()), " in the column ", Quoted(column.name), ", which ", why));
}

const JsonValue& Required(const JsonValue& message, const char* name, JsonValue::Kind kind) {
  const JsonValue& member = message[name];
  if (member.kind != kind) Malformed(Cat("its \"", name, "\" is missing or of the wrong kind"));
  return member;
}

FeedNote NoteWithTime(const JsonValue& message, const char* name, Instant unit) {
  const JsonValue& time = message[name];
  // Flink writes these formats with neither.
  if (time.is_null() && message["table"].is_null()) return {};
  const auto number = ParseInteger(time.text);
  if (!number || *number < 0) Malformed(Cat("its \"", name, "\" is not a time since 1970"));
  // Some producers count in a finer unit than the format says.
  constexpr Instant kYear5000 = StartOfYear(5000);
  return {.utc = *number < kYear5000 / unit ? *number * unit : FromEpochNumber(*number),
          .time = FeedNote::Time::kKnown};
}

uint64_t NumberAtEnd(std::string_view text) {
  size_t start = text.size();
  while (start > 0 && text[start - 1] >= '0' && text[start - 1] <= '9') --start;
  return ParseInteger(text.substr(start)).value_or(0);
}

}  // namespace zipchain
