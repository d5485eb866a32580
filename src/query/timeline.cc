// The first table's versions are cut by one history after another. One that is small is held whole.
// For a larger one both sides are sorted by its key, which is the final order too where the tables
// share their key.
#include <arrow/record_batch.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "query/overlay.h"
#include "query/presenter.h"
#include "query/query.h"
#include "sort/batch_sorter.h"
#include "table/rows/scan.h"
#include "values/convert.h"
#include "values/widening.h"

namespace zipchain {
namespace {

std::vector<std::string> KeyNamesOf(const TableDefinition& definition) {
  std::vector<std::string> names;
  for (const Column& key : definition.Key()) names.push_back(key.name);
  return names;
}

// The key of any table but the first comes before its other columns, since it is not shown.
std::vector<std::string> NamesToJoin(const TableDefinition& definition, bool is_first) {
  std::vector<std::string> names = is_first ? std::vector<std::string>() : KeyNamesOf(definition);
  const NameIndex passed_over(names);
  for (const std::string& name : ShownNames(definition)) {
    if (!passed_over.Has(name) && name != definition.options.start_column &&
        name != definition.options.end_column)
      names.push_back(name);
  }
  return names;
}

// One table of the join. Its batches of versions have the columns of `shown`.
struct JoinedTable {
  JoinedTable(const TableSnapshot& snapshot, bool is_first)
      : table(snapshot.table()),
        state(snapshot.state()),
        definition(state.definition.OrDeclared()),
        key_names(KeyNamesOf(definition)),
        presenter(definition, NamesToJoin(definition, is_first)) {
    for (const auto& field : presenter.schema()->fields())
      shown.push_back({.name = field->name(), .type = field->type()});
  }

  Tasks<Batch> Versions(Instant from) const {
    const ScanSelection selection{.columns = presenter.columns(), .period = {.from = from}};
    return Then(Scan(table, state, selection),
                [presenter = presenter, shown = shown, from](const Batch& versions) {
                  if (!versions) return versions;
                  std::vector<RowInterval> intervals = IntervalsOf(*versions);
                  for (RowInterval& interval : intervals)
                    interval.start = std::max(interval.start, from);
                  return WithIntervals(shown, presenter.Show(*versions)->columns(), intervals);
                });
  }

  std::vector<Column> added() const { return {shown.begin() + std::ssize(key_names), shown.end()}; }

  TableHandle table;
  TableState state;
  TableDefinition definition;
  std::vector<std::string> key_names;
  VersionPresenter presenter;
  std::vector<Column> shown;
};

// Some columns of a batch, in the types in which they meet the other side's.
struct JoinKey {
  std::vector<size_t> places;
  std::vector<Column> columns;

  bool operator==(const JoinKey& other) const {
    return places == other.places &&
           std::ranges::equal(columns, other.columns, [](const Column& a, const Column& b) {
             return a.type->Equals(b.type) && a.nocase == b.nocase;
           });
  }

