#include "input/servers/postgres.h"

#include "base/error.h"
#include "history/zone.h"

namespace zipchain {

std::string PostgresLiteral(std::string_view text) {
  std::string literal = "E'";
  for (const char c : text) literal.append(c == '\'' || c == '\\' ? 2 : 1, c);
  return literal + "'";
}

bool FixSpellings(SqlClient& client) {
  // With row_security on, a policy would hide rows in silence, and they would count as deleted.
  return client.Query(R"(
      SELECT CASE WHEN scale(1::money::numeric) = 2 THEN set_config('lc_monetary', 'C', false) END,
        set_config('DateStyle', 'ISO', false), set_config('IntervalStyle', 'postgres', false),
        set_config('extra_float_digits', '3', false), set_config('bytea_output', 'hex', false),
        set_config('row_security', 'off', false))")[0][0] == "C";
}

void SetSessionZone(SqlClient& client, const std::string& name) {
  const Zone zone(name);
  client.Query(zone.is_fixed() ? Cat("SET TIME ZONE INTERVAL '", zone.WallClock(0) / kSecond, " s'")
                               : Cat("SET TIME ZONE ", PostgresLiteral(name)));
}

Postgres::Postgres(std::unique_ptr<PostgresClient> client)
    : client_(std::move(client)), has_dollars_(FixSpellings(*client_)) {
  const std::vector<std::string> zone =
      client_->Query("SELECT current_setting('TimeZone'), extract(timezone FROM now())::int")[0];
  zone_ = {zone[0], zone[1]};
}

ServerTable Postgres::Describe(const std::string& table) {
  // A name matches whatever its case, unless another is spelled exactly so.
  const TextRows found = client_->Query(Cat(R"(
      SELECT c.oid, format('%I.%I', n.nspname, c.relname), obj_description(c.oid, 'pg_class'),
        bool_or(spelled = given) AS is_exact
      FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace, (SELECT )",
                                            PostgresLiteral(table), R"(::text) g(given),
        unnest(ARRAY[CASE WHEN pg_table_is_visible(c.oid) THEN c.relname::text END,
          c.oid::regclass::text, n.nspname || '.' || c.relname,
          current_database() || '.' || n.nspname || '.' || c.relname]) spelled
      WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND lower(spelled) = lower(given)
        AND strpos(replace(lower(given), '""', '"'), lower(c.relname)) > 0
      GROUP BY 1, 2, 3 ORDER BY is_exact DESC)"));
  if (found.empty())
    Refuse("PostgreSQL has no table ", Quoted(table),
           " on the user's search path; correct --source-table, or give it as SCHEMA.TABLE");
  if (found.size() > 1 && found[0][3] == found[1][3])
    Refuse("--source-table ", Quoted(table), " may be ", Quoted(found[0][1]), " or ",
           Quoted(found[1][1]), "; spell it as one of them");
  const std::vector<std::string>& own = found[0];
  ServerTable described{.shown = "the source table " + Quoted(own[1]),
                        .from = own[1],
                        .comment = own[2],
                        .oid = own[0]};
  // The catalog's column for a collation's locale has had three names.
  for (const auto& row : client_->Query(Cat(R"(
      SELECT attname, atttypid, atttypmod, col_description(attrelid, attnum),
        NOT collisdeterministic AND to_jsonb(c)::text ~* 'ks-level[12]|strength=(primary|secondary)'
      FROM pg_attribute LEFT JOIN pg_collation c ON c.oid = attcollation
      WHERE attnum > 0 AND NOT attisdropped AND attrelid = )",
                                            own[0], " ORDER BY attnum"))) {
    const SourceType type = TypeOf(std::stoul(row[1]), std::stoi(row[2]));
    described.columns.push_back({row[0], type, row[3], type.ignores_case || row[4] == "t"});
  }
  for (const auto& row : client_->Query(Cat(R"(
      SELECT attname FROM pg_constraint, unnest(conkey) WITH ORDINALITY k(number, place), pg_attribute
      WHERE contype = 'p' AND attrelid = conrelid AND attnum = number AND conrelid = )",
                                            own[0], " ORDER BY place")))
    described.primary_key.push_back(row[0]);
  return described;
}

Instant Postgres::BeginRead() {
  client_->Query("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY");
  return ParseServerTime(client_->Query("SELECT now()")[0][0]);
}

void Postgres::BeginReadOf(const std::string& snapshot) {
  client_->Query("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY");
  client_->Query(Cat("SET TRANSACTION SNAPSHOT ", PostgresLiteral(snapshot)));
}

// A table that TRUNCATE or ALTER has rewritten looks empty to an older snapshot. The first
// statement takes the locks that keep those out. The second compares each locked table's file as
// the snapshot knows it with its file now.
void Postgres::BeginRows(const std::string& select) {
  client_->Query(Cat(select, " LIMIT 0"));
  const TextRows rewritten = client_->Query(R"(
      SELECT relname FROM pg_locks JOIN pg_class c ON c.oid = relation
      WHERE pid = pg_backend_pid() AND relkind IN ('r', 'm') AND relfilenode <> 0
        AND relfilenode <> pg_relation_filenode(c.oid))");
  if (!rewritten.empty())
    Disconnected("PostgreSQL rewrote the table ", Quoted(rewritten[0][0]),
                 " as the read began; read it again");
  client_->BeginRows(select);
}

std::string Postgres::Identifier(std::string_view name) const { return Enclosed(name, '"'); }

std::string Postgres::InstantLiteral(Instant utc) const {
  return Cat("'", FormatTime(utc), "+00'");
}

Instant Postgres::Clock() {
  return ParseServerTime(client_->Query("SELECT clock_timestamp()")[0][0]);
}

std::vector<ServerColumn> Postgres::ColumnsOf(const std::string& select) {
  std::vector<ServerColumn> columns;
  for (const ResultColumn& column : client_->ColumnsOf(select)) {
    const SourceType type = TypeOf(column.oid, column.modifier);
    columns.push_back({.name = column.name, .type = type, .ignores_case = type.ignores_case});
  }
  return columns;
}

SourceType Postgres::TypeOf(uint32_t oid, int32_t modifier) {
  const std::pair key(oid, modifier);
  if (!types_.contains(key)) types_[key] = ParseServerType(TypeText(Cat(oid), Cat(modifier)));
  return types_[key];
}

std::string Postgres::TypeText(const std::string& oid, const std::string& modifier) {
  const TextRows found = client_->Query(Cat("SELECT format_type(oid, ", modifier,
                                            R"(), typtype, typbasetype, typtypmod, typelem,
             typname, typnamespace = 'pg_catalog'::regnamespace FROM pg_type WHERE oid = )",
                                            oid));
  // The log may speak of a type that has been dropped since.
  if (found.empty()) return "text";
  const std::vector<std::string>& type = found[0];
  if (type[1] == "d") return TypeText(type[2], type[3]);
  if (type[0].ends_with("[]")) return TypeText(type[4], modifier) + "[]";
  if (type[5] == "citext") return "citext";
  if (type[1] == "e" || (type[5] == "money" && !has_dollars_)) return "text";
  return type[6] == "t" ? type[0] : "unknown";
}

}  // namespace zipchain
