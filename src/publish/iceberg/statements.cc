#include "publish/iceberg/statements.h"

#include "base/error.h"
#include "publish/iceberg/catalog.h"
#include "publish/iceberg/folder_catalog.h"

namespace zipchain {
namespace {

// Trino cannot read by path. What it registers is the metadata that is the newest then.
std::string TrinoRegistration(SqlKind kind, const SqlDialect& sql, const SqlOptions& options,
                              const std::string& location) {
  std::vector<std::string_view> parts = Split(options.name, ".");
  if (parts.size() == 2) parts.insert(parts.begin(), "iceberg");
  if (parts.size() != 3) WrongCall("Trino needs a --name of the form [CATALOG.]SCHEMA.TABLE");
  const std::string call = Cat("CALL ", sql.Name(std::string(parts[0])), ".system.");
  const std::string table = Cat("schema_name => ", sql.Text(Lower(parts[1])), ", table_name => ",
                                sql.Text(Lower(parts[2])));
  // Trino would take the highest number, which may be that of a file it once wrote there itself.
  const std::string newest =
      options.folder.empty() ? "" : iceberg::NewestMetadataName(*OpenFileTree(options.folder));
  const std::string registration =
      Cat(newest.empty() ? "-- With --folder, this names the newest metadata file.\n" : "", call,
          "register_table(", table, ",\n  table_location => ", sql.Text(location),
          newest.empty() ? "" : ",\n  metadata_file_name => " + sql.Text(newest), ");\n");
  if (kind == SqlKind::kPartitions)
    return Cat(call, "unregister_table(", table, ");\n", registration);
  return "-- After each later publish, write and run `zipchain sql TABLE partitions` anew.\n" +
         registration;
}

}  // namespace

std::string IcebergSql(const SqlRequest& request) {
  const auto& [kind, sql, options, definition, shape, record] = request;
  if (kind == SqlKind::kJob)
    WrongCall("sql job keeps a table in a Hive format, so it is not for Iceberg");
  if (record && !record->catalog.uri.empty())
    return "-- The table is in its catalog, where an engine finds each new snapshot by itself.\n";
  if (sql.is(Engine::kHive))
    WrongCall(
        "Hive finds an Iceberg table in its metastore; publish with --catalog thrift://HOST:9083");
  if (options.location.empty())
    WrongCall("sql ", options.kind, " needs the --location of the published folder");
  const std::string location = iceberg::LocationUri(options.location);
  if (sql.is(Engine::kTrino)) return TrinoRegistration(kind, sql, options, location);
  if (sql.is(Engine::kDuckDb)) {
    if (kind == SqlKind::kPartitions)
      return "-- DuckDB finds the newest snapshot each time that the view is read.\n";
    return Cat("CREATE OR REPLACE VIEW ", sql.TableName(options.name),
               " AS\nSELECT * FROM iceberg_scan(", sql.Text(location), ");\n");
  }
  // A table in Spark's own catalog would stay at one metadata file for good.
  if (options.name.find('.') != std::string::npos)
    WrongCall(
        "Spark reads a folder through a temporary view, whose --name has no database; for a "
        "lasting name, publish with --catalog");
  return Cat("CREATE OR REPLACE TEMPORARY VIEW ", sql.Name(options.name),
             "\nUSING iceberg OPTIONS (path ", sql.Text(location), ");\n");
}

}  // namespace zipchain
