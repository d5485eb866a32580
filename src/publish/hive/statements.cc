#include "publish/hive/statements.h"

#include <arrow/type.h>

#include "base/error.h"
#include "publish/hive/partitions.h"

namespace zipchain {
namespace {

std::string DuckDbDdl(const FolderShape& shape, const SqlDialect& sql, const SqlOptions& options) {
  if (FileTypeOf(shape) == FileType::kOrc)
    WrongCall("DuckDB reads no ORC; publish with --format parquet, or use sql view");
  std::vector<std::string> columns;
  std::vector<std::string> types;
  const Schema schema = shape.schema();
  for (const auto& field : schema->fields()) {
    columns.push_back(sql.Name(field->name()));
    types.push_back(sql.Text(field->name()) + ": " + sql.Text(sql.TypeName(*field->type())));
  }
  // DuckDB's own hive_partitioning would take any name=value folder above for a column too.
  if (shape.hive.partitioned())
    columns.push_back("regexp_extract(_zc_file, '=([^/]*)/[^/]*$', 1) AS " +
                      PartitionColumn(shape, sql));
  const std::string files =
      sql.Text(Child(sql.Unglobbed(options.location),
                     Child(shape.hive.FolderOf(shape.hive.partitioned() ? "*" : ""), "part-*")));
  const std::string partitions = "hive_partitioning = false, filename = '_zc_file'";
  const std::string from =
      FileTypeOf(shape) == FileType::kParquet
          ? Cat("read_parquet(", files, ", union_by_name = true, ", partitions, ")")
          : Cat("read_csv(", files,
                ", auto_detect = false, header = false, delim = ", sql.Text(shape.hive.delimiter),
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
  if (shape.hive.partitioned())
    out += Cat("PARTITIONED BY (", PartitionColumn(shape, sql), " string)\n");
  if (FileTypeOf(shape) == FileType::kHiveText && shape.hive.delimiter.size() > 1) {
    out +=
        Cat("ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.MultiDelimitSerDe'\nWITH "
            "SERDEPROPERTIES ('field.delim' = ",
            sql.Text(shape.hive.delimiter), ")\n");
  } else if (FileTypeOf(shape) == FileType::kHiveText) {
    // Hive takes a digit for the code of a character.
    const bool is_digit = std::isdigit(static_cast<uint8_t>(shape.hive.delimiter[0])) != 0;
    out += Cat("ROW FORMAT DELIMITED FIELDS TERMINATED BY ",
               sql.Text(is_digit ? Cat(int{shape.hive.delimiter[0]}) : shape.hive.delimiter), "\n");
  }
  out += Cat("STORED AS ", FileTypeOf(shape) == FileType::kHiveText ? "textfile" : shape.format,
             "\nLOCATION ", sql.Text(options.location));
  return out + (FileTypeOf(shape) == FileType::kOrc
                    ? "\nTBLPROPERTIES ('orc.compress' = 'SNAPPY');\n"
                    : ";\n");
}

std::string Partitions(const FolderShape& shape, const std::optional<FolderRecord>& record,
                       const SqlDialect& sql, const SqlOptions& options) {
  if (sql.is(Engine::kDuckDb))
    return "-- DuckDB finds the files each time that the view is read.\n";
  const std::string table = sql.TableName(options.name);
  const std::string refresh = sql.is(Engine::kSpark) ? "REFRESH TABLE " + table + ";\n" : "";
  if (!shape.hive.partitioned()) return "-- A flat table has no partitions.\n" + refresh;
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

}  // namespace

std::string PartitionColumn(const FolderShape& shape, const SqlDialect& sql) {
  return shape.hive.partition_name.empty() ? "dt" : sql.Name(shape.hive.partition_name);
}

std::string HiveSql(const SqlRequest& request) {
  const auto& [kind, sql, options, definition, shape, record] = request;
  if (sql.is(Engine::kTrino)) {
    WrongCall(
        "--dialect trino is for Iceberg; Trino finds a table in a Hive format through the "
        "statements of --dialect hive");
  }
  if (record && !record->catalog.uri.empty() && kind != SqlKind::kJob) {
    if (!sql.is(Engine::kDuckDb))
      return "-- Each publish brings the metastore up to date itself.\n";
    if (record->switches())
      WrongCall(
          "only the metastore knows which files of this folder count; for DuckDB, publish "
          "to another folder, or to this one with --in-place");
  }
  if (kind == SqlKind::kDdl) return Ddl(shape, sql, options);
  if (kind == SqlKind::kPartitions) return Partitions(shape, record, sql, options);
  if (shape.current) WrongCall("sql job keeps every version, so it is not for --current");
  return JobSql(definition, shape, sql, options);
}

}  // namespace zipchain
