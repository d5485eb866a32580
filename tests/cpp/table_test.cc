// The services of table/ beyond what the random test asks of them.
#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <gmock/gmock.h>

#include <random>

#include "cpp/helpers.h"
#include "hashing/hashing.h"
#include "import/import.h"
#include "load/apply.h"
#include "maintenance/maintenance.h"
#include "table/changes.h"
#include "table/log/ledger.h"
#include "table/rewrite.h"
#include "table/rows/row_store.h"
#include "table/rows/rows_file_reader.h"
#include "table/rows/rows_file_writer.h"
#include "table/rows/scan.h"
#include "values/convert.h"

namespace zipchain::test {
namespace {

// Of several pages, with NULLs in runs and singly, and with few values or many.
Array ColumnToPick(const Type& type, int distinct, std::mt19937_64& random) {
  Lines texts;
  std::vector<int32_t> picks;
  for (int i = 0; i < 45'000; ++i) {
    const int64_t number = static_cast<int64_t>(random() % distinct) - (distinct / 2);
    const std::string name = TypeName(*type);
    texts.push_back(name == "date" || name.starts_with("time") ? FormatDate(number * kDay)
                    : name == "boolean"                        ? Cat(number & 1)
                    : name == "tinyint"                        ? Cat(number % 100)
                    : name == "array<int>"                     ? Cat("[", number, "]")
                    : name == "binary"                         ? Hex(number)
                                                               : Cat(number));
    picks.push_back((i / 700) % 5 == 0 || random() % 9 == 0 ? -1 : i);
  }
  return Convert(Take(FromTexts(texts), picks), type, {Zone("UTC")});
}

TEST(RowStore, PicksFromPagesWhatAWholeReadGives) {
  std::mt19937_64 random(2);
  std::vector<Column> columns;
  std::vector<Array> values;
  for (const char* name :
       {"boolean", "tinyint", "int", "bigint", "float", "double", "decimal(9,2)", "decimal(18,2)",
        "decimal(30,2)", "string", "binary", "date", "timestamp", "timestamp(9)",
        "timestamp with local time zone", "array<int>"}) {
    for (const int distinct : {1, 7, 100'000}) {
      columns.push_back({.id = static_cast<int>(columns.size()) + 1,
                         .name = Cat("c", columns.size()),
                         .type = ParseType(name)});
      values.push_back(ColumnToPick(columns.back().type, distinct, random));
    }
  }
  std::vector<RowInterval> intervals;
  for (RowId row = 0; row < values[0]->length(); ++row)
    intervals.push_back({2 * row, row % 3, kOpenEnd});
  const auto storage = std::make_shared<MemoryStorage>();
  StagedFiles staging(storage, 1);
  RowsFileWriter writer(Context({.threads = 1}), staging, columns);
  writer.Add(WithIntervals(columns, values, intervals));
  const std::vector<RowsFile> files = writer.Finish();

  for (const int gap : {3, 200, 30'000}) {
    std::vector<int32_t> places;
    std::vector<RowId> rows;
    for (auto place = static_cast<int32_t>(random() % gap); place < std::ssize(intervals);
         place += 1 + static_cast<int32_t>(random() % gap)) {
      places.push_back(place);
      Append(rows, std::array{intervals[place].row, intervals[place].row + 1});
    }
    const Batch found = Decode(RowStore(storage, files).Rows(columns, rows)()());
    const Batch expected = Take(WithIntervals(columns, values, intervals), places);
    for (int i = 0; i < expected->num_columns(); ++i)
      EXPECT_TRUE(found->column(i)->Equals(expected->column(i)))
          << expected->schema()->field(i)->ToString() << " " << gap;
  }
}

class Services : public testing::Test {
 protected:
  void SetUp() override {
    CreateTable(table, {.key = {"id"}, .no_compare = {"note"}});
    for (int day = 1; day <= 5; ++day)
      LoadLines(table, Cat("2022-01-0", day),
                {"id,v,note", Cat("1,", day, ",x"), Cat(day + 1, ",new,x")});
  }

  // Another command commits just before the rewrite would.
  void RewriteBeside(const std::function<void()>& rewrite, const Lines& load) {
    storage->hook = [&, ran = false](std::string_view operation) mutable {
      if (operation == "commit" && !std::exchange(ran, true)) LoadLines(table, "2022-01-06", load);
    };
    rewrite();
    storage->hook = nullptr;
    EXPECT_EQ(Verify(table).faults, Lines());
  }

  std::shared_ptr<MemoryStorage> storage = std::make_shared<MemoryStorage>();
  TableHandle table = TableOn(storage);
};

TEST_F(Services, ARewriteLeavesOutKeysAlsoOfLoadsThatLandMeanwhile) {
  RewriteBeside([&] { Erase(table, {.key_values = {"1"}}); },
                {"id,v,note", "1,late,x", "2,late,x"});
  EXPECT_EQ(History(table, {.key_values = {"1"}}), Lines());
  EXPECT_EQ(History(table).size(), 6);
}

TEST_F(Services, ARewriteMapsRowsAlsoOfLoadsThatLandMeanwhile) {
  RewriteBeside([&] { Alter(table, {.remove = {"note"}}); }, {"id,v,note", "1,late,x"});
  EXPECT_EQ(History(table).size(), 11);
  for (const RowsFile& file : ReadRowsFiles(*storage, CommitLog(*storage).Head()))
    EXPECT_EQ(RowsFileReader(*storage, file).StoredColumns().size(), 2);
}

TEST_F(Services, ARewriteKeepsTheFilesThatHaveNothingToLose) {
  const auto new_files = [&](const std::function<void()>& rewrite) {
    const MemoryStorage::Files before = storage->files();
    rewrite();
    std::multiset<std::string> folders;
    for (const auto& [name, content] : storage->files()) {
      if (!before.contains(name)) folders.insert(Parent(name));
    }
    return std::pair(folders.count("rows"), folders.count("statements"));
  };
  // One file of statements, and the list of erased keys.
  EXPECT_EQ(new_files([&] { Erase(table, {.key_values = {"6"}}); }), std::pair(1UL, 2UL));
  EXPECT_EQ(new_files([&] { Alter(table, {.comments = {"v=a value"}}); }), std::pair(0UL, 0UL));
  EXPECT_EQ(new_files([&] { Alter(table, {.overwrite = {"v"}}); }).first, 0);
}

TEST_F(Services, ChangesPassOverACompactionAndAreUnknownAfterAVacuum) {
  Compact(table);
  storage->opened.clear();
  EXPECT_TRUE(ForEachChange(table, 5, CommitLog(*storage).Head(),
                            [](auto changes) { ADD_FAILURE() << changes.size(); }));
  EXPECT_THAT(storage->opened, testing::Not(testing::Contains(testing::StartsWith("rows/"))));
  Vacuum(table, 0, false);
  EXPECT_FALSE(ForEachChange(table, 5, CommitLog(*storage).Head(),
                             [](auto changes) { ADD_FAILURE() << changes.size(); }));
}

TEST(Compaction, PartsTheVersionsOfALargeImportedFile) {
  const TableHandle table = TableOn(std::make_shared<MemoryStorage>());
  CreateTable(table, {.key = {"id"}});
  Lines rows = {"id,v,start_date,end_date"};
  for (int key = 0; key < 6; ++key)
    Append(rows, Lines{Cat(key, ",a,2022-01-01,2022-01-01"), Cat(key, ",b,2022-01-02,9999-12-31")});
  Import(table, InputOf(rows), {});
  Compact(table);
  for (const RowsFile& file : ReadRowsFiles(*table.storage, table.log().Head()))
    EXPECT_EQ(file.ends.least, file.ends.most);
}

}  // namespace
}  // namespace zipchain::test
