#include "load/init_like.h"

#include <arrow/type.h>

#include "base/error.h"
#include "input/servers/database.h"
#include "input/servers/hive_storage.h"
#include "input/servers/metastore_source.h"
#include "table/commands.h"
#include "table/description.h"

namespace zipchain {
namespace {

struct LikeColumn {
  std::string name;
  Type type;
  std::string comment;
  bool ignores_case = false;
};

// What a table of any server tells a new one.
struct LikeTable {
  std::string shown;  // for messages
  std::vector<LikeColumn> columns;
  std::vector<std::string> primary_key;
  std::string comment;
  std::string time_zone;
};

LikeTable LikeDatabase(const Context& context, const TableOptions& options) {
  const auto database = OpenDatabase(context, ServerUri::Parse(options.like));
  const ServerTable source = database->Describe(options.source_table);
  LikeTable like{source.shown, {}, source.primary_key, source.comment};
  for (const ServerColumn& column : source.columns) {
    like.columns.push_back({column.name,
                            column.type.Stored(database->notation() != Notation::kMysql),
                            column.comment, column.ignores_case});
  }
  if (options.time_zone.empty()) like.time_zone = database->ZoneName();
  return like;
}

LikeTable LikeHiveTable(const TableOptions& options) {
  const HiveSourceTable source({.paths = {options.like}, .source_table = options.source_table});
  HiveTable table = source.table();
  std::vector<HiveColumn>& columns = table.storage.columns;
  std::erase_if(table.partition_keys,
                [&](const HiveColumn& key) { return key.name == source.day_key(); });
  Append(columns, table.partition_keys);
  LikeTable like{.shown = Quoted(options.source_table), .comment = table.parameters["comment"]};
  // The table may be a zipper table that is to be imported, and then these are none of its values.
  const TableSettings names =
      options.key.empty() ? TableSettings() : TableDefinition::From(options, 0).options;
  for (const HiveColumn& column : columns) {
    if (FindName({names.start_column, names.end_column, names.version_column}, column.name))
      continue;
    like.columns.push_back(
        {column.name, TypeOfHiveColumn(options.source_table, column), column.comment});
  }
  return like;
}

std::vector<std::string> KeyLike(const LikeTable& source, const std::vector<std::string>& given) {
  std::vector<KeyPart> parts;
  for (const std::string& item : given) parts.push_back(KeyPart::Parse(item));
  if (given.empty()) {
    for (const std::string& name : source.primary_key) parts.push_back({name});
  }
  if (parts.empty())
    Refuse(source.shown, " has no primary key; name the columns that identify a row with --key");
  std::vector<std::string> key;
  for (KeyPart& part : parts) {
    const auto column = std::ranges::find_if(
        source.columns, [&](const LikeColumn& own) { return SameName(own.name, part.name); });
    if (column == source.columns.end())
      Refuse(source.shown, " has no column ", Quoted(part.name), ", which --key names");
    part.nocase |= column->ignores_case;
    key.push_back(part.Spelled());
  }
  return key;
}

}  // namespace

TableOptions CompletedOptions(const Context& context, TableOptions options) {
  if (options.like.empty()) return options;
  if (options.source_table.empty()) WrongCall("--like needs --source-table");
  const LikeTable source =
      IsMetastoreUri(options.like) ? LikeHiveTable(options) : LikeDatabase(context, options);
  options.key = KeyLike(source, options.key);
  if (options.time_zone.empty()) options.time_zone = source.time_zone;
  if (options.table_comment.empty()) options.table_comment = source.comment;

  const TableDefinition given = TableDefinition::From(options, 0);
  std::vector<std::string> names;
  std::vector<std::string> types;
  const auto declare = [&](const std::string& name, const Type& type) {
    names.push_back(name);
    types.push_back(Cat(Enclosed(name, '`'), ":", TypeName(*type)));
  };
  for (const LikeColumn& column : source.columns) {
    const std::string name(Trim(column.name));
    if (FindName(given.options.drop, name)) continue;
    if (const auto why = given.WhyReserved(name))
      Refuse(source.shown, " has the column ", Quoted(name), ", which ", *why,
             "; give that option another name, or leave the column out with --drop");
    if (FindName(names, name))
      Refuse(source.shown, " has two columns named ", Quoted(name),
             " but for their case; load it with --query, and rename one there");
    const Type own = given.DeclaredType(name);
    declare(name, own ? own : column.type);
    if (!column.comment.empty() && given.CommentOn(name).empty() &&
        name.find('=') == std::string::npos)
      options.comments.push_back(Cat(name, "=", column.comment));
  }
  for (const auto& field : given.declared) {
    if (!FindName(names, field->name())) declare(field->name(), field->type());
  }
  options.types = Join(types, ",");
  return options;
}

CommitResult InitTable(const TableHandle& table, TableOptions options) {
  if (options.like.empty()) return CreateTable(table, options);
  if (!table.log().Exists()) return CreateTable(table, CompletedOptions(table.context, options));
  // The table's key may have a :nocase that the server gave it.
  const std::vector<std::string> key = Describe(table.log().Head()).options.key;
  const auto name = [](const std::string& item) { return Lower(KeyPart::Parse(item).name); };
  if (options.key.empty() || std::ranges::equal(options.key, key, {}, name, name))
    options.key = key;
  return CreateTable(table, options);
}

}  // namespace zipchain
