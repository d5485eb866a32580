#include "input/servers/database.h"

#include "base/error.h"
#include "history/time_text.h"
#include "history/zone.h"
#include "input/servers/postgres.h"

namespace zipchain {

std::string Database::ZoneName() {
  const auto [name, offset] = ZoneAndOffset();
  const Instant now = Now();
  // PostgreSQL takes +08:00 for a zone west of Greenwich, so the name alone is not enough.
  const auto own = Guard([&, &name = name] { return (Zone(name).WallClock(now) - now) / kSecond; });
  const bool is_name = name.find_first_of("/:") != std::string::npos ||
                       FindName({"UTC", "GMT", "PRC", "Japan", "Singapore"}, name);
  if (is_name && own.ok() && *own == ParseInteger(offset)) return name;
  Refuse("the server's zone is ", Quoted(name),
         ", which does not tell in which zone days are counted; name that with --time-zone, such "
         "as Asia/Shanghai or UTC");
}

ServerTable Database::DescribeQuery(std::string_view query) {
  while (Trim(query).ends_with(';')) query = Trim(query).substr(0, Trim(query).size() - 1);
  // The line break ends a comment at the query's end.
  ServerTable table{.shown = "the query", .from = Cat("(", query, "\n) AS q")};
  table.columns = ColumnsOf(Cat("SELECT * FROM ", table.from, " LIMIT 0"));
  return table;
}

std::shared_ptr<Database> OpenDatabase(const Context& context, const ServerUri& uri) {
  if (uri.kind == ServerKind::kKafka) WrongCall("a topic is no database; read it with follow");
  if (uri.kind == ServerKind::kMysql) return OpenMysql(ConnectToMysql(context, uri));
  return std::make_shared<Postgres>(ConnectToPostgres(context, uri, /*replicates=*/false));
}

Instant ParseServerTime(const std::string& text) {
  const std::optional<WrittenTime> time = ParseTime(text);
  if (!time) Refuse("the server has given ", Quoted(text), " for a time");
  return time->instant;
}

SourceType ParseServerType(std::string_view sql) {
  const SourceType type = SourceType::Parse(sql);
  const SourceType& item = type.item ? *type.item : type;
  const bool is_too_wide = item.kind == SourceType::Kind::kDecimal &&
                           (std::max(item.precision, item.digits.value_or(0)) > kMostDigits ||
                            sql.find('-') != std::string_view::npos);
  // An array of another type may not even have commas between its items.
  const bool is_other = item.kind == SourceType::Kind::kUnknown ||
                        (type.item && item.kind == SourceType::Kind::kMoney);
  return is_too_wide || is_other ? SourceType{SourceType::Kind::kText} : type;
}

}  // namespace zipchain
