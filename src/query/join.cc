// The facts' keys and times are held in memory, as many as fit, and a scan of the versions looks
// them up. What it finds is sorted back into the order of the facts, and laid beside them.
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
#include "query/presenter.h"
#include "query/query.h"
#include "sort/batch_sorter.h"
#include "table/scan.h"
#include "table/spans.h"
#include "values/sort_key.h"

namespace zipchain {
namespace {

// A fact is held as a statement whose row is its ordinal.
class FactIndex {
 public:
  explicit FactIndex(const std::vector<Statement>& facts)
      : shift_(64 - static_cast<int>(std::bit_width(facts.size() / 2 | 1))),
        starts_((size_t{1} << (64 - shift_)) + 1),
        facts_(facts.size()) {
    for (const Statement& fact : facts) {
      ++starts_[fact.hash_high >> shift_];
      instants_.Include(fact.instant);
    }
    std::inclusive_scan(starts_.begin(), starts_.end(), starts_.begin());
    for (const Statement& fact : facts) facts_[--starts_[fact.hash_high >> shift_]] = fact;
    for (size_t i = 0; i + 1 < starts_.size(); ++i) {
      std::ranges::sort(facts_.begin() + starts_[i], facts_.begin() + starts_[i + 1], {}, PlaceOf);
    }
  }

  Period period() const { return {instants_.least, instants_.most}; }

  // Calls found(version, ordinal) for each fact that meets one of the versions.
  template <typename Found>
  void Match(const std::vector<KeyHash>& keys, const std::vector<Span>& spans,
             const Found& found) const {
    constexpr int32_t kAhead = 8;
    const auto bucket = [&](int32_t i) {
      return &starts_[keys[std::min<size_t>(i, keys.size() - 1)].high >> shift_];
    };
    for (int32_t i = 0; i < std::ssize(keys); ++i) {
      __builtin_prefetch(bucket(i + (2 * kAhead)));
      __builtin_prefetch(facts_.data() + *bucket(i + kAhead));
      const auto end = facts_.begin() + bucket(i)[1];
      auto fact = std::ranges::lower_bound(facts_.begin() + *bucket(i), end,
                                           std::pair(keys[i], spans[i].start), {}, PlaceOf);
      for (; fact != end && PlaceOf(*fact) < std::pair(keys[i], spans[i].end); ++fact)
        found(i, fact->row);
    }
  }

 private:
  static std::pair<KeyHash, Instant> PlaceOf(const Statement& fact) {
    return {fact.key(), fact.instant};
  }

  int shift_;
  std::vector<uint32_t> starts_;  // of the facts whose hashes begin with each number
  std::vector<Statement> facts_;
  Bounds<Instant> instants_;
};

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

TableHints HintsOf(const std::vector<Column>& key) {
  TableDefinition definition{.columns = key};
  definition.options.key = definition.Names();
  return HintsOf(definition);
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
        source_(table.context, input, HintsOf(key_)),
        columns_(ColumnsOf(source_.files())) {
    for (const Column& part : key_) RequireColumn(source_.files(), part, "--on");
    RequireColumn(source_.files(), at_, "--at");
    for (const Column& part : key_) RequireExactKey(source_.files(), part);
    // A day with no facts still has their columns, if anything names them.
    if (columns_.empty()) columns_ = ColumnsOf(source_.empty_files());
    if (columns_.empty()) columns_ = key_;
  }

  Schema MakeSchema() const {
    arrow::FieldVector fields;
    for (const Column& column : columns_) fields.push_back(arrow::field(column.name, column.type));
    std::vector<std::string> taken = arrow::Schema(fields).field_names();
    for (const auto& field : presenter_.schema()->fields()) {
      std::string name = field->name();
      while (FindName(taken, name) ||
             (name != field->name() && FindName(presenter_.schema()->field_names(), name)))
        name.insert(0, "dim_");
      taken.push_back(name);
      fields.push_back(field->WithName(name));
    }
    return arrow::schema(fields);
  }

  void Match(JoinedStream& joined) {
    const Context& context = table_.context;
    const size_t capacity =
        std::min<int64_t>(context.memory() / 5 / int64_t{sizeof(Statement)}, INT32_MAX);
    BatchSorter sorter(context);
    std::vector<Statement> facts;
    const auto is_needed = [&](const std::string& name) {
      return at_.AnswersTo(name) ||
             std::ranges::any_of(key_, [&](const Column& part) { return part.AnswersTo(name); });
    };
    const auto next = source_.InOrder({"reading facts", is_needed});
    Pipeline<std::vector<Statement>> parts(
        context, [&]() -> std::function<std::vector<Statement>()> {
          auto batch = next();
          if (!batch) return {};
          joined.facts += batch->rows->num_rows();
          return [this, batch = std::move(*batch)] { return FactsIn(batch); };
        });
    int64_t matched = 0;
    while (const auto part = parts.Next()) {
      Append(facts, *part);
      if (facts.size() >= capacity) matched += MatchHeld(facts, sorter);
    }
    if (!facts.empty()) matched += MatchHeld(facts, sorter);
    joined.unmatched = joined.facts - matched;
    matches_.emplace(context, Then(sorter.Finish(), WithoutKeys));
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
  std::vector<Statement> FactsIn(const InputBatch& batch) const {
    const auto at = NameIn(*batch.file, at_);
    if (!at) return {};
    const std::vector<Instant> instants = InstantsIn(batch, *at, state_.timeline(), zone_);
    const std::vector<Array> parts = ValuesIn(batch, key_, zone_);
    const std::vector<KeyHash> keys = HashKeys(parts, state_.definition.seed);
    std::vector<Statement> facts;
    for (int64_t i = 0; i < std::ssize(keys); ++i) {
      if (instants[i] == kNoInstant ||
          std::ranges::any_of(parts, [i](const Array& part) { return part->IsNull(i); }))
        continue;
      facts.push_back({keys[i].high, keys[i].low, 0, instants[i], 0, batch.first + i});
    }
    return facts;
  }

  int64_t MatchHeld(std::vector<Statement>& facts, BatchSorter& sorter) const {
    const FactIndex index(std::exchange(facts, {}));
    const auto most_rows = static_cast<size_t>(2 * table_.context.tuning().row_group_rows);
    std::atomic<int64_t> matched = 0;
    const ScanSelection selection{.columns = presenter_.columns(), .period = index.period()};
    ForEachBatch(table_.context, Scan(table_, state_, selection, "matching"),
                 [&](int /*worker*/, const Batch& versions) {
                   const Batch shown = presenter_.Show(*versions);
                   std::vector<std::pair<int64_t, int32_t>> found;
                   const auto flush = [&] {
                     matched += std::ssize(found);
                     AddMatches(shown, std::exchange(found, {}), sorter);
                   };
                   index.Match(HashKeys(presenter_.KeyOf(*versions), state_.definition.seed),
                               SpansOf(*versions), [&](int32_t version, int64_t ordinal) {
                                 found.emplace_back(ordinal, version);
                                 if (found.size() == most_rows) flush();
                               });
                   flush();
                 });
    return matched;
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
