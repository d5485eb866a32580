// Once it is known which version each fact meets, one side stays in its order and the other is
// shuffled to lie beside it: the versions, or with --unordered the facts, which are mostly
// narrower.
#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>

#include "base/error.h"
#include "query/matches.h"
#include "query/query.h"
#include "sort/packed_rows.h"
#include "sort/row_shuffle.h"
#include "values/sizes.h"

namespace zipchain {
namespace {

std::vector<std::string> JoinedNames(const TableDefinition& definition,
                                     const JoinOptions& options) {
  for (const std::string& name : options.select) {
    if (!FindName(ShownNames(definition), Trim(name))) definition.Require(name, "--select");
  }
  if (!options.select.empty()) {
    std::vector<std::string> names;
    for (const std::string& name : options.select) names.emplace_back(Trim(name));
    return names;
  }
  std::vector<std::string> names = ShownNames(definition);
  std::erase_if(names, [&](const std::string& name) {
    const auto column = definition.Find(name);
    return column && definition.IsKey(*column);
  });
  return names;
}

Schema JoinedSchema(arrow::FieldVector fields, const arrow::Schema& versions,
                    const std::string& prefix) {
  NameIndex taken(arrow::Schema(fields).field_names());
  NameIndex shown;
  for (const std::string& name : versions.field_names()) shown.Add(prefix + name);
  for (const auto& field : versions.fields()) {
    const std::string own = prefix + field->name();
    std::string name = own;
    while ((name != own && shown.Has(name)) || !taken.Add(name)) name.insert(0, "dim_");
    fields.push_back(field->WithName(name));
  }
  return arrow::schema(fields);
}

std::vector<PackedRows> PackAll(const std::vector<Array>& columns, int64_t rows) {
  std::vector<PackedRows> packed;
  for (int64_t first = 0; first < rows; first += PackedRows::kAtOnce)
    packed.emplace_back(columns, first, std::min(rows, first + PackedRows::kAtOnce));
  return packed;
}

std::string_view RowOf(const std::vector<PackedRows>& packed, int64_t row) {
  return packed[row / PackedRows::kAtOnce][row % PackedRows::kAtOnce];
}

class Joiner {
 public:
  Joiner(const TableHandle& table, const TableState& state, const Input& input,
         const JoinOptions& options)
      : context_(table.context),
        presenter_(state.definition.OrDeclared(),
                   JoinedNames(state.definition.OrDeclared(), options)),
        facts_(context_, state, input, options),
        fact_fields_(facts_.fields()),
        schema_(JoinedSchema(fact_fields_, *presenter_.schema(), options.prefix)),
        matches_(table, state, presenter_, facts_, options.earliest),
        shuffle_(context_, facts_.count()) {
    if (options.unordered && IsPackable(*arrow::struct_(fact_fields_))) {
      ShuffleFacts();
      versions_.emplace(context_, matches_.ReadVersions());
    } else {
      ShuffleVersions();
      whole_facts_.emplace(context_, facts_.ReadWhole());
    }
  }

  const Schema& schema() const { return schema_; }
  int64_t facts() const { return facts_.count(); }
  int64_t unmatched() const { return facts_.count() - matches_.count(); }

  std::function<Batch()> Next() { return versions_ ? NextByVersion() : NextByFact(); }

 private:
  void ShuffleVersions() {
    ForEachResult(context_, matches_.ReadVersions(), [&](int worker, const MatchedVersions& some) {
      if (!some.shown) return;
      const auto packed = PackAll(some.shown->columns(), some.shown->num_rows());
      matches_.ForEach(
          some, [&](int32_t row, int64_t fact) { shuffle_.Add(worker, fact, RowOf(packed, row)); });
    });
  }

  // Those that match nothing go last.
  void ShuffleFacts() {
    RecordSorter<Matches::Rank> sorted(context_, context_.memory().join_sort());
    matches_.RankFacts(sorted);
    std::atomic<int64_t> last = matches_.count();
    ForEachResult(context_, facts_.ReadWhole(), [&](int worker, const FactBatch& batch) {
      std::vector<int64_t> ranks(batch.count, -1);
      sorted.ForEachPiece(SortKeysBetween(batch.first, batch.first + batch.count - 1),
                          [&](auto piece) {
                            for (const Matches::Rank& of : piece)
                              ranks[of.fact - batch.first] = of.rank;
                          });
      int64_t spare = last.fetch_add(std::ranges::count(ranks, -1));
      const auto packed = PackAll(batch.values, batch.count);
      for (int64_t row = 0; row < batch.count; ++row)
        shuffle_.Add(worker, ranks[row] < 0 ? spare++ : ranks[row], RowOf(packed, row));
    });
  }

