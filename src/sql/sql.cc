#include "sql/sql.h"

#include <arrow/type.h>

#include <filesystem>

#include "base/error.h"
#include "table/past_commits.h"

namespace zipchain {
namespace {

std::string DuckDbDdl(const FolderShape& shape, const SqlDialect& sql, const SqlOptions& options) {
  if (shape.format == "orc")
    WrongCall("DuckDB reads no ORC; publish with --format parquet, or use sql view");
  std::vector<std::string> columns;
  std::vector<std::string> types;
  const Schema schema = shape.schema();
  for (const auto& field : schema->fields()) {
    columns.push_back(sql.Name(field->name()));
    types.push_back(sql.Text(field->name()) + ": " + sql.Text(sql.TypeName(*field->type())));
  }
  // DuckDB's own hive_partitioning would take any name=value folder above for a column too.
  if (shape.partitioned())
    columns.push_back("regexp_extract(_zc_file, '=([^/]*)/[^/]*$', 1) AS " +
                      PartitionColumn(shape, sql));
  const std::string files =
      sql.Text(Child(sql.Unglobbed(options.location),
                     Child(shape.FolderOf(shape.partitioned() ? "*" : ""), "part-*")));
  const std::string partitions = "hive_partitioning = false, filename = '_zc_file'";
  const std::string from =
      shape.format == "parquet"
          ? Cat("read_parquet(", files, ", union_by_name = true, ", partitions, ")")
          : Cat("read_csv(", files,
                ", auto_detect = false, header = false, delim = ", sql.Text(shape.delimiter),
                ", quote = '', escape = '',\n  nullstr = '\\N', null_padding = true, columns = {",
                Join(types), "},\n  ", partitions, ")");
  return Cat("CREATE OR REPLACE VIEW ", sql.TableName(options.name), " AS\nSELECT ", Join(columns),
             "\nFROM ", from, ";\n");
}

std::string Ddl(const FolderShape& shape, const SqlDialect& sql, const SqlOptions& options) {
  if (options.location.empty()) WrongCall("sql ddl needs the --location of the published folder");
  if (sql.is(Engine::kDuckDb)) return DuckDbDdl(shape, sql, options);
  std::vector<std::string> columns;
  const auto comment = [&](const char* before, const std::string& text) {
    return text.empty() ? "" : Cat(before, "COMMENT ", sql.Text(text));
  };
  for (const PublishedColumn& column : shape.columns) {
    columns.push_back(Cat("  ", sql.Name(column.name), " ", sql.TypeName(*ParseType(column.type)),
                          comment(" ", column.comment)));
  }
  std::string out = Cat("CREATE EXTERNAL TABLE IF NOT EXISTS ", sql.TableName(options.name), " (\n",
                        Join(columns, ",\n"), "\n)", comment("\n", shape.comment), "\n");
  if (shape.partitioned())
    out += Cat("PARTITIONED BY (", PartitionColumn(shape, sql), " string)\n");
  if (shape.format == "hive" && shape.delimiter.size() > 1) {
    out +=
        Cat("ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.MultiDelimitSerDe'\nWITH "
            "SERDEPROPERTIES ('field.delim' = ",
            sql.Text(shape.delimiter), ")\n");
  } else if (shape.format == "hive") {
    // Hive takes a digit for the code of a character.
    const bool is_digit = std::isdigit(static_cast<uint8_t>(shape.delimiter[0])) != 0;
    out += Cat("ROW FORMAT DELIMITED FIELDS TERMINATED BY ",
               sql.Text(is_digit ? Cat(int{shape.delimiter[0]}) : shape.delimiter), "\n");
  }
  out += Cat("STORED AS ", shape.format == "hive" ? "textfile" : shape.format, "\nLOCATION ",
             sql.Text(options.location));
  return out + (shape.format == "orc" ? "\nTBLPROPERTIES ('orc.compress' = 'SNAPPY');\n" : ";\n");
}

std::string Partitions(const FolderShape& shape, const std::optional<FolderRecord>& record,
                       const SqlDialect& sql, const SqlOptions& options) {
  if (sql.is(Engine::kDuckDb))
    return "-- DuckDB finds the files each time that the view is read.\n";
  const std::string table = sql.TableName(options.name);
  const std::string refresh = sql.is(Engine::kSpark) ? "REFRESH TABLE " + table + ";\n" : "";
  if (!shape.partitioned()) return "-- A flat table has no partitions.\n" + refresh;
  if (!record && sql.version() == 2) {
    return Cat(
        "-- This adds partitions and drops none; with --folder the statements are exact.\nMSCK "
        "REPAIR TABLE ",
        table, ";\n", refresh);
  }
  if (!record) return Cat("MSCK REPAIR TABLE ", table, " SYNC PARTITIONS;\n", refresh);
  std::string out;
  for (const std::string& day : record->retired)
    out += Cat("ALTER TABLE ", table, " DROP IF EXISTS PARTITION (", PartitionColumn(shape, sql),
               " = '", day, "');\n");
  out += Cat("ALTER TABLE ", table, " ADD IF NOT EXISTS");
  for (const auto& [day, partition] : record->partitions)
    out += Cat("\n  PARTITION (", PartitionColumn(shape, sql), " = '", day, "')");
  return out + ";\n" + refresh;
}

TableDefinition DefinitionFor(const TableState& state, const SqlOptions& options) {
  TableDefinition definition = state.definition;
  if (!definition.columns.empty() && !options.types.empty())
    WrongCall("--types is for a table with nothing loaded; this one has its columns");
  if (!options.types.empty()) definition.options.types = options.types;
  definition.Normalize();
  if (definition.columns.empty() && definition.options.types.empty() &&
      options.kind != "partitions") {
    WrongCall(
        "the table has nothing loaded, so name its columns with --types, such as "
        "id:string,name:string");
  }
  return definition.OrDeclared();
}

}  // namespace

std::string PartitionColumn(const FolderShape& shape, const SqlDialect& sql) {
  return shape.partition_name.empty() ? "dt" : sql.Name(shape.partition_name);
}

std::string GenerateSql(const TableHandle& table, const SqlOptions& given) {
  SqlOptions options = given;
  const std::string& reader = given.layout.reader;
  if (!reader.empty() && std::ranges::count(TargetReader::Names(), reader) == 0)
    WrongCall("--reader is one of ", Join(TargetReader::Names()), ", not ", Quoted(reader));
  SqlDialect sql(options.dialect, reader);
  if (options.kind != "ddl" && options.kind != "partitions" && options.kind != "view" &&
      options.kind != "job") {
    WrongCall("sql writes ddl, partitions, view or job, not ", Quoted(options.kind));
  }
  if (options.name.empty()) options.name = table.storage->FolderName();
  const bool is_path = !options.location.empty() && options.location.find(':') == std::string::npos;
  TableState state = ReadCommit(table, options.commit);
  state.definition = DefinitionFor(state, options);
  if (is_path)
    options.location = std::filesystem::absolute(options.location).lexically_normal().string();
  constexpr const char* kTrinoIsForIceberg =
      "--dialect trino is for the ddl and partitions of Iceberg; Trino finds a table in a Hive "
      "format through the statements of --dialect hive";
  if (options.kind == "view" && sql.is(Engine::kTrino)) WrongCall(kTrinoIsForIceberg);
  if (options.kind == "view") return ViewSql(table, state, sql, options);

  // Another URI may be of a file system that only the engine can reach.
  const bool is_local = is_path || options.location.starts_with("file://");
  const std::string folder = options.folder.empty() && is_local ? options.location : options.folder;
  auto record = folder.empty() ? std::nullopt : ReadRecord(*OpenFileTree(folder), "");
  PassOverBlank(record, options.layout);
  if (!record && !options.folder.empty())
    WrongCall("--folder ", Quoted(options.folder), " has not been published");
  if (options.location.empty() && record)
    options.location = record->iceberg.location.empty() ? OpenFileTree(folder)->Locate("")
                                                        : record->iceberg.location;
  // The files of a published folder stay those of its own reader.
  if (record) options.layout.reader = options.layout.time_zone = "";
  const FolderShape shape =
      ShapeFor(state.definition, options.layout, KnownShape(record, *table.storage, state));
  if (reader.empty()) sql = SqlDialect(options.dialect, shape.reader);
  if (options.kind == "job" && (shape.is_iceberg() || shape.current))
    WrongCall("sql job keeps every version in a Hive format; it is not for Iceberg or --current");
  options.folder = folder;
  if (shape.is_iceberg()) return IcebergSql(record.value_or(FolderRecord()), sql, options);
  if (sql.is(Engine::kTrino)) WrongCall(kTrinoIsForIceberg);
  if (options.kind == "ddl") return Ddl(shape, sql, options);
  if (options.kind == "partitions") return Partitions(shape, record, sql, options);
  return JobSql(state.definition, shape, sql, options);
}

}  // namespace zipchain