  std::vector<Array> operator()(const arrow::RecordBatch& versions) const {
    std::vector<Array> parts;
    for (const Column& column : columns) {
      const auto part = Guard(
          [&] { return ConvertLazily(versions.columns()[places[parts.size()]], column.type); });
      if (!part.ok())
        Refuse("the column ", Quoted(column.name), " does not meet a key of the type ",
               TypeName(*column.type), ": ", part.status().message());
      parts.push_back(*part);
    }
    return FoldedKey(columns, std::move(parts));
  }
};

struct Link {
  const JoinedTable* other = nullptr;
  JoinKey own;
  JoinKey theirs;
  std::optional<std::vector<Batch>> held;
};

// --on names the columns for each table in turn, or the same for all.
std::vector<Link> LinksOf(const std::vector<JoinedTable>& tables,
                          const std::vector<std::string>& on) {
  size_t all_key_columns = 0;
  for (const JoinedTable& other : std::span(tables).subspan(1))
    all_key_columns += other.key_names.size();
  const bool in_turn = on.size() == all_key_columns;
  std::vector<Link> links;
  for (size_t used = 0; const JoinedTable& other : std::span(tables).subspan(1)) {
    if (!on.empty() && !in_turn && on.size() != other.key_names.size())
      WrongCall("--on names ", on.size(), " columns, but the key of ",
                other.table.storage->FolderName(), " has ", other.key_names.size());
    Link& link = links.emplace_back(Link{&other});
    for (size_t part = 0; part < other.key_names.size(); ++part) {
      const std::string& name = on.empty() ? other.key_names[part] : on[in_turn ? used++ : part];
      const size_t place = tables[0].definition.Require(name, "--on");
      const Column& column = tables[0].shown[place];
      const Type wider = Widen(column.type, other.shown[part].type);
      const Column met{.name = column.name,
                       .type = wider ? wider : other.shown[part].type,
                       .nocase = other.definition.Key()[part].nocase};
      link.own.places.push_back(place);
      link.own.columns.push_back(met);
      link.theirs.places.push_back(part);
      link.theirs.columns.push_back(met);
    }
  }
  return links;
}

void RequireSameClock(const JoinedTable& a, const JoinedTable& b) {
  const auto clock_of = [](const TableDefinition& definition) {
    return definition.time_model.grain == Grain::kInstant ? "UTC" : definition.options.time_zone;
  };
  const std::string first = clock_of(a.definition);
  const std::string second = clock_of(b.definition);
  if (first.empty() || second.empty() || SameZone(first, second)) return;
  Refuse("the starts and ends of ", a.table.storage->FolderName(), " are in ", Quoted(first),
         " and those of ", b.table.storage->FolderName(), " in ", Quoted(second),
         "; join tables that have one zone, or the grain instant");
}

// `clock` is the table whose start and end it has.
Schema TimelineSchema(const std::vector<JoinedTable>& tables, const TableDefinition& clock) {
  const std::vector<std::string> times = {clock.options.start_column, clock.options.end_column};
  NameIndex taken(times);
  arrow::FieldVector fields;
  for (const JoinedTable& each : tables) {
    for (const Column& column : &each == tables.data() ? each.shown : each.added())
      fields.push_back(arrow::field(
          taken.AddUnique(column.name, each.table.storage->FolderName() + "_"), column.type));
  }
  for (const std::string& name : times)
    fields.push_back(arrow::field(name, TimeType(clock.time_model)));
  return arrow::schema(fields);
}

}  // namespace

RowStream JoinHistories(const std::vector<TableSnapshot>& snapshots,
                        const std::vector<std::string>& on) {
  if (snapshots.size() < 2) WrongCall("a timeline is of two tables or more");
  const Context& context = snapshots[0].table().context;
  std::vector<JoinedTable> tables;
  Instant from = kMinInstant;  // before which another table cannot tell what it had
  for (const TableSnapshot& snapshot : snapshots) {
    const JoinedTable& added = tables.emplace_back(snapshot, tables.empty());
    if (tables.size() > 1)
      from = std::max(from, added.state.forgotten.expired_before.value_or(kMinInstant));
  }
  // A table with no zone agrees with any, so it is not enough to compare each with the first.
  for (const JoinedTable& one : tables) {
    for (const JoinedTable& other : tables) RequireSameClock(one, other);
  }
  std::vector<Link> links = LinksOf(tables, on);
  int64_t room = context.memory().held_histories();
  for (Link& link : links) link.held = HeldWhole(context, link.other->Versions(kMinInstant), room);

  JoinKey key{tables[0].definition.KeyColumns()};
  for (const size_t place : key.places) key.columns.push_back(tables[0].definition.columns[place]);
  Tasks<Batch> versions = tables[0].Versions(from);
  std::vector<size_t> firsts(links.size());  // where each one's columns come to be
  size_t width = tables[0].shown.size();
  bool is_in_order = false;
  for (size_t i = 0; i < links.size(); ++i) {
    const Link& link = links[i];
    if (link.held) continue;
    Tasks<Batch> cut = InKeyOrder(context, std::exchange(versions, nullptr), link.own);
    versions = OverlayInOrder(context, std::move(cut),
                              InKeyOrder(context, link.other->Versions(kMinInstant), link.theirs),
                              link.other->added());
    firsts[i] = std::exchange(width, width + link.other->added().size());
    is_in_order = link.own == key;
  }
  if (!is_in_order)
    versions = Then(InKeyOrder(context, std::exchange(versions, nullptr), key), WithoutKeys);
  std::vector<size_t> places(tables[0].shown.size());
  std::iota(places.begin(), places.end(), 0);
  for (size_t i = 0; i < links.size(); ++i) {
    const std::vector<Column> added = links[i].other->added();
    if (const auto held = std::exchange(links[i].held, std::nullopt)) {
      versions = Overlay(context, std::move(versions), links[i].own, *held, links[i].theirs, added);
      firsts[i] = std::exchange(width, width + added.size());
    }
    for (size_t column = 0; column < added.size(); ++column) places.push_back(firsts[i] + column);
  }

  const auto finest = std::ranges::max_element(
      tables, {}, [](const JoinedTable& each) { return each.state.time_model().grain; });
  const Schema schema = TimelineSchema(tables, finest->definition);
  return {schema, Then(versions, [schema, places,
                                  time_model = finest->state.time_model()](const Batch& batch) {
            std::vector<Array> columns;
            for (const size_t place : places) columns.push_back(batch->columns()[place]);
            for (const HiddenColumn part : {HiddenColumn::kStart, HiddenColumn::kEnd})
              columns.push_back(ShownTimes(time_model, ToNumbers(*ColumnOf(*batch, part)),
                                           part == HiddenColumn::kEnd));
            return MakeBatch(schema->field_names(), columns);
          })};
}

RowStream JoinHistories(const TableSnapshot& first, const TimelineOptions& options) {
  std::vector<TableSnapshot> snapshots = {first};
  for (const std::string& other : options.others)
    snapshots.emplace_back(TableHandle{OpenFileTree(other), first.table().context});
  return JoinHistories(snapshots, options.on);
}

}  // namespace zipchain
