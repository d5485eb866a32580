#include "input/feeds/dialect.h"

#include <regex>

#include "base/text.h"
#include "hashing/hashing.h"
#include "history/time_text.h"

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

bool RemovesRows(std::string_view sql) {
  // Without its comments and quoted texts, so that only its own words count.
  std::string words;
  for (size_t at = 0; at < sql.size(); ++at) {
    const char c = sql[at];
    if (sql.substr(at).starts_with("/*")) {
      at = std::min(sql.find("*/", at + 2), sql.size()) + 1;
    } else if (c == '#' || sql.substr(at).starts_with("--")) {
      at = std::min(sql.find('\n', at), sql.size());
    } else if (c == '\'' || c == '"' || c == '`') {
      at = std::min(sql.find(c, at + 1), sql.size());
    }
    const bool is_letter = std::isalnum(static_cast<uint8_t>(c)) != 0 || c == '_';
    if (is_letter || !words.ends_with(' ')) words += is_letter ? c : ' ';
  }
  static const std::regex removal(
      "^ ?(drop (table|database|schema)|truncate|create or replace table)\\b|"
      "\\b((drop|truncate|exchange) (sub)?partition|discard tablespace)\\b");
  return std::regex_search(Lower(words), removal);
}

std::string OfValue(const JsonValue& value, const FeedColumn& column, std::string_view why) {
  return Cat("has ", Quoted(value.ToText()), " in the column ", Quoted(column.name), ", which ",
             why);
}

void Undecodable(const JsonValue& value, const FeedColumn& column, std::string_view why) {
  throw BadValue(OfValue(value, column, why));
}

const JsonValue& Required(const JsonValue& message, const char* name, JsonValue::Kind kind) {
  const JsonValue& member = message[name];
  if (member.kind != kind) Malformed(Cat("its \"", name, "\" is missing or of the wrong kind"));
  return member;
}

FeedNote NoteWithTime(const JsonValue& message, const char* name, Instant unit, bool may_lack) {
  const JsonValue& time = message[name];
  if (time.is_null() && may_lack) return {};
  const auto number = ParseInteger(time.text);
  if (!number || *number < 0) Malformed(Cat("its \"", name, "\" is not a time since 1970"));
  // Some producers count in a finer unit than the format says.
  constexpr Instant kYear5000 = StartOfYear(5000);
  return {.utc = *number < kYear5000 / unit ? *number * unit : FromEpochNumber(*number),
          .time = FeedNote::Time::kKnown};
}

LogPosition BinlogPosition(const JsonValue& source, const std::array<uint64_t, 3>& offset) {
  LogPosition position{.offset = offset,
                       .server = static_cast<uint32_t>(NumberAtEnd(source["server_id"].text)),
                       .kind = LogPosition::Kind::kBinlog};
  const JsonValue& gtid = source["gtid"];
  if (gtid.is_null() || gtid.text.find(',') != std::string_view::npos) return position;
  position.gtid_number = NumberAtEnd(gtid.text);
  // MariaDB's DOMAIN-SERVER-NUMBER counts on across servers. The members of a MySQL group share the
  // UUID of UUID:NUMBER, but each takes its numbers from a block of its own.
  const size_t colon = gtid.text.rfind(':');
  position.gtid_source = colon == std::string_view::npos
                             ? ShortHash(gtid.text.substr(0, gtid.text.find('-')))
                             : ShortHash(gtid.text.substr(0, colon)) + position.server;
  return position;
}

uint32_t ShortHash(std::string_view text) { return static_cast<uint32_t>(HashBytes(text)) | 1; }

uint64_t NumberAtEnd(std::string_view text) {
  size_t start = text.size();
  while (start > 0 && text[start - 1] >= '0' && text[start - 1] <= '9') --start;
  return ParseInteger(text.substr(start)).value_or(0);
}

}  // namespace zipchain
