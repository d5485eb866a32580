// Old rows that are rebuilt from their successors, against the same rows as a scan reads them.
#include "table/rebuild.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <gmock/gmock.h>

#include <numeric>

#include "cpp/counting_tree.h"
#include "cpp/helpers.h"
#include "cpp/random_arrays.h"
#include "cpp/seeds.h"
#include "hashing/hashing.h"
#include "load/apply.h"
#include "maintenance/maintenance.h"
#include "publish/publish.h"
#include "query/query.h"

namespace zipchain::test {
namespace {

void LoadBatch(const TableHandle& table, int day, const Batch& rows, const LoadOptions& options) {
  Apply(table, {{.stream = Unwrap(arrow::RecordBatchReader::Make({rows}))},
                FormatDate((19'000 + day) * kDay),
                options});
}

// Each column takes its values from a few, among which are those that differ with one hash. Loads
// change any columns of some keys, and the table's columns are added, widened, altered and removed.
class RebuildTrial {
 public:
  explicit RebuildTrial(int64_t seed) : random_(seed) {
    Tuning tuning = kTiny;
    tuning.row_group_rows = Below(2) == 0 ? 8 : 64;
    tuning.page_rows = 1 + Below(8);
    table_ = TableOn(storage_, 1 + Below(2), tuning);
    CreateTable(table_, {.key = {"id", "login:nocase", "weight"},
                         .types = "id:bigint,weight:double",
                         .no_compare = {"uncompared"},
                         .overwrite = {"overwritten"}});
    for (const Type& type : FlatTypes())
      AddSource(Cat("c", sources_.size()), RandomArray(type, 4, random_));
    AddSource("login", arrow::utf8(), R"(["ann", "Ann", "ANN"])");
    AddSource("weight", arrow::float64(), "[0.0, -0.0]");
    AddSource("uncompared", arrow::utf8(), R"(["a", "b", null])");
    AddSource("overwritten", arrow::int32(), "[1, 2, null]");
    AddSource("narrow", arrow::int32(), "[1, 2, null]");
    AddSource("single", arrow::float32(), "[0.0, -0.0, NaN, 0.1, 3, null]");
    AddSource("double", arrow::float64(), "[0.0, -0.0, NaN, 0.1, 3, null]");
    AddSource("map", ParseType("map<string,int>"),
              R"([[["a", 1], ["b", 2]], [["b", 2], ["a", 1]], [], null])");
    AddSource("floats", ParseType("array<struct<x:double>>"),
              R"([[{"x": 0.0}], [{"x": -0.0}], [null], null])");
    AddSource("nested", ParseType("struct<a:int,b:array<string>>"),
              R"([{"a": 1, "b": ["x"]}, {"a": null, "b": []}, {"a": null, "b": null}, null])");
  }

  const std::string& story() const { return story_; }

  void Run() {
    std::vector<int32_t> all(kKeys);
    std::iota(all.begin(), all.end(), 0);
    Load(all, 0);
    for (int step = 0; step < 8 && !testing::Test::HasFailure(); ++step) {
      if (Below(3) == 0) Reshape();
      std::vector<int32_t> keys;
      std::ranges::sample(all, std::back_inserter(keys), 1 + Below(6), random_);
      // Some days come late, between two others.
      const int day = Below(5) == 0 ? (2 * step) + 1 : (2 * step) + 4;
      Load(keys, day);
      Compare(day, day);
      Compare(1 + Below(day), day + Below(4));
    }
    EXPECT_GT(probes_, 0) << "no row was rebuilt";
  }

 private:
  static constexpr int kKeys = 48;

  struct Source {
    std::string name;
    Array values;
    std::vector<int32_t> of_key;
  };

  int Below(int64_t limit) { return static_cast<int>(random_() % limit); }

  void AddSource(const std::string& name, const Type& type, const std::string& json) {
    AddSource(name, ArrayOf(type, json));
  }
  void AddSource(const std::string& name, const Array& values) {
    Source& source = sources_.emplace_back(Source{name, values});
    for (int key = 0; key < kKeys; ++key) source.of_key.push_back(Below(values->length()));
  }
  Source& Named(const std::string& name) {
    return *std::ranges::find(sources_, name, &Source::name);
  }

  void Load(const std::vector<int32_t>& keys, int day) {
    const bool is_partial = day > 0 && Below(4) == 0;
    story_ += Cat("day ", day, ": ", keys.size(), is_partial ? " partial rows\n" : " rows\n");
    Lines names = {"id"};
    std::vector<Array> columns = {FromNumbers({keys.begin(), keys.end()}, arrow::int64())};
    for (Source& source : sources_) {
      std::vector<int32_t> picks;
      for (const int32_t key : keys) {
        if (Below(5) == 0) source.of_key[key] = Below(source.values->length());
        picks.push_back(source.of_key[key]);
      }
      if (is_partial && source.name.starts_with('c') && Below(2) == 0) continue;
      names.push_back(source.name);
      columns.push_back(Take(source.values, picks));
    }
    LoadBatch(table_, day, MakeBatch(names, columns),
              {.evolve = true, .partial = is_partial ? "absent" : ""});
  }

  void Reshape() {
    const std::string some = Cat("c", Below(std::ssize(FlatTypes())));
    const auto widen = [&](const std::string& name, const Type& type) {
      Named(name).values = Cast(Named(name).values, type);
    };
    const std::vector<std::pair<std::string, std::function<void()>>> steps = {
        {"add a column",
         [&] { AddSource(Cat("new", story_.size()), arrow::int64(), "[7, 8, null]"); }},
        {"widen", [&] { widen("narrow", arrow::int64()), widen("single", arrow::float64()); }},
        {"remove " + some, [&] { Alter(table_, {.remove = {some}}); }},
        {"do not compare " + some, [&] { Alter(table_, {.no_compare = {some}}); }},
        {"compare", [&] { Alter(table_, {.compare = {"uncompared"}}); }},
        {"retype", [&] { Alter(table_, {.types = "narrow:decimal(22,2)"}); }},
        {"compact", [&] { Compact(table_); }}};
    // A column may be gone, or have its role already.
    const auto& [words, step] = steps[Below(std::ssize(steps))];
    story_ += words + (Guard(step).ok() ? "\n" : ": refused\n");
  }

  Batch Sorted(const Tasks<Batch>& tasks) const {
    std::vector<Batch> batches;
    Pipeline pipeline(table_.context, tasks);
    while (const auto batch = pipeline.Next()) {
      if (*batch) batches.push_back(Decode(*batch));
    }
    if (batches.empty()) return nullptr;
    const Batch all = Concatenate(batches);
    const std::vector<RowInterval> intervals = IntervalsOf(*all);
    std::vector<int32_t> order(intervals.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int32_t i) { return intervals[i]; });
    return Take(all, order);
  }

  // Of the versions that start or end on these days.
  void Compare(int first, int last) {
    const TableSnapshot snapshot(table_);
    std::vector<Column> columns = snapshot.state().definition.columns;
    if (Below(2) == 0)
      std::erase_if(columns, [&](const Column& /*column*/) { return Below(4) == 0; });
    const Bounds<Instant> days = {(19'000 + first) * kDay, (19'000 + last) * kDay};
    const ScanSelection selection{.columns = columns,
                                  .keep = KeepIf([days](const RowInterval& version) {
                                    return days.Holds(version.start) || days.Holds(version.end);
                                  })};
    const Batch expected = Sorted(Scan(table_, snapshot.state(), selection));

    // So little memory makes many rounds, and leaves rows whose values outgrow a batch.
    TableHandle table = table_;
    if (Below(4) == 0) table.context = table.context.WithMemory(10'000);
    storage_->opened.clear();
    const Batch rebuilt =
        Sorted(ReadRebuilding(table, snapshot.state(), snapshot.rows(), columns,
                              FindVersions(table, snapshot.state(), selection, "")));
    probes_ += std::ranges::count_if(
        storage_->opened, [](const std::string& name) { return name.starts_with("statements/"); });

    ASSERT_EQ(rebuilt == nullptr, expected == nullptr);
    const auto exactly = arrow::EqualOptions().nans_equal(true).signed_zeros_equal(false);
    for (int i = 0; expected && i < expected->num_columns(); ++i) {
      ASSERT_TRUE(rebuilt->column(i)->Equals(expected->column(i), exactly))
          << expected->column_name(i) << ": " << rebuilt->column(i)->ToString() << " is not "
          << expected->column(i)->ToString();
    }
  }

  Random random_;
  std::shared_ptr<MemoryStorage> storage_ = std::make_shared<MemoryStorage>();
  TableHandle table_ = TableOn(storage_);
  std::vector<Source> sources_;
  std::string story_;
  int64_t probes_ = 0;
};

TEST(Rebuild, GivesWhatAScanDoes) { ForEachSeed<RebuildTrial>("0:20"); }

// A table of 100,000 rows with ten columns of text that does not compress, and its Iceberg folder.
class RebuildCost : public testing::Test {
 protected:
  static constexpr int64_t kRows = 100'000;
  static constexpr int kColumns = 10;

  RebuildCost() {
    CreateTable(table, {.key = {"id"}});
    Change(0, 1, [](int64_t /*key*/) { return -1; });
    Publish(table, {folder, "out"}, {.format = "iceberg"});
    for (const auto& [name, content] : memory->files())
      stored_bytes += name.starts_with("rows/") ? std::ssize(content) : 0;
  }

  void Change(int day, int64_t step, const std::function<int64_t(int64_t key)>& column_of) {
    std::vector<int64_t> keys;
    for (int64_t key = 0; key < kRows; key += step) keys.push_back(key);
    Lines names = {"id"};
    std::vector<Array> columns = {FromNumbers(keys, arrow::int64())};
    for (int column = 0; column < kColumns; ++column) {
      Lines texts;
      for (const int64_t key : keys)
        texts.push_back(
            std::to_string(Mix((key * kColumns) + column) + (column_of(key) == column ? 1 : 0)));
      names.push_back(Cat("c", column));
      columns.push_back(FromTexts(texts));
    }
    LoadBatch(table, day, MakeBatch(names, columns), {});
  }

  // The shares of the stored rows' bytes that a publish reads, and that `changes` does.
  std::pair<double, double> SharesRead() {
    storage->bytes = 0;
    EXPECT_GT(Publish(table, {folder, "out"}, {}).deleted, 0);
    const auto published = static_cast<double>(storage->bytes.exchange(0));
    const std::string date = FormatDate(19'001 * kDay);
    EXPECT_FALSE(
        LinesOf(table.context, Changes(TableSnapshot(table), {.period = {date, date}})).empty());
    const auto whole = static_cast<double>(stored_bytes);
    return {published / whole, static_cast<double>(storage->bytes) / whole};
  }

  std::shared_ptr<MemoryStorage> memory = std::make_shared<MemoryStorage>();
  std::shared_ptr<CountingTree> storage = std::make_shared<CountingTree>(memory, "rows/");
  std::shared_ptr<MemoryStorage> folder = std::make_shared<MemoryStorage>();
  TableHandle table = TableOn(storage, 1, {.row_group_rows = 1 << 14});
  int64_t stored_bytes = 0;
};

TEST_F(RebuildCost, ChangesInEveryPageReadLittleButTheirColumn) {
  Change(1, 500, [](int64_t /*key*/) { return kColumns - 1; });
  // The first row group reads every column, and shows which one differs.
  EXPECT_THAT(SharesRead(), testing::Pair(testing::Lt(0.3), testing::Lt(0.3)));
}

TEST_F(RebuildCost, FewChangesReadOnlyTheirPages) {
  Change(1, 40'000, [](int64_t key) { return 9 - (key / 40'000); });
  EXPECT_THAT(SharesRead(), testing::Pair(testing::Lt(0.08), testing::Lt(0.08)));
}

TEST_F(RebuildCost, ChangesInAnyColumnReadNoByteTwice) {
  Change(1, 499, [](int64_t key) { return key % kColumns; });
  EXPECT_THAT(SharesRead(), testing::Pair(testing::Lt(1), testing::Lt(1)));
}

}  // namespace
}  // namespace zipchain::test