  // Up to `rows`. NULLs take room in a batch, though hardly any when packed.
  ShuffledRows NextShuffled(int64_t rows) {
    constexpr int64_t kCellBytes = 16;
    ShuffledRows some = shuffle_.Next(std::clamp<int64_t>(
        context_.memory().batch() / kCellBytes / schema_->num_fields(), 1, rows));
    given_ += std::ssize(some.rows);
    return some;
  }

  std::function<Batch()> NextByFact() {
    if (given_ == fact_batch_.first + fact_batch_.count) {
      auto batch = whole_facts_->Next();
      if (!batch) return {};
      fact_batch_ = std::move(*batch);
    }
    const int64_t done = given_ - fact_batch_.first;
    return [schema = schema_, shown = presenter_.schema(), columns = fact_batch_.values, done,
            versions =
                NextShuffled(std::min(fact_batch_.count - done, PackedRows::kAtOnce))]() mutable {
      for (Array& column : columns) column = column->Slice(done, std::ssize(versions.rows));
      Append(columns, UnpackRows(shown->fields(), versions.rows));
      return MakeBatch(schema->field_names(), columns);
    };
  }

  // The rows of `matched_` for the next facts, as many as make a batch.
  std::vector<int32_t> PickVersions() {
    while (row_ == std::ssize(matched_.counts)) {
      matched_ = versions_->Next().value();
      row_ = 0;
      if (matched_.shown) sizes_ = BytesOfRows(*matched_.shown);
    }
    std::vector<int32_t> picks;
    int64_t room = context_.memory().batch() / 2;
    for (int32_t row = row_; row < std::ssize(sizes_) && room > 0; ++row) {
      for (int64_t i = 0; i < matched_.counts[row] && room > 0; ++i, room -= sizes_[row] + 1)
        picks.push_back(row);
    }
    return picks;
  }

  std::function<Batch()> NextByVersion() {
    if (given_ == facts_.count()) return {};
    const bool is_matched = given_ < matches_.count();
    if (is_matched && picks_.empty()) picks_ = PickVersions();
    ShuffledRows facts = NextShuffled(is_matched ? std::ssize(picks_) : facts_.count() - given_);
    const auto used = picks_.begin() + (is_matched ? std::ssize(facts.rows) : 0);
    std::vector<int32_t> picks(picks_.begin(), used);
    picks_.erase(picks_.begin(), used);
    for (const int32_t row : picks) row_ = row + int{--matched_.counts[row] == 0};
    return [schema = schema_, fields = fact_fields_, facts = std::move(facts),
            picks = std::move(picks), shown = matched_.shown] {
      std::vector<Array> columns = UnpackRows(fields, facts.rows);
      if (!picks.empty()) Append(columns, Take(shown->columns(), picks));
      while (std::ssize(columns) < schema->num_fields())
        columns.push_back(Nulls(schema->fields()[columns.size()]->type(), std::ssize(facts.rows)));
      return MakeBatch(schema->field_names(), columns);
    };
  }

  Context context_;
  VersionPresenter presenter_;
  FactSource facts_;
  arrow::FieldVector fact_fields_;
  Schema schema_;
  Matches matches_;
  RowShuffle shuffle_;
  int64_t given_ = 0;

  std::optional<Pipeline<FactBatch>> whole_facts_;
  FactBatch fact_batch_;

  std::optional<Pipeline<MatchedVersions>> versions_;
  MatchedVersions matched_;     // whose counts go down as facts are given
  std::vector<int64_t> sizes_;  // of its rows
  int32_t row_ = 0;             // the first that has facts left
  std::vector<int32_t> picks_;
};

}  // namespace

JoinedStream JoinFacts(const TableSnapshot& snapshot, const Input& facts,
                       const JoinOptions& options) {
  const auto joiner = std::make_shared<Joiner>(snapshot.table(), snapshot.state(), facts, options);
  return {{joiner->schema(), [joiner] { return joiner->Next(); }},
          joiner->facts(),
          joiner->unmatched()};
}

}  // namespace zipchain
