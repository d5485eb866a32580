#include "publish/sql.h"

#include <arrow/type.h>

#include <filesystem>

#include "base/error.h"
#include "publish/target.h"
#include "sql/view.h"
#include "table/past_commits.h"

namespace zipchain {
namespace {

TableDefinition DefinitionFor(const TableState& state, SqlKind kind, const SqlOptions& options) {
  TableDefinition definition = state.definition;
  if (!definition.columns.empty() && !options.types.empty())
    WrongCall("--types is for a table with nothing loaded; this one has its columns");
  if (!options.types.empty()) definition.options.types = options.types;
  definition.Normalize();
  if (definition.columns.empty() && definition.options.types.empty() &&
      kind != SqlKind::kPartitions) {
    WrongCall(
        "the table has nothing loaded, so name its columns with --types, such as "
        "id:string,name:string");
  }
  return definition.OrDeclared();
}

}  // namespace

std::string GenerateSql(const TableHandle& table, const SqlOptions& given) {
  SqlOptions options = given;
  const std::optional<Reader> reader = kReaderWords.ParseIfGiven(given.layout.reader, "--reader");
  const Engine engine = kEngineWords.Parse(options.dialect, "--dialect");
  const SqlKind kind = kSqlKindWords.Parse(options.kind, "the kind of SQL");
  if (options.name.empty()) options.name = table.storage->FolderName();
  CheckLocation(options.location);
  const bool is_path = !options.location.empty() && options.location.find(':') == std::string::npos;
  TableState state = ReadCommit(table, options.commit);
  state.definition = DefinitionFor(state, kind, options);
  if (is_path)
    options.location = std::filesystem::absolute(options.location).lexically_normal().string();
  if (kind == SqlKind::kView && engine == Engine::kTrino)
    WrongCall("--dialect trino is for the ddl and partitions of Iceberg, and has no view");
  if (kind == SqlKind::kView) return ViewSql(table, state, {engine, reader}, options);

  // Another URI may be of a file system that only the engine can reach.
  const bool is_local = is_path || options.location.starts_with("file://");
  const std::string folder = options.folder.empty() && is_local ? options.location : options.folder;
  auto record = folder.empty() ? std::nullopt : ReadRecord(*OpenFileTree(folder), "");
  PassOverBlank(record, options.layout);
  if (!record && !options.folder.empty())
    WrongCall("--folder ", Quoted(options.folder), " has not been published");
  if (options.location.empty() && record)
    options.location = record->catalog.location.empty() ? OpenFileTree(folder)->Locate("")
                                                        : record->catalog.location;
  // The files of a published folder stay those of its own reader.
  if (record) options.layout.reader = options.layout.time_zone = "";
  const FolderShape shape =
      ShapeFor(state.definition, options.layout, KnownShape(record, *table.storage, state));
  options.folder = folder;
  const SqlDialect dialect(engine, reader ? reader : shape.hive.reader);
  return TargetOf(shape).Sql({kind, dialect, options, state.definition, shape, record});
}

}  // namespace zipchain
