// A hash join. The facts' keys and times are held in memory, and one scan of the versions looks
// them up. If they do not fit, both sides are sorted by key hash and meet a range at a time. What
// is found is sorted back into the order of the facts, and laid beside them.
#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>

#include "base/error.h"
#include "hashing/hashing.h"
#include "load/columns.h"
#include "load/instants.h"
#include "query/fact_index.h"
#include "query/presenter.h"
#include "query/query.h"
#include "sort/batch_sorter.h"
#include "sort/record_sorter.h"
#include "table/scan.h"
#include "table/spans.h"
#include "values/sizes.h"
#include "values/sort_key.h"

namespace zipchain {
namespace {

std::vector<std::string> OtherNames(const TableDefinition& definition) {
  std::vector<std::string> names = ShownNames(definition);
  std::erase_if(names, [&](const std::string& name) {
    const auto column = definition.Find(name);
    return column && definition.IsKey(*column);
  });
  return names;
}

// The key's columns under the names that the facts have for them.
std::vector<Column> FactKey(const TableDefinition& definition, const JoinOptions& options) {
  std::vector<Column> key;
  for (const size_t i : definition.KeyColumns()) key.push_back(definition.columns[i]);
  if (options.at.empty()) WrongCall("--at must name the facts' column of dates or times");
  if (!options.on.empty() && options.on.size() != key.size()) {
    WrongCall("--on must name ", key.size(), " columns, one for each part of the key");
  }
  for (size_t i = 0; i < options.on.size(); ++i)
    key[i] = {.name = std::string(Trim(options.on[i])), .type = key[i].type};
  return key;
}

TableHints HintsOf(const std::vector<Column>& key, const Input& input) {
  TableDefinition definition{.columns = key};
  definition.places = NameIndex(definition.Names());
  definition.options.key = definition.Names();
  return HintsOf(definition, input);
}

// Facts pass through as they are, even in a type that no table stores. Arrow reads every time in
// ORC as nanoseconds, which few readers of the result would take.
std::vector<Column> FactColumns(const std::vector<InputFile>& files) {
  return ColumnsOf(files, [&](const Column& column) -> Type {
    Type type;
    for (const InputFile& file : files) {
      const arrow::Field* field = FieldIn(file, column);
      if (field == nullptr) continue;
      if (file.typing != Typing::kExact || file.format == "orc" ||
          (type && !type->Equals(*field->type())))
        return nullptr;
      type = field->type();
    }
    const auto* time = dynamic_cast<const arrow::TimestampType*>(type.get());
    const bool is_finer = time != nullptr && time->unit() == arrow::TimeUnit::NANO;
    return is_finer || !Guard([&] { return StoredType(type); }).ok() ? type : nullptr;
  });
}

class Joiner {
 public:
  Joiner(const TableHandle& table, TableState state, const Input& input, const JoinOptions& options)
      : table_(table),
        state_(std::move(state)),
        key_(FactKey(state_.definition.OrDeclared(), options)),
        at_{.name = options.at},
        zone_(ZoneOf(input, state_.timeline())),
        presenter_(state_.definition.OrDeclared(), OtherNames(state_.definition.OrDeclared()),
                   true),
        source_(table.context, input, HintsOf(key_, input)),
        columns_(FactColumns(source_.files())) {
    for (const Column& part : key_) RequireColumn(source_.files(), part, "--on");
    RequireColumn(source_.files(), at_, "--at");
    for (const Column& part : key_) RequireExactKey(source_.files(), part);
    // A day with no facts still has their columns, if anything names them.
    if (columns_.empty()) columns_ = FactColumns(source_.empty_files());
    if (columns_.empty()) columns_ = key_;
  }

  Schema MakeSchema() const {
    arrow::FieldVector fields;
    for (const Column& column : columns_) fields.push_back(arrow::field(column.name, column.type));
    NameIndex taken(arrow::Schema(fields).field_names());
    const NameIndex shown(presenter_.schema()->field_names());
    for (const auto& field : presenter_.schema()->fields()) {
      std::string name = field->name();
      while ((name != field->name() && shown.Has(name)) || !taken.Add(name)) name.insert(0, "dim_");
      fields.push_back(field->WithName(name));
    }
    return arrow::schema(fields);
  }

