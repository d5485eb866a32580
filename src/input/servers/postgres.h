// PostgreSQL's SQL and catalog.
#pragma once

#include "input/servers/database.h"

namespace zipchain {

// Quotes a text for PostgreSQL, whatever its settings.
std::string PostgresLiteral(std::string_view text);

// Makes a session spell each value as a dump does by default. Tells whether `money` is then spelled
// in dollars and cents; a currency with other digits keeps its own spelling, and is text.
bool FixSpellings(SqlClient& client);
void SetSessionZone(SqlClient& client, const std::string& name);

class Postgres final : public Database {
 public:
  explicit Postgres(std::unique_ptr<PostgresClient> client);

  void UseZone(const std::string& name) override { SetSessionZone(*client_, name); }
  ServerTable Describe(const std::string& table) override;
  Instant BeginRead() override;
  // Reads in the state that a replication slot has exported.
  void BeginReadOf(const std::string& snapshot);
  void BeginRows(const std::string& select) override;

  std::string Identifier(std::string_view name) const override;
  std::string InstantLiteral(Instant utc) const override;
  SqlClient& client() override { return *client_; }
  TextDialect dialect() const override { return {"\t", false, TextDialect::Escapes::kPostgres}; }
  Notation notation() const override { return Notation::kText; }

  // Looks through domains, and gives text for an enum.
  SourceType TypeOf(uint32_t oid, int32_t modifier);
  // Gives the server's time in UTC.
  Instant Clock();

 private:
  std::pair<std::string, std::string> ZoneAndOffset() override { return zone_; }
  std::vector<ServerColumn> ColumnsOf(const std::string& select) override;
  std::string TypeText(const std::string& oid, const std::string& modifier);

  std::unique_ptr<PostgresClient> client_;
  std::pair<std::string, std::string> zone_;  // as the session began
  bool has_dollars_;
  std::map<std::pair<uint32_t, int32_t>, SourceType> types_;
};

}  // namespace zipchain
