#include "publish/shape.h"

#include <arrow/type.h>

#include <algorithm>

#include "base/error.h"
#include "publish/target.h"
#include "query/presenter.h"

namespace zipchain {

namespace {

// What a read shows: the table's columns, and then those that it adds, which have no id.
class ShownColumns {
 public:
  explicit ShownColumns(const TableDefinition& definition)
      : all(definition.columns), indices_(definition.indices) {
    const Schema shown = VersionPresenter(definition, ShownNames(definition)).schema();
    for (const auto& field : shown->fields()) {
      if (indices_.Add(field->name(), all.size()))
        all.push_back({.name = field->name(), .type = field->type()});
    }
    for (size_t i = 0; i < all.size(); ++i) {
      if (all[i].id != 0) by_id_[all[i].id] = i;
    }
  }

  std::optional<size_t> Named(const std::string& name) const { return indices_.Find(name); }
  std::optional<size_t> WithId(int id) const {
    return by_id_.contains(id) ? std::optional(by_id_.at(id)) : std::nullopt;
  }

  std::vector<Column> all;

 private:
  NameIndex indices_;
  std::map<int, size_t> by_id_;
};

// Ties the folder's columns to the table's, and says which of the table's are then accounted for.
std::vector<bool> Tie(const ShownColumns& shown, FolderShape& shape) {
  std::vector<bool> placed(shown.all.size());
  const auto tie = [&](PublishedColumn& column, std::optional<size_t> place) {
    if (!place || placed[*place]) return;
    placed[*place] = true;
    column.id = shown.all[*place].id;
    column.source = shown.all[*place].name;
  };
  for (PublishedColumn& column : shape.columns) {
    column.source = column.derived.empty() ? "" : DerivedColumn::Named(column.derived).source();
    tie(column, shown.WithId(column.id));
  }
  for (LeftOutColumn& column : shape.left_out) {
    std::vector<std::optional<size_t>> places = {shown.WithId(column.id)};
    for (const std::string& name : column.names) places.push_back(shown.Named(name));
    for (const auto place : places) {
      if (!place || placed[*place]) continue;
      placed[*place] = true;
      if (column.id == 0) column.id = shown.all[*place].id;
      column.names.insert(shown.all[*place].name);
      column.names.insert(shown.all[*place].former_names.begin(),
                          shown.all[*place].former_names.end());
    }
  }
  // A column that a restore took away may have come back under another id.
  for (PublishedColumn& column : shape.columns) {
    if (column.source.empty()) tie(column, shown.Named(column.name));
  }
  return placed;
}

bool IsInterval(const TableDefinition& definition, const std::string& name) {
  return SameName(name, definition.options.start_column) ||
         SameName(name, definition.options.end_column);
}

// Whether a list of --columns lets the column be published. The start and the end need no naming.
bool Admits(const TableDefinition& definition, const std::vector<std::string>& asked,
            const Column& column) {
  return asked.empty() || IsInterval(definition, column.name) ||
         std::ranges::any_of(asked,
                             [&](const std::string& name) { return column.AnswersTo(name); });
}

// Whether the folder shows a column that its own list does not name, as one of format 2 may.
bool ShowsUnasked(const TableDefinition& definition, const ShownColumns& shown, FolderShape shape) {
  Tie(shown, shape);
  return std::ranges::any_of(shape.columns, [&](const PublishedColumn& column) {
    const auto place = shown.Named(column.source);
    return place && !FindName(shape.asked, column.name) &&
           !Admits(definition, shape.asked, shown.all[*place]);
  });
}

// How many of `asked` the folder has already. A Hive table reads by position, so those must come
// first and in their order.
size_t CountPublished(const TableDefinition& definition, const std::vector<std::string>& asked,
                      const FolderShape& shape) {
  size_t count = 0;
  for (const PublishedColumn& column : shape.columns) {
    const auto is_it = [&](const std::string& name) {
      return SameName(name, column.name) || SameName(name, column.source);
    };
    const bool is_optional =
        !column.derived.empty() || column.source.empty() || IsInterval(definition, column.name);
    if (is_optional && std::ranges::none_of(asked, is_it)) continue;
    if (count < asked.size() && is_it(asked[count++])) continue;
    WrongCall("the folder has the columns ", EscapeControls(Join(shape.schema()->field_names())),
              ", and a table over it would misread others; let --columns begin with these, or "
              "publish to another folder");
  }
  return count;
}

void ChooseColumns(const TableDefinition& definition, const ShownColumns& shown,
                   const std::vector<std::string>& asked, FolderShape& shape) {
  if (TargetOf(shape).finds_columns_by_id())
    std::erase_if(shape.columns, [](const auto& column) { return column.derived.empty(); });
  Tie(shown, shape);
  for (size_t i = CountPublished(definition, asked, shape); i < asked.size(); ++i) {
    const size_t place = shown.Named(asked[i]).value_or(shown.all.size());
    if (place == shown.all.size()) definition.Require(asked[i], "--columns");
    const Column& column = shown.all[place];
    if (std::ranges::count(shape.columns, column.name, &PublishedColumn::source) > 0)
      WrongCall("the column ", Quoted(asked[i]), " is listed twice");
    shape.columns.push_back({.name = asked[i], .id = column.id, .source = column.name});
    std::erase_if(shape.left_out, [&](const LeftOutColumn& out) {
      return out.names.contains(column.name) || (out.id != 0 && out.id == column.id);
    });
  }
  shape.asked = asked;
}

// Each column of the table that the folder does not know yet comes last, or is left out.
void PlaceNewColumns(const TableDefinition& definition, const ShownColumns& shown,
                     FolderShape& shape) {
  const std::vector<bool> placed = Tie(shown, shape);
  NameIndex taken;
  for (const PublishedColumn& column : shape.columns) taken.Add(column.name);
  for (size_t i = 0; i < placed.size(); ++i) {
    const Column& column = shown.all[i];
    if (placed[i]) continue;
    if (Admits(definition, shape.asked, column)) {
      shape.columns.push_back(
          {.name = taken.AddUnique(column.name, "new_"), .id = column.id, .source = column.name});
    } else {
      shape.left_out.push_back(
          {column.id, {column.former_names.begin(), column.former_names.end()}});
      shape.left_out.back().names.insert(column.name);
    }
  }
}

// A target that finds columns by id follows the table's names and drops what the table has lost.
void FollowTable(bool has_new_list, FolderShape& shape) {
  std::erase_if(shape.columns, [](const PublishedColumn& column) { return column.source.empty(); });
  if (has_new_list)
    std::ranges::stable_partition(shape.columns, &std::string::empty, &PublishedColumn::derived);
  NameIndex names;
  for (const PublishedColumn& column : shape.columns) {
    if (!column.derived.empty()) names.Add(column.name);
  }
  for (PublishedColumn& column : shape.columns) {
    if (column.derived.empty()) column.name = names.AddUnique(column.source, "new_");
  }
}

void ChooseTypes(const TableDefinition& definition, const ShownColumns& shown, FolderShape& shape) {
  const EngineReader reader = shape.reader();
  for (PublishedColumn& column : shape.columns) {
    const auto place = shown.Named(column.source);
    if (!place) continue;
    column.comment = definition.CommentOn(column.source);
    const bool is_time = IsInterval(definition, column.source);
    const Type type = is_time && !shape.typed_dates ? arrow::utf8() : shown.all[*place].type;
    reader.RequireZone(column.source, type);
    column.type = TypeName(*reader.Shown(column.fixed ? ParseType(column.type) : type));
  }
  shape.comment = definition.options.table_comment;
}

}  // namespace

void ChooseSetting(std::string& setting, const std::string& given, bool known,
                   std::string_view flag) {
  if (given.empty()) return;
  if (known && given != setting) {
    WrongCall("the folder has ", flag, " ", Quoted(setting),
              ", and a table over it would not read ", Quoted(given),
              "; publish to another folder");
  }
  setting = given;
}

bool IsPartitionName(std::string_view name) {
  return !name.empty() && name[0] >= 'a' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
}

std::string HiveLayout::DayName(Instant day) const {
  std::string name = FormatDate(day);
  if (compact_partitions) std::erase(name, '-');
  return name;
}

std::vector<std::string> PublishedColumns::derived() const {
  std::vector<std::string> words;
  for (const PublishedColumn& column : columns) {
    if (!column.derived.empty()) words.push_back(column.derived);
  }
  return words;
}

bool PublishedColumns::shows_notes() const {
  return std::ranges::any_of(derived(),
                             [](const std::string& word) { return word != "is_current"; });
}

std::set<std::string> PublishedColumns::LeftOutNames() const {
  std::set<std::string> names;
  for (const LeftOutColumn& column : left_out)
    names.insert(column.names.begin(), column.names.end());
  return names;
}

EngineReader FolderShape::reader() const { return TargetOf(*this).ReaderOf(*this); }

Schema FolderShape::written_schema() const {
  const EngineReader written_for = reader();
  arrow::FieldVector fields = schema()->fields();
  for (auto& field : fields) field = field->WithType(written_for.Written(field->type()));
  return arrow::schema(fields);
}

Schema PublishedColumns::schema() const {
  arrow::FieldVector fields;
  for (const PublishedColumn& column : columns)
    fields.push_back(arrow::field(column.name, ParseType(column.type)));
  return arrow::schema(fields);
}

FolderShape FolderShape::ByNames() const {
  FolderShape shape = *this;
  for (PublishedColumn& column : shape.columns) column.id = 0;
  for (LeftOutColumn& column : shape.left_out) column.id = 0;
  return shape;
}

FolderShape ShapeFor(const TableDefinition& definition, const PublishOptions& options,
                     const std::optional<FolderShape>& known) {
  FolderShape shape = known.value_or(FolderShape());
  if (!options.format.empty()) RequireChoice(PublishFormatNames(), options.format, "--format");
  ChooseSetting(shape.format, options.format, known.has_value(), "--format");
  const Target& target = TargetOf(shape);
  if (known && options.typed_dates && !shape.typed_dates) {
    WrongCall(
        "the folder has its start and end as text; for --typed-dates, publish to another folder");
  }
  if (known && options.current && !shape.current)
    WrongCall("the folder has every version; for --current, publish to another folder");
  shape.current |= options.current;
  shape.typed_dates |= options.typed_dates;
  target.TakeOptions(options, known.has_value(), shape);
  const ShownColumns shown(definition);
  if (!options.columns.empty() &&
      (options.columns != shape.asked || ShowsUnasked(definition, shown, shape)))
    ChooseColumns(definition, shown, options.columns, shape);
  PlaceNewColumns(definition, shown, shape);
  NameIndex taken;
  for (const PublishedColumn& column : shape.columns) taken.Add(column.name);
  for (const std::string& word : options.with) {
    const DerivedColumn derived = DerivedColumn::Named(word);
    if (derived.name == kLoadedAtColumn)
      WrongCall("--with loaded_at is for read, and cannot be published");
    if (FindName(shape.derived(), derived.name)) continue;
    shape.columns.push_back({.name = taken.AddUnique(derived.name, "zc_"),
                             .type = TypeName(*derived.type),
                             .source = derived.source(),
                             .derived = derived.name});
  }
  ChooseTypes(definition, shown, shape);
  if (target.finds_columns_by_id()) FollowTable(known && shape.asked != known->asked, shape);
  target.FitColumns(shape);
  return shape;
}

std::vector<std::string> LeftOutColumns(const TableDefinition& definition,
                                        const FolderShape& shape) {
  std::vector<std::string> names = ShownNames(definition);
  std::erase_if(names, [&](const std::string& name) {
    return std::ranges::count(shape.columns, name, &PublishedColumn::source) > 0;
  });
  return names;
}

}  // namespace zipchain
