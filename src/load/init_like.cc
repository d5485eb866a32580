#include "load/init_like.h"

#include <arrow/type.h>

#include "base/error.h"
#include "input/servers/database.h"
#include "table/commands.h"
#include "table/description.h"

namespace zipchain {
namespace {

std::vector<std::string> KeyLike(const ServerTable& source, const std::vector<std::string>& given) {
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
        source.columns, [&](const ServerColumn& own) { return SameName(own.name, part.name); });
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
  const auto database = OpenDatabase(context, ServerUri::Parse(options.like));
  const ServerTable source = database->Describe(options.source_table);
  options.key = KeyLike(source, options.key);
  if (options.time_zone.empty()) options.time_zone = database->ZoneName();
  if (options.table_comment.empty()) options.table_comment = source.comment;

  const TableDefinition given = TableDefinition::From(options, 0);
  std::vector<std::string> names;
  std::vector<std::string> types;
  const auto declare = [&](const std::string& name, const Type& type) {
    names.push_back(name);
    types.push_back(Cat(Enclosed(name, '`'), ":", TypeName(*type)));
  };
  for (const ServerColumn& column : source.columns) {
    const std::string name(Trim(column.name));
    if (FindName(options.drop, name)) continue;
    if (const auto why = given.WhyReserved(name))
      Refuse(source.shown, " has the column ", Quoted(name), ", which ", *why,
             "; give that option another name, or leave the column out with --drop");
    if (FindName(names, name))
      Refuse(source.shown, " has two columns named ", Quoted(name),
             " but for their case; load it with --query, and rename one there");
    const Type own = given.DeclaredType(name);
    declare(name, own ? own : column.type.Stored(database->notation() != Notation::kMysql));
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
