#include "table/description.h"

#include <arrow/type.h>

#include <algorithm>

namespace zipchain {
namespace {

// As they are named now, without those that are removed.
std::vector<std::string> NamesNow(const TableDefinition& table,
                                  const std::vector<std::string>& names) {
  std::vector<std::string> now;
  for (const std::string& name : names) {
    const auto column = table.Find(name);
    if (!name.empty() && !FindName(table.options.removed, name))
      now.push_back(column ? table.columns[*column].name : name);
  }
  return now;
}

// As --key gives them.
std::vector<std::string> KeyNow(const TableDefinition& table, const TableSettings& options) {
  std::vector<std::string> key = NamesNow(table, options.key);
  for (size_t i = 0; i < key.size(); ++i) {
    key[i] = KeyPart{key[i], FindName(options.nocase, options.key[i]).has_value(),
                     FindName(options.nullable, options.key[i]).has_value()}
                 .Spelled();
  }
  return key;
}

std::string RoleOf(const TableDefinition& definition, size_t place) {
  if (definition.IsKey(place)) return "key";
  if (definition.columns[place].overwritten) return "overwritten";
  return definition.columns[place].compared ? "compared" : "no-compare";
}

}  // namespace

Description Describe(const TableState& state) {
  const TableDefinition definition = state.definition.OrDeclared();
  const TableSettings& own = definition.options;
  Description description{.commit = state.commit(),
                          .options = {KeyNow(definition, own),
                                      own.types,
                                      NamesNow(definition, own.no_compare),
                                      own.drop,
                                      own.grain,
                                      own.interval,
                                      own.open_end,
                                      own.start_column,
                                      own.end_column,
                                      own.version_column,
                                      {},
                                      own.table_comment,
                                      NamesNow(definition, own.overwrite),
                                      Join(NamesNow(definition, {own.part_by}))},
                          .parts = definition.parts,
                          .erased_keys = CountOf(state.forgotten.erased)};
  description.options.time_zone = own.time_zone;
  description.options.style = own.style;
  for (const auto& [name, text] : own.comments)
    description.options.comments.push_back(Cat(Join(NamesNow(definition, {name})), "=", text));
  for (const size_t place : definition.AllColumns()) {
    const Column& column = definition.columns[place];
    description.columns.push_back({column.name, TypeName(*column.type), RoleOf(definition, place),
                                   definition.CommentOn(column.name), column.former_names});
  }
  if (const auto first = state.forgotten.expired_before)
    description.expired_before = state.time_model().Format(*first);
  return description;
}

std::vector<std::string> Disagreements(const TableDefinition& table, const TableOptions& options) {
  const TableDefinition said = TableDefinition::From(options, table.seed);
  std::vector<std::string> found;
  const auto compare = [&](std::string_view flag, const std::string& has,
                           const std::string& given) {
    if (has != given) found.push_back(Cat(flag, " is ", Quoted(has), ", not ", Quoted(given)));
  };
  const auto spelled = [&](const std::vector<std::string>& names) {
    std::vector<std::string> now = NamesNow(table, names);
    std::ranges::transform(now, now.begin(), Lower);
    std::ranges::sort(now);
    return Join(now, ",");
  };
  compare("--key", Lower(Join(KeyNow(table, table.options), ",")),
          Lower(Join(KeyNow(table, said.options), ",")));
  using S = TableSettings;
  for (const auto& [flag, list] : {std::pair{"--no-compare", &S::no_compare},
                                   {"--overwrite", &S::overwrite},
                                   {"--drop", &S::drop}})
    compare(flag, spelled(table.options.*list), spelled(said.options.*list));
  compare("--part-by", spelled({table.options.part_by}), spelled({said.options.part_by}));
  // A table that has no zone yet gets it from a load.
  if (const std::string& zone = table.options.time_zone;
      !zone.empty() && !options.time_zone.empty() && !SameZone(zone, options.time_zone))
    compare("--time-zone", zone, options.time_zone);
  for (const auto& [flag, word] : {std::pair{"--grain", &S::grain},
                                   {"--interval", &S::interval},
                                   {"--open-end", &S::open_end},
                                   {"--start-column", &S::start_column},
                                   {"--end-column", &S::end_column},
                                   {"--version-column", &S::version_column}})
    compare(flag, Lower(table.options.*word), Lower(said.options.*word));
  if (!said.options.table_comment.empty())
    compare("--table-comment", table.options.table_comment, said.options.table_comment);
  for (const auto& [name, text] : said.options.comments) {
    if (!FindName(table.options.removed, name))
      compare("--comment of " + name, table.CommentOn(name), text);
  }
  for (const auto& field : said.declared) {
    Type has = table.DeclaredType(field->name());
    // It may have been widened since.
    if (const auto column = table.Find(field->name());
        column && !(has && has->Equals(field->type())))
      has = table.columns[*column].type;
    if (!FindName(table.options.removed, field->name()))
      compare("--types of " + field->name(), has ? TypeName(*has) : "", TypeName(*field->type()));
  }
  return found;
}

}  // namespace zipchain
