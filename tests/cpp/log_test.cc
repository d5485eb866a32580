// The log of a table that has had many commits: its hint, its boundary, and what vacuum keeps of
// it.
#include <gmock/gmock.h>

#include "cpp/helpers.h"
#include "load/apply.h"
#include "maintenance/maintenance.h"
#include "publish/publish.h"
#include "table/log/boundary.h"
#include "table/log/ledger.h"

namespace zipchain::test {
namespace {

using Files = MemoryStorage::Files;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class LongLog : public testing::Test {
 protected:
  void SetUp() override { CreateTable(Table(), {.key = {"id"}}); }

  // A new handle, which has seen no commit.
  TableHandle Table() const { return TableOn(storage); }

  void Amend(int count) {
    for (; count > 0; --count, ++loads) {
      LoadLines(Table(), "2022-01-01", {"id,v", Cat(loads % 5, ",", loads)},
                {.rerun = Rerun::kAmend});
    }
  }

  std::vector<int64_t> Entries() const {
    std::vector<int64_t> commits;
    for (const auto& [name, content] : storage->files()) {
      if (const auto commit = CommitOfEntry(name)) commits.push_back(*commit);
    }
    return commits;
  }

  Lines Told() const {
    Lines lines;
    for (const CommitResult& result : ResultsOfCommits(Table()))
      lines.push_back(Cat(result.commit, result.operation, result.time, result.counts.opened));
    return lines;
  }

  // Runs `others` once, just before or after the next entry is created.
  void StallAt(std::string_view moment, const std::function<void()>& others) {
    storage->hook = [moment, others, ran = false](std::string_view operation) mutable {
      if (operation == moment && !std::exchange(ran, true)) others();
    };
  }

  std::shared_ptr<MemoryStorage> storage = std::make_shared<MemoryStorage>();
  int loads = 0;
};

TEST_F(LongLog, VacuumRemovesOldEntriesAndLogStillTellsOfThem) {
  Lines told;
  for (int round = 0; round < 12; ++round) {
    Amend(3);
    const Lines before = Told();
    ASSERT_TRUE(std::ranges::equal(told, std::span(before).first(told.size())));
    const std::vector<std::string> planned = Vacuum(Table(), 0, true).files;
    const VacuumResult result = Vacuum(Table(), 0, false);
    EXPECT_EQ(result.files, planned);
    EXPECT_THAT(Entries(), ElementsAre(result.commit - 1, result.commit));
    told = Told();
    EXPECT_EQ(Lines(told.begin(), told.end() - 1), before);
    EXPECT_EQ(Vacuum(Table(), 0, false).files, Lines());
    EXPECT_EQ(Verify(Table()).faults, Lines());
    EXPECT_EQ(Verify(Table()).notices, Lines());
  }
  EXPECT_LE(Table().log().Head().summaries.size(), 5);
  EXPECT_EQ(storage->List(kBoundaryFolder).size(), 2);
  EXPECT_THAT(Guard([&] { History(Table(), {.commit = 3}); }).message(),
              HasSubstr("vacuum has removed commit 3"));
  EXPECT_THAT(Guard([&] { CreateTable(Table(), {.key = {"id"}}); }).message(),
              HasSubstr("already a zipchain table"));
}

TEST_F(LongLog, AStalledWriterNeverWinsARemovedName) {
  Amend(2);
  // The rename stages no file, so nothing but the boundary can tell that it has lost.
  StallAt("commit", [&] { Amend(5), Vacuum(Table(), 0, false); });
  EXPECT_EQ(RenameColumn(Table(), "v", "w").commit, 9);
  EXPECT_THAT(Table().log().Head().definition.Names(), ElementsAre("id", "w"));
  EXPECT_EQ(ResultsOfCommits(Table())[3].operation, "apply");
  EXPECT_THAT(Guard([&] { Table().log().Entry(3); }).message(), HasSubstr("vacuum has removed"));
  EXPECT_THAT(Vacuum(Table(), 0, false).files, Contains(LogEntryName(3)));
}

TEST_F(LongLog, AWriterThatStallsAfterItsCommitKnowsThatItWon) {
  Amend(2);
  StallAt("committed", [&] { Amend(5), Vacuum(Table(), 0, false); });
  const CommitResult result = LoadLines(Table(), "2022-01-02", {"id,v", "9,once"});
  EXPECT_TRUE(result.committed);
  EXPECT_EQ(result.commit, 3);
  EXPECT_THAT(History(Table()), Contains(HasSubstr("9,once")));
  EXPECT_EQ(Verify(Table()).faults, Lines());
}

TEST_F(LongLog, NoHintAndNoLostEntryShowsAnOlderCommit) {
  Amend(9);
  const std::string stalled = storage->Read(LogEntryName(9));
  Amend(10);
  Vacuum(Table(), 0, false);
  storage->Write(LogEntryName(9), stalled);
  for (int64_t newest = 21; newest < 34; ++newest) {
    Amend(1);
    const Files sound = storage->files();
    std::vector<std::optional<std::string>> hints = {std::nullopt, "", "soon", "9999999999\n"};
    for (int hint = 0; hint < 40; ++hint) hints.emplace_back(CommitAsName(hint) + "\n");
    for (const auto& hint : hints) {
      for (const int64_t lost : {int64_t{0}, newest - 2, newest - 1}) {
        Files files = sound;
        files.erase(LogEntryName(lost));
        files.erase(kHintName);
        if (hint) files[kHintName] = *hint;
        ASSERT_EQ(TableOn(std::make_shared<MemoryStorage>(files)).log().HeadNumber(), newest)
            << hint.value_or("no hint") << " without entry " << lost;
      }
    }
  }
}

TEST_F(LongLog, VacuumIsNotMisledByAStaleHintAndTwoLostEntries) {
  Amend(30);
  const Lines history = History(Table());
  storage->Write(kHintName, CommitAsName(8) + "\n");
  for (const int64_t lost : {16, 17}) storage->Remove(LogEntryName(lost));
  Vacuum(Table(), 0, false);
  EXPECT_EQ(History(Table()), history);
  EXPECT_EQ(Verify(Table()).faults, Lines());
}

TEST_F(LongLog, ALostBoundaryIsAFaultThatVacuumMends) {
  Amend(6);
  Vacuum(Table(), 0, false);
  storage->Remove(kBoundaryFolder);
  EXPECT_THAT(Verify(Table()).faults, ElementsAre(HasSubstr(kBoundaryFolder)));
  Vacuum(Table(), 0, false);
  EXPECT_EQ(Verify(Table()).faults, Lines());
}

TEST_F(LongLog, ADamagedOldEntryDoesNotStopVacuum) {
  Amend(6);
  storage->Write(LogEntryName(2), "{");
  Vacuum(Table(), 0, false);
  EXPECT_EQ(ResultsOfCommits(Table())[2].operation, "lost");
  EXPECT_EQ(Verify(Table()).faults, Lines());
}

TEST_F(LongLog, VacuumKeepsTheOldFilesThatARestoreBroughtBackForAWhile) {
  Amend(3);
  Compact(Table());
  Amend(1);
  // Commits 0 to 5 look as if they were made long ago.
  for (int64_t commit = 0; commit <= 5; ++commit) {
    TableState state = Table().log().BareEntry(commit);
    state.summary.time = "2022-01-01 00:00:00";
    storage->Write(LogEntryName(commit), EncodeState(state));
  }
  Amend(2);
  const int64_t restored = Restore(Table(), 3).commit;
  const Lines history = History(Table());
  Restore(Table(), 7);
  Amend(2);
  EXPECT_EQ(Vacuum(Table(), kDay, false).horizon, 5);
  EXPECT_EQ(History(Table(), {.commit = restored}), history);
  EXPECT_EQ(Verify(Table()).faults, Lines());
}

TEST_F(LongLog, AFolderStillTellsAForkFromTheTableWhenTheirEntriesAreGone) {
  const auto folder = std::make_shared<MemoryStorage>();
  const auto publish = [&] { return Publish(Table(), {folder, "out"}, {.format = "iceberg"}); };
  Amend(5);
  const Files backup = storage->files();
  Erase(Table(), {.key_values = {"1"}});
  publish();
  LoadLines(Table(), "2022-01-02", {"id,v", "9,new"});
  Vacuum(Table(), 0, false);
  LoadLines(Table(), "2022-01-03", {"id,v", "8,new"});
  Vacuum(Table(), 0, false);
  const PublishResult next = publish();
  EXPECT_EQ(next.rows, 2);
  EXPECT_EQ(next.warnings, Lines());

  storage = std::make_shared<MemoryStorage>(backup);
  Amend(9);
  Vacuum(Table(), 0, false);
  EXPECT_THAT(Guard(publish).status().message(), HasSubstr("older copy"));
}

TEST_F(LongLog, ArchivesGiveTheSameLoadsAsOneList) {
  const auto day = [](int number) { return (18'993 + number) * kDay; };
  for (int i = 0; i < 60; ++i) {
    const std::string date = FormatDate(day(i % 7 == 6 ? 2 * (i / 30) : 2 * (i / 15)));
    LoadLines(Table(), date, {"id,v", Cat("1,", i)},
              i % 11 == 0 ? LoadOptions{.rerun = Rerun::kReplace, .batch = Cat("b", i % 2)}
                          : LoadOptions{.rerun = Rerun::kAmend});
  }
  DropLoads(Table(), {FormatDate(day(4))});
  const TableState state = Table().log().Head();
  ASSERT_GT(state.archives.size(), 1);
  const auto rank_of = RanksOfLoads(storage, state, {});
  const std::vector<Load> all = ReadLoads(*storage, state);
  for (const Load& load : all) EXPECT_EQ(rank_of(load.id), load.rank());
  EXPECT_THAT(DatesOfLoadedDays(*storage, state), ElementsAre(day(0), day(2), day(6)));
  EXPECT_EQ(std::ssize(LoadsDated(*storage, state, Period::At(day(2)))),
            std::ranges::count(all, day(2), &Load::date));
  EXPECT_EQ(std::ssize(LoadsStatingAfter(*storage, state, day(3))),
            std::ranges::count(all, day(6), &Load::date));
}

TEST(DroppedLoads, KeepTheirIdsThroughTheEntry) {
  TableState state{.definition = TableDefinition::From({.key = {"id"}}, 1),
                   .dropped = {1, 3, 4, 6, 7, 8, 9, 20}};
  EXPECT_THAT(EncodeState(state), HasSubstr("[1,3,4,[6,9],20]"));
  EXPECT_EQ(DecodeState(EncodeState(state), "entry").dropped, state.dropped);
}

}  // namespace
}  // namespace zipchain::test
