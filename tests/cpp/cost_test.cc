// What a command reads and rewrites, counted in files.
#include <gmock/gmock.h>

#include "cpp/helpers.h"
#include "maintenance/maintenance.h"
#include "publish/publish.h"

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

}  // namespace
}  // namespace zipchain::test
