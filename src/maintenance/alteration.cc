#include "maintenance/alteration.h"

#include <arrow/type.h>

#include <algorithm>

#include "base/error.h"

namespace zipchain {
namespace {

class Alteration {
 public:
  explicit Alteration(const TableDefinition& before) : before_(before), after_(before) {}

  void Remove(const std::string& name) {
    if (FindName(before_.options.drop, Trim(name))) return;
    const Column column = Release(name, "--remove");
    for (std::vector<std::string>* list : {&after_.options.drop, &after_.options.removed}) {
      list->push_back(column.name);
      Append(*list, column.former_names);
    }
    std::erase_if(after_.options.comments,
                  [&](const auto& entry) { return column.AnswersTo(entry.first); });
    std::erase_if(after_.columns, [&](const Column& other) { return other.id == column.id; });
  }

  void Drop(const std::string& name) {
    if (FindName(after_.options.drop, Trim(name))) return;
    if (before_.Find(Trim(name)))
      WrongCall("--drop: ", Quoted(name),
                " is a column of the table; to forget its values, use --remove");
    after_.options.drop.emplace_back(Trim(name));
    after_.options.removed.emplace_back(Trim(name));
  }

  void NameZone(const std::string& name, bool has_loads) {
    const Zone checked(name);
    std::string& own = after_.options.time_zone;
    if (!own.empty() && SameZone(own, name)) return;
    if (!own.empty() && has_loads)
      Refuse("the table's times have been read in the zone ", Quoted(own),
             "; restore a commit from before its first load in that zone, or build a new table");
    own = name;
  }

  // `list` is the setting that names such columns, or null for the compared ones.
  void GiveRole(const std::string& name, std::string_view flag,
                std::vector<std::string> TableSettings::* list) {
    const Column column = Release(name, flag);
    if (list != nullptr) (after_.options.*list).push_back(column.name);
    if (Column* own = Own(column)) {
      own->compared = list == nullptr;
      own->overwritten = list == &TableSettings::overwrite;
    }
  }

  void Retype(const arrow::Field& field) {
    const Column column = Named(field.name(), "--type");
    if (Column* own = Own(column)) {
      own->type = field.type();
      own->guessed = own->untyped = false;
    }
    after_.Declare(column, field.type());
  }

  void Comment(const std::string& name, const std::string& text) {
    const Column column =
        before_.WhyReserved(name) ? Column{.name = name} : Named(name, "--comment");
    std::erase_if(after_.options.comments,
                  [&](const auto& entry) { return column.AnswersTo(entry.first); });
    if (!text.empty()) after_.options.comments[column.name] = text;
  }

  void NameVersionColumn(const std::string& name) {
    if (before_.Find(name))
      WrongCall("--version-column ", Quoted(name), " is or was the name of a column");
    after_.options.version_column = name;
  }

  void PartBy(const std::string& name) {
    const Column column = Named(name, "--part-by");
    if (!column.AnswersTo(after_.options.part_by)) after_.options.part_by = column.name;
  }

  TableDefinition Finish(bool has_part_loads) && {
    after_.Normalize();
    const auto was = before_.PartColumn();
    const auto is = after_.PartColumn();
    const bool stays = was && is && before_.columns[*was].id == after_.columns[*is].id &&
                       before_.columns[*was].type->Equals(after_.columns[*is].type);
    if (has_part_loads && (was ? !stays : before_.options.part_by != after_.options.part_by))
      WrongCall("parts have been loaded, so their column ", Quoted(before_.options.part_by),
                " cannot be altered");
    if (!stays && !has_part_loads) after_.parts.clear();
    if (!after_.options.part_by.empty() && !after_.columns.empty() &&
        (!is || !(after_.columns[*is].compared || after_.IsKey(*is))))
      WrongCall("the column ", Quoted(after_.options.part_by),
                " of --part-by must be a key column or a compared one");
    return std::move(after_);
  }

 private:
  // A table that has loaded nothing has only names.
  Column Named(const std::string& name, std::string_view flag) const {
    return before_.columns.empty() ? Column{.name = std::string(Trim(name))}
                                   : before_.columns[before_.Require(name, flag)];
  }

  Column* Own(const Column& column) {
    const auto found = std::ranges::find(after_.columns, column.id, &Column::id);
    return found == after_.columns.end() ? nullptr : &*found;
  }

  // Takes a column out of the role that it has.
  Column Release(const std::string& name, std::string_view flag) {
    Column column = Named(name, flag);
    const auto is_it = [&](const std::string& other) { return column.AnswersTo(other); };
    if (std::ranges::any_of(before_.options.key, is_it))
      WrongCall(flag, ": ", Quoted(name), " is a key column");
    if (!released_.Add(column.name))
      WrongCall("the column ", Quoted(name),
                " is named twice in --remove, --compare, --no-compare and --overwrite");
    std::erase_if(after_.options.no_compare, is_it);
    std::erase_if(after_.options.overwrite, is_it);
    return column;
  }

  const TableDefinition& before_;
  TableDefinition after_;
  NameIndex released_;
};

}  // namespace

TableDefinition Altered(const TableDefinition& before, const AlterOptions& options,
                        const std::vector<Load>& loads) {
  Alteration alteration(before);
  for (const std::string& name : options.drop) alteration.Drop(name);
  if (!options.time_zone.empty()) alteration.NameZone(options.time_zone, !loads.empty());
  for (const std::string& name : options.compare) alteration.GiveRole(name, "--compare", nullptr);
  for (const std::string& name : options.no_compare)
    alteration.GiveRole(name, "--no-compare", &TableSettings::no_compare);
  for (const std::string& name : options.overwrite)
    alteration.GiveRole(name, "--overwrite", &TableSettings::overwrite);
  for (const auto& field : ParseTypedColumns(options.types)) alteration.Retype(*field);
  for (const auto& [name, text] : CommentsIn(options.comments)) alteration.Comment(name, text);
  for (const std::string& name : options.remove) alteration.Remove(name);
  if (!options.part_by.empty()) alteration.PartBy(options.part_by);
  if (!options.version_column.empty()) alteration.NameVersionColumn(options.version_column);
  return std::move(alteration).Finish(std::ranges::any_of(loads, &Load::of_part));
}

std::string DescribeAlteration(const AlterOptions& options) {
  std::vector<std::string> commented;
  for (const auto& [name, text] : CommentsIn(options.comments)) commented.push_back(name);
  std::vector<std::string> deeds;
  for (const auto& [deed, names] :
       std::vector<std::pair<std::string, std::string>>{{"remove ", Join(options.remove)},
                                                        {"compare ", Join(options.compare)},
                                                        {"no-compare ", Join(options.no_compare)},
                                                        {"overwrite ", Join(options.overwrite)},
                                                        {"type ", options.types},
                                                        {"part-by ", options.part_by},
                                                        {"version-column ", options.version_column},
                                                        {"drop ", Join(options.drop)},
                                                        {"time-zone ", options.time_zone},
                                                        {"comment ", Join(commented)}}) {
    if (!names.empty()) deeds.push_back(deed + names);
  }
  return Join(deeds, "; ");
}

}  // namespace zipchain