  void Match(JoinedStream& joined) {
    const Context& context = table_.context;
    RecordSorter<Fact> facts(context, context.memory().join_facts());
    const auto is_needed = [&](const std::string& name) {
      return at_.AnswersTo(name) ||
             std::ranges::any_of(key_, [&](const Column& part) { return part.AnswersTo(name); });
    };
    const auto next = source_.InOrder({"reading facts", {is_needed}});
    Pipeline<std::vector<Fact>> parts(context, [&]() -> std::function<std::vector<Fact>()> {
      auto batch = next();
      if (!batch) return {};
      joined.facts += batch->rows->num_rows();
      return [this, batch = std::move(*batch)] { return FactsIn(batch); };
    });
    Bounds<Instant> instants;
    while (const auto part = parts.Next()) {
      for (const Fact& fact : *part) instants.Include(fact.instant);
      facts.Add(0, *part);
    }
    facts.Seal();
    BatchSorter matches(context);
    if (!instants.empty()) {
      const Tasks<Batch> versions = Scan(
          table_, state_,
          {.columns = presenter_.columns(), .period = {instants.least, instants.most}}, "matching");
      facts.count() <= held_facts() ? MatchRange(facts, kAllPlaces, context, versions, matches)
                                    : MatchSorted(facts, versions, matches);
    }
    joined.unmatched = joined.facts - matched_;
    matches_.emplace(context, Then(matches.Finish(), WithoutKeys));
    next_facts_ = source_.InOrder({"joining"});
  }

  // Each task has a stretch of one batch of facts and of one batch of matches.
  std::function<Batch()> Next(const Schema& schema) {
    if (!facts_ || done_ == facts_->rows->num_rows()) {
      auto batch = next_facts_();
      if (!batch) return {};
      values_ = ValuesIn(*batch, columns_, zone_);
      facts_ = std::move(batch);
      done_ = 0;
    }
    if (!found_ || found_->num_rows() == 0) found_ = matches_->Next().value_or(nullptr);
    const int64_t first = facts_->first + done_;
    int64_t end = facts_->first + facts_->rows->num_rows();
    std::span<const int64_t> ordinals;
    if (found_)
      ordinals = {found_->columns().back()->data()->GetValues<int64_t>(1),
                  static_cast<size_t>(found_->num_rows())};
    if (found_) end = std::min(end, ordinals.back() + 1);
    std::vector<int32_t> picks(end - first, -1);
    int32_t used = 0;
    for (; used < std::ssize(ordinals) && ordinals[used] < end; ++used)
      picks.at(ordinals[used] - first) = used;

    std::vector<Array> columns;
    for (const Array& values : values_) columns.push_back(values->Slice(done_, end - first));
    done_ += end - first;
    const Batch versions =
        found_ ? std::exchange(found_, found_->Slice(used))->Slice(0, used) : nullptr;
    return [schema, columns = std::move(columns), versions, picks = std::move(picks)]() mutable {
      for (int i = 0; std::ssize(columns) < schema->num_fields(); ++i) {
        columns.push_back(versions
                              ? Take(versions->column(i), picks)
                              : Nulls(schema->fields()[columns.size()]->type(), std::ssize(picks)));
      }
      return MakeBatch(schema->field_names(), columns);
    };
  }

 private:
  // Leaves out those with no key or no time, which match nothing.
  std::vector<Fact> FactsIn(const InputBatch& batch) const {
    const auto at = NameIn(*batch.file, at_);
    if (!at) return {};
    const std::vector<Instant> instants = InstantsIn(batch, *at, state_.timeline(), zone_);
    const std::vector<Array> parts = ValuesIn(batch, key_, zone_);
    const std::vector<KeyHash> keys = HashKeys(parts, state_.definition.seed);
    std::vector<Fact> facts;
    for (int64_t i = 0; i < std::ssize(keys); ++i) {
      if (instants[i] == kNoInstant ||
          std::ranges::any_of(parts, [i](const Array& part) { return part->IsNull(i); }))
        continue;
      facts.push_back({keys[i].high, keys[i].low, instants[i], batch.first + i});
    }
    return facts;
  }

  // They are in the sorter, in a list and in the index.
  int64_t held_facts() const {
    return (table_.context.memory().join_facts() / 2 / int64_t{sizeof(Fact)}) + 1;
  }

  std::vector<KeyHash> KeysIn(const arrow::RecordBatch& versions) const {
    return HashKeys(presenter_.KeyOf(versions), state_.definition.seed);
  }

