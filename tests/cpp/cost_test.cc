// What a command reads and rewrites, counted in files, requests and bytes.
#include <gmock/gmock.h>

#include "cpp/helpers.h"
#include "maintenance/maintenance.h"
#include "publish/publish.h"
#include "query/query.h"
#include "table/log/ledger.h"

namespace zipchain::test {
namespace {

using testing::Contains;
using testing::Each;
using testing::Not;
using testing::StartsWith;

class Cost : public testing::Test {
 protected:
  void SetUp() override {
    CreateTable(table, {.key = {"id"}});
    Lines rows = {"id,v"};
    for (int key = 0; key < 200; ++key) rows.push_back(Cat(key, ",first"));
    LoadLines(table, Day(0), rows);
    for (int day = 1; day <= 100; ++day)
      LoadLines(table, Day(day), {"id,v", Cat(day, ",second"), Cat("0,", day)});
    storage->opened.clear();
  }

  static std::string Day(int number) { return FormatDate((18'993 + number) * kDay); }

  int64_t Opened(std::string_view folder) const {
    return std::ranges::count_if(storage->opened,
                                 [&](const std::string& name) { return name.starts_with(folder); });
  }

  std::shared_ptr<MemoryStorage> storage = std::make_shared<MemoryStorage>();
  TableHandle table = TableOn(storage, 1, {});
};

TEST_F(Cost, ADayReadsNoStoredRowAndOneLogEntry) {
  LoadLines(table, Day(101), {"id,v", "7,third"});
  EXPECT_THAT(storage->opened, Contains(StartsWith("statements/")));
  EXPECT_THAT(storage->opened, Each(Not(StartsWith("rows/"))));
  EXPECT_EQ(Opened("log/"), 1);
  EXPECT_EQ(Opened("ledger/"), 0);
}

TEST_F(Cost, OnlyAPartialRowOrOneBeforeItReadsStoredRows) {
  const auto rows_read_by = [&](int day, const Lines& lines, const LoadOptions& options = {}) {
    storage->opened.clear();
    LoadLines(table, Day(day), lines, options);
    return Opened("rows/");
  };
  EXPECT_EQ(rows_read_by(103, {"id", "150"}, {.partial = "absent"}), 1);
  EXPECT_EQ(rows_read_by(104, {"id,v", "150,after"}), 0);
  EXPECT_EQ(rows_read_by(101, {"id,v", "151,of another key"}), 0);
  EXPECT_EQ(rows_read_by(102, {"id,v", "150,before"}), 2);
}

TEST_F(Cost, ACorrectionReadsNoStoredRow) {
  LoadLines(table, Day(2), {"id,v", "7,third"}, {.rerun = Rerun::kReplace});
  EXPECT_EQ(Opened("rows/"), 0);
}

TEST_F(Cost, RunsEndsAndTheLogEntryStayFew) {
  const TableState state = CommitLog(*storage).Head();
  EXPECT_EQ(Verify(table).notices, Lines());
  EXPECT_LE(state.runs.size(), 12);
  EXPECT_LE(state.ends.size(), 12);
  EXPECT_LE(state.recent.loads.size(), 48);
  EXPECT_LE(ReadRowsFiles(*storage, state).size(), 16);
  EXPECT_EQ(storage->List("definitions").size(), 1);
}

TEST_F(Cost, AmendmentsOfOneDateWriteAndReadTheLedgerInProportion) {
  const auto amend = [&](int first, int end) {
    for (int key = first; key < end; ++key)
      LoadLines(table, Day(101), {"id,v", Cat(key, ",amended")}, {.rerun = Rerun::kAmend});
  };
  amend(1000, 1060);
  storage->opened.clear();
  const size_t archives = storage->List("ledger").size();
  amend(1060, 1160);
  EXPECT_LE(storage->List("ledger").size() - archives, 4);
  EXPECT_LE(Opened("ledger/"), 8);
  EXPECT_LE(CommitLog(*storage).Head().recent.loads.size(), 48);
}

TEST_F(Cost, APublishFindsWhatChangedWithoutAScan) {
  const auto folder = std::make_shared<MemoryStorage>();
  Publish(table, {folder, "out"}, {});
  LoadLines(table, Day(101), {"id,v", "7,second"});
  storage->opened.clear();
  EXPECT_EQ(Publish(table, {folder, "out"}, {}).written, Lines());
  EXPECT_LE(Opened("rows/"), 2);
}

TEST_F(Cost, OneKeyReadsOnlyTheFilesOfItsVersions) {
  EXPECT_EQ(History(table, {.key_values = {"50"}}).size(), 2);
  EXPECT_EQ(Opened("rows/"), 2);
}

TEST_F(Cost, AnEarlyDateSkipsLaterFiles) {
  EXPECT_EQ(History(table, {.as_of = Day(0)}).size(), 200);
  EXPECT_EQ(Opened("rows/"), 1);
}

TEST_F(Cost, AfterCompactionThePresentSkipsThePast) {
  Compact(table);
  const TableState state = CommitLog(*storage).Head();
  EXPECT_GT(CountOf(state.cold), 100);
  storage->opened.clear();
  EXPECT_EQ(History(table, {.current = true}).size(), 200);
  EXPECT_EQ(Opened("rows/") + Opened("ends/"), 1);
  LoadLines(table, Day(101), {"id,v", "7,third"});
  EXPECT_THAT(storage->opened, Not(Contains(state.cold.at(0).name)));
}

TEST_F(Cost, RenamingAndAddingColumnsRewriteNothing) {
  const Lines before = History(table, {.select = {"id"}});
  storage->opened.clear();
  RenameColumn(table, "v", "w");
  EXPECT_EQ(LoadLines(table, Day(101), {"id,v,extra", "7,second,"}, {.evolve = true}).counts.opened,
            0);
  EXPECT_EQ(Opened("rows/"), 0);
  EXPECT_EQ(History(table, {.select = {"id"}}), before);
}

TEST_F(Cost, ALargeDayMergesNoRows) {
  for (int day = 101; day < 111; ++day) {
    Lines rows = {"id,v"};
    for (int key = 0; key < 9000; ++key) rows.push_back(Cat(key, ",", day));
    LoadLines(table, Day(day), rows);
  }
  EXPECT_EQ(Opened("rows/"), 0);
}

TEST_F(Cost, ReplacingOneLoadAgainAndAgainDoesNotGrowTheEntry) {
  for (int i = 0; i < 100; ++i)
    LoadLines(table, Day(101), {"id,v", Cat("7,", i)}, {.rerun = Rerun::kReplace});
  EXPECT_THAT(storage->Read(CommitLog::EntryName(table.log().HeadNumber())),
              testing::HasSubstr(R"("dropped":[[102,200]])"));
}

TEST_F(Cost, ASmallLoadReadsLittleOfManyErasedKeys) {
  Lines keys = {"id"};
  for (int key = 1000; key < 21'000; ++key) keys.push_back(Cat(key));
  Erase(table, {.keys = InputOf(keys), .forever = true});
  *storage->bytes_read = 0;
  EXPECT_EQ(LoadLines(table, Day(101), {"id,v", "7,third", "1234,back"}).counts.blocked, 1);
  EXPECT_LT(*storage->bytes_read, table.log().Head().forgotten.erased.at(0).bytes / 5);
}

TEST(CostOfNumbers, GrowsWithTheVersionsAndNotWithTheirSquare) {
  const auto bytes_read = [](int versions_of_key) {
    const auto storage = std::make_shared<MemoryStorage>();
    const TableHandle table = TableOn(storage, 1, {.row_group_rows = 100});
    CreateTable(table, {.key = {"id"}, .drop = {"at"}, .grain = "timestamp"});
    Lines rows = {"id,v,at"};
    for (int i = 0; i < 20 * versions_of_key; ++i)
      rows.push_back(
          Cat(i % 20, ",", (i / 20) + 1, ",", FormatTime((18'993 * kDay) + (i * kSecond))));
    LoadLines(table, "2022-01-01", rows, {.time_column = "at"});
    *storage->bytes_read = 0;
    const RowStream read = PlannedScan(TableSnapshot(table), {.with = {"version"}}).Open();
    const Lines lines = LinesOf(table.context, read, {"v", "version"});
    EXPECT_EQ(std::ssize(lines), 20 * versions_of_key);
    for (const std::string& line : lines) EXPECT_EQ(Split(line, ",")[0], Split(line, ",")[1]);
    const int64_t with_numbers = storage->bytes_read->exchange(0);
    LinesOf(table.context, PlannedScan(TableSnapshot(table), {}).Open());
    return with_numbers - *storage->bytes_read;
  };
  EXPECT_LE(bytes_read(400), 5 * bytes_read(100));
}

// A commit a minute, with each key amended many times on one date.
TEST(CostOfManyCommits, StaysNearThatOfFew) {
  const auto storage = std::make_shared<MemoryStorage>();
  const auto folder = std::make_shared<MemoryStorage>();
  const auto table = [&] { return TableOn(storage, 1, {.recent_loads = 4}); };
  CreateTable(table(), {.key = {"id"}});
  int loads = 0;
  const auto amend = [&] {
    ++loads;
    LoadLines(table(), "2022-01-01", {"id,v", Cat(loads % 10, ",", loads)},
              {.rerun = Rerun::kAmend});
  };
  const std::vector<std::function<void()>> commands = {
      amend, [&] { Publish(table(), {folder, "out"}, {.format = "iceberg", .keep = "0d"}); },
      [&] { History(table(), {.current = true}); },
      [&] { IsCompactionDue(table(), table().log().Head()); }};
  const auto requests_after = [&](int commits) {
    while (loads < commits) amend();
    commands[1]();
    storage->listed.clear();
    std::vector<int64_t> requests(commands.size());
    for (size_t i = 0; i < 8 * commands.size(); ++i) {
      storage->opened.clear();
      storage->stats = 0;
      commands[i % commands.size()]();
      requests[i % commands.size()] += std::ssize(storage->opened) + storage->stats;
    }
    EXPECT_THAT(storage->listed, Each("log/boundary"));
    return requests;
  };
  const std::vector<int64_t> early = requests_after(50);
  const std::vector<int64_t> late = requests_after(600);
  // The files of each list grow with the logarithm of the commits.
  for (size_t i = 0; i < commands.size(); ++i) EXPECT_LE(late[i], 2 * early[i]) << i;

  // A read needs no load, and a publish needs no entry between the last one's and the newest.
  for (int i = 0; i < 30; ++i) amend();
  storage->opened.clear();
  commands[1]();
  commands[2]();
  EXPECT_THAT(storage->opened, Each(Not(testing::EndsWith(".loads"))));
  const std::set<std::string> opened(storage->opened.begin(), storage->opened.end());
  EXPECT_LE(std::ranges::count_if(opened, [](const auto& name) { return name.ends_with(".json"); }),
            3);
}

}  // namespace
}  // namespace zipchain::test
