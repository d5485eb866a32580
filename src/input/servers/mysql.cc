// The SQL and the catalog of MySQL and MariaDB.
#include <arrow/type.h>

#include "base/error.h"
#include "input/servers/database.h"

namespace zipchain {
namespace {

class Mysql final : public Database {
 public:
  explicit Mysql(std::unique_ptr<SqlClient> client) : client_(std::move(client)) {
    // A limit that the server sets for all sessions would cut the rows short with no error. And the
    // server gives up on a client that is busy for longer than net_write_timeout.
    client_->Query("SET SESSION sql_select_limit = 18446744073709551615, net_write_timeout = 3600");
  }

  ServerTable Describe(const std::string& table) override {
    const size_t dot = table.find('.');
    const std::string database =
        dot == std::string::npos ? "" : Identifier(table.substr(0, dot)) + ".";
    const std::string name = table.substr(dot + 1);
    ServerTable described{.shown = "the source table " + Quoted(table),
                          .from = database + Identifier(name)};
    // Its columns are Field, Type, Collation, Null, Key, Default, Extra, Privileges and Comment.
    const TextRows listed = client_->Query("SHOW FULL COLUMNS FROM " + described.from);
    std::vector<std::string> names;
    for (const auto& row : listed) names.push_back(Identifier(row.at(0)));
    described.columns =
        ColumnsOf(Cat("SELECT ", Join(names), " FROM ", described.from, " LIMIT 0"));
    for (size_t i = 0; i < listed.size(); ++i) {
      described.columns.at(i).ignores_case = listed[i].at(2).ends_with("_ci");
      described.columns.at(i).comment = listed[i].at(8);
    }
    const std::string own =
        Cat(" WHERE table_schema = ",
            dot == std::string::npos ? "DATABASE()" : Literal(table.substr(0, dot)),
            " AND table_name = ", Literal(name));
    for (const auto& row :
         client_->Query(Cat("SELECT column_name FROM information_schema.statistics", own,
                            " AND index_name = 'PRIMARY' ORDER BY seq_in_index")))
      described.primary_key.push_back(row[0]);
    for (const auto& row : client_->Query(Cat("SELECT table_comment FROM information_schema.tables",
                                              own, " AND table_type <> 'VIEW'")))
      described.comment = row[0];
    return described;
  }

  Instant BeginRead() override {
    client_->Query("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
    const Instant now = ParseServerTime(client_->Query("SELECT UTC_TIMESTAMP(6)")[0][0]);
    client_->Query("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
    return now;
  }

  std::string Identifier(std::string_view name) const override { return Enclosed(name, '`'); }

  std::string Selected(ServerColumn& column, const Type& target) const override {
    using ColumnKind = SourceType::Kind;
    const std::string name = Identifier(column.name);
    const auto is_into = [&](arrow::Type::type id) { return target && target->id() == id; };
    // A float is shown with only six digits.
    if (column.type.kind == ColumnKind::kFloat && !is_into(arrow::Type::STRING))
      return name + " + 0e0";
    if (column.type.kind == ColumnKind::kBits && !is_into(arrow::Type::BINARY)) {
      column.type = {column.type.digits < 64 ? ColumnKind::kInteger : ColumnKind::kUnsigned64};
      return name + " + 0";
    }
    if (column.type.kind != ColumnKind::kTimestamp || is_into(arrow::Type::STRING)) return name;
    // A timestamp is shown in the session's zone, whose name the server may not know, and in which
    // an hour may come twice. So it is asked for in UTC. A zero stays as it is.
    return Cat("IF(UNIX_TIMESTAMP(", name,
               ") > 0, CONCAT(TIMESTAMP '1970-01-01 00:00:00' + INTERVAL ", "UNIX_TIMESTAMP(", name,
               ") * 1000000 MICROSECOND, 'Z'), CAST(", name, " AS CHAR))");
  }

  // Where the session's clocks go back, a time may be taken for the later of its two. The hour
  // that is left out here makes a bound only wider.
  std::string InstantLiteral(Instant utc) const override {
    const int64_t seconds = std::max<int64_t>(FloorDivide(utc, kSecond), 3600);
    return Cat("LEAST(FROM_UNIXTIME(", seconds, "), FROM_UNIXTIME(", seconds,
               " + 3600) - INTERVAL 1 HOUR)");
  }

  SqlClient& client() override { return *client_; }
  TextDialect dialect() const override { return {"\t", false, TextDialect::Escapes::kMysql}; }
  Notation notation() const override { return Notation::kMysql; }

 private:
  // Hexadecimal means the same under every sql_mode.
  static std::string Literal(std::string_view text) {
    std::string digits;
    for (const uint8_t byte : text) digits += Hex(byte).substr(kHexDigits - 2);
    return Cat("_utf8mb4 x'", digits, "'");
  }

  std::pair<std::string, std::string> ZoneAndOffset() override {
    const std::vector<std::string> zone = client_->Query(R"(
        SELECT IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone),
          TIMESTAMPDIFF(SECOND, UTC_TIMESTAMP(), NOW()))")[0];
    return {zone[0], zone[1]};
  }

  std::vector<ServerColumn> ColumnsOf(const std::string& select) override {
    std::vector<ServerColumn> columns;
    for (const ResultColumn& column : client_->ColumnsOf(select))
      columns.push_back({column.name, ParseServerType(column.type)});
    return columns;
  }

  std::unique_ptr<SqlClient> client_;
};

}  // namespace

std::shared_ptr<Database> OpenMysql(std::unique_ptr<SqlClient> client) {
  return std::make_shared<Mysql>(std::move(client));
}

}  // namespace zipchain