  // The facts of a range, as many at a time as fit, meet all the versions that `versions` gives.
  // Only those of one key can be too many, and then it must give the same again.
  void MatchRange(const RecordSorter<Fact>& facts, PlaceRange range, const Context& context,
                  const Tasks<Batch>& versions, BatchSorter& matches) {
    std::vector<Fact> held;
    const auto match = [&] {
      const FactIndex index(std::exchange(held, {}));
      ForEachBatch(context, Tasks<Batch>(versions),
                   [&](int /*worker*/, const Batch& batch) { MatchBatch(index, *batch, matches); });
    };
    facts.ForEachPiece(range, [&](std::span<const Fact> piece) {
      Append(held, piece);
      if (std::ssize(held) > held_facts()) match();
    });
    if (!held.empty()) match();
  }

  void MatchSorted(const RecordSorter<Fact>& facts, const Tasks<Batch>& versions,
                   BatchSorter& matches) {
    const Context& context = table_.context;
    BatchSorter by_hash(context);
    ForEachBatch(context, versions, [&](int /*worker*/, const Batch& batch) {
      std::vector<int64_t> places;
      for (const KeyHash& key : KeysIn(*batch))
        places.push_back(static_cast<int64_t>(key.high) ^ INT64_MIN);
      by_hash.Add(batch, SortKeys({FromNumbers(std::move(places), arrow::int64())}));
    });
    ForEachBatch(context, Then(by_hash.Finish(), WithoutKeys),
                 [&](int /*worker*/, const Batch& batch) {
                   const PlaceRange range{KeysIn(*batch->Slice(0, 1))[0].high,
                                          KeysIn(*batch->Slice(batch->num_rows() - 1))[0].high};
                   MatchRange(facts, range, context.Alone(),
                              CountedTasks(1, [&](int64_t /*task*/) { return batch; }), matches);
                 });
  }

  void MatchBatch(const FactIndex& index, const arrow::RecordBatch& versions,
                  BatchSorter& matches) {
    const Batch shown = presenter_.Show(versions);
    // Each match is a copy of its version, and has an ordinal and a sort key.
    constexpr int64_t kBytesBeside = 48;
    const std::vector<int64_t> sizes = BytesOfRows(*shown);
    std::vector<std::pair<int64_t, int32_t>> found;
    int64_t bytes = 0;
    const auto flush = [&] {
      matched_ += std::ssize(found);
      AddMatches(shown, std::exchange(found, {}), matches);
      bytes = 0;
    };
    index.Match(KeysIn(versions), SpansOf(versions), [&](int32_t version, int64_t ordinal) {
      found.emplace_back(ordinal, version);
      bytes += sizes[version] + kBytesBeside;
      if (bytes >= table_.context.memory().batch()) flush();
    });
    flush();
  }

  static void AddMatches(const Batch& shown, std::vector<std::pair<int64_t, int32_t>> found,
                         BatchSorter& sorter) {
    std::ranges::sort(found);
    std::vector<int64_t> ordinals;
    std::vector<int32_t> picks;
    for (const auto& [ordinal, version] : found) {
      ordinals.push_back(ordinal);
      picks.push_back(version);
    }
    const Array order = FromNumbers(std::move(ordinals), arrow::int64());
    sorter.Add(Unwrap(Take(shown, picks)->AddColumn(shown->num_columns(), "_zc_fact", order)),
               SortKeys({order}));
  }

  TableHandle table_;
  TableState state_;
  std::vector<Column> key_;
  Column at_;
  Zone zone_;
  VersionPresenter presenter_;
  OpenedInput source_;
  std::vector<Column> columns_;

  std::atomic<int64_t> matched_ = 0;
  std::optional<Pipeline<Batch>> matches_;
  Batch found_;  // what is left of the matches at hand
  std::function<std::optional<InputBatch>()> next_facts_;
  std::optional<InputBatch> facts_;
  std::vector<Array> values_;
  int64_t done_ = 0;
};

}  // namespace

JoinedStream JoinFacts(const TableHandle& table, const Input& facts, const JoinOptions& options) {
  const auto joiner = std::make_shared<Joiner>(table, ReadNewest(*table.storage), facts, options);
  const Schema schema = joiner->MakeSchema();
  JoinedStream joined{.rows = {schema, [joiner, schema] { return joiner->Next(schema); }}};
  joiner->Match(joined);
  return joined;
}

}  // namespace zipchain
