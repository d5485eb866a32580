// What differs between the databases from which rows are read: their SQL and their catalogs.
#pragma once

#include "input/servers/clients.h"
#include "input/source_types.h"
#include "input/text/records.h"
#include "values/render.h"

namespace zipchain {

struct ServerColumn {
  std::string name;
  SourceType type;
  std::string comment;
  bool ignores_case = false;  // by its collation
};

// A table, or the result of a query.
struct ServerTable {
  std::string shown;  // for messages
  std::string from;   // as it stands after FROM
  std::vector<ServerColumn> columns;
  std::vector<std::string> primary_key;
  std::string comment;
  std::string oid;  // if the server tells a table from one that has taken its name
};

class Database {
 public:
  virtual ~Database() = default;

  // Gives the server's zone. Refuses where it has only an abbreviation, such as CST, of its name.
  std::string ZoneName();
  // Makes times that have a zone, and are kept as text, read as they do in that zone.
  virtual void UseZone(const std::string& /*name*/) {}

  virtual ServerTable Describe(const std::string& table) = 0;
  ServerTable DescribeQuery(std::string_view query);

  // From here on all statements see one state, and can change nothing. Gives the server's time in
  // UTC, which is not after that state's.
  virtual Instant BeginRead() = 0;
  virtual void BeginRows(const std::string& select) { client().BeginRows(select); }

  virtual std::string Identifier(std::string_view name) const = 0;
  // Gives the expression that shows the whole of a column's value, and changes its type to that of
  // the expression. `target` is the type that the table has for it, or null.
  virtual std::string Selected(ServerColumn& column, const Type& /*target*/) const {
    return Identifier(column.name);
  }
  // Takes a time in UTC.
  virtual std::string InstantLiteral(Instant utc) const = 0;

  virtual SqlClient& client() = 0;
  virtual TextDialect dialect() const = 0;
  virtual Notation notation() const = 0;

 protected:
  // Gives the name of the server's zone, and the seconds by which it is now ahead of UTC.
  virtual std::pair<std::string, std::string> ZoneAndOffset() = 0;
  virtual std::vector<ServerColumn> ColumnsOf(const std::string& select) = 0;
};

// Throws a wrong call for the URI of anything but a database.
std::shared_ptr<Database> OpenDatabase(const Context& context, const ServerUri& uri);
std::shared_ptr<Database> OpenMysql(std::unique_ptr<SqlClient> client);

// Takes a time that a server has given.
Instant ParseServerTime(const std::string& text);
// Gives text for a type that is unknown, and for a decimal that has more digits than ours.
SourceType ParseServerType(std::string_view sql);

}  // namespace zipchain
