// Another command runs, whole, at a chosen moment of this one.
#include <gmock/gmock.h>

#include "cpp/helpers.h"
#include "import/import.h"
#include "load/apply.h"
#include "maintenance/maintenance.h"

namespace zipchain::test {
namespace {

using Racer = std::function<void(const TableHandle&)>;

std::shared_ptr<MemoryStorage> ThreeDays() {
  auto storage = std::make_shared<MemoryStorage>();
  const TableHandle table = TableOn(storage);
  CreateTable(table, {.key = {"id"}});
  for (int day = 1; day <= 5; day += 2)
    LoadLines(table, Cat("2022-01-0", day), {"id,v", Cat("1,", day), Cat(day + 1, ",new")});
  LoadLines(table, "2022-01-05", {"id,v", "1,five"}, {.rerun = Rerun::kReplace});
  return storage;
}

TEST(Race, EveryPairOfCommandsGivesTheResultOfSomeOrder) {
  using S = const TableHandle&;
  // Each may be refused after another.
  const auto run = [](const Racer& command, S table) {
    const arrow::Status status = Guard([&] { command(table); });
    EXPECT_TRUE(status.ok() || KindOf(status) == ErrorKind::kRefused ||
                KindOf(status) == ErrorKind::kWrongCall)
        << status.message();
  };
  const std::vector<Racer> commands = {
      [](S s) { LoadLines(s, "2022-01-06", {"id,v", "1,six"}); },
      [](S s) { LoadLines(s, "2022-01-02", {"id,v", "1,two"}, {.kind = LoadKind::kSnapshot}); },
      [](S s) { DropLoads(s, {"2022-01-01"}); },
      [](S s) { Compact(s); },
      [](S s) { Erase(s, {.key_values = {"1"}}); },
      [](S s) { Alter(s, {.overwrite = {"v"}}); },
      [](S s) { Alter(s, {.remove = {"v"}}); },
      [](S s) { Expire(s, "2022-01-03", false); },
      [](S s) { Vacuum(s, 0, false); },
  };
  const MemoryStorage::Files start = ThreeDays()->files();
  for (const Racer& slow : commands) {
    for (const Racer& quick : commands) {
      const auto in_turn = [&](const Racer& first, const Racer& second) {
        const TableHandle table = TableOn(std::make_shared<MemoryStorage>(start));
        run(first, table);
        run(second, table);
        return History(table);
      };
      const Lines overtaken = in_turn(quick, slow);
      const Lines not_overtaken = in_turn(slow, quick);
      for (const std::string_view moment : {"create", "sync", "commit", "committed"}) {
        const auto storage = std::make_shared<MemoryStorage>(start);
        bool ran = false;
        storage->hook = [&](std::string_view operation) {
          if (operation == moment && !std::exchange(ran, true)) run(quick, TableOn(storage));
        };
        run(slow, TableOn(storage));
        storage->hook = nullptr;
        if (!ran) run(quick, TableOn(storage));
        const bool overtakes = ran && moment != "committed";
        ASSERT_EQ(History(TableOn(storage)), overtakes ? overtaken : not_overtaken);
        ASSERT_EQ(Verify(TableOn(storage)).faults, Lines());
      }
    }
  }
}

// The quick loads merge small rows files of the slow command's commit with their own.
TEST(Race, ARewriteKeepsEachRowOnceWhenLoadsMergeItsFiles) {
  const std::vector<Racer> rewrites = {
      [](const TableHandle& table) { Compact(table); },
      [](const TableHandle& table) { Erase(table, {.key_values = {"1"}}); },
      [](const TableHandle& table) { Alter(table, {.types = "id:int"}); }};
  for (const Racer& rewrite : rewrites) {
    for (int earlier = 0; earlier < 4; ++earlier) {
      const auto history_if = [&](bool is_overtaken) {
        const auto storage = std::make_shared<MemoryStorage>();
        const TableHandle table = TableOn(storage, 1, {.recent_loads = 1});
        CreateTable(table, {.key = {"id"}});
        const auto load = [&](int first, int end) {
          for (int key = first; key < end; ++key)
            LoadLines(table, "2022-01-01", {"id,v", Cat(key, ",a")}, {.rerun = Rerun::kAmend});
        };
        load(1, 2 + earlier);
        storage->hook = [&, ran = !is_overtaken](std::string_view operation) mutable {
          if (operation == "commit" && !std::exchange(ran, true)) load(10, 17);
        };
        if (!is_overtaken) load(10, 17);
        rewrite(table);
        EXPECT_EQ(Verify(table).faults, Lines());
        return History(table);
      };
      EXPECT_EQ(history_if(true), history_if(false));
    }
  }
}

TEST(Race, AWriterWhoseEntryNameVacuumFreesTriesAgain) {
  for (const std::string_view moment : {"create", "commit", "committed"}) {
    const auto storage = ThreeDays();
    storage->hook = [&, ran = false](std::string_view operation) mutable {
      if (operation != moment || std::exchange(ran, true)) return;
      for (const char* date : {"2022-01-07", "2022-01-08"})
        LoadLines(TableOn(storage), date, {"id,v", "7,quick"});
      Vacuum(TableOn(storage), 0, false);
    };
    const int64_t commit = LoadLines(TableOn(storage), "2022-01-06", {"id,v", "9,slow"}).commit;
    EXPECT_EQ(commit, moment == "committed" ? 5 : 8);
    EXPECT_EQ(History(TableOn(storage), {.key_values = {"9"}}),
              Lines{"9,slow,2022-01-06,9999-12-31"});
    EXPECT_EQ(Verify(TableOn(storage)).faults, Lines());
  }
}

TEST(Race, ARestoreThatLosesItsFilesToVacuumCommitsNothing) {
  const auto storage = ThreeDays();
  const Lines history = History(TableOn(storage));
  bool ran = false;
  storage->hook = [&](std::string_view /*operation*/) {
    if (!std::exchange(ran, true)) Vacuum(TableOn(storage), 0, false);
  };
  EXPECT_THAT(Guard([&] { Restore(TableOn(storage), 3); }).message(),
              testing::HasSubstr("vacuum has removed commit 3"));
  EXPECT_EQ(History(TableOn(storage)), history);
}

TEST(Race, AnImportFromAStreamSurvivesALostRace) {
  const auto storage = std::make_shared<MemoryStorage>();
  CreateTable(TableOn(storage), {.key = {"id"}});
  storage->hook = [&, ran = false](std::string_view operation) mutable {
    if (operation == "commit" && !std::exchange(ran, true))
      Transaction(TableOn(storage), CommitLog(*storage).Head()).Commit({});
  };
  EXPECT_EQ(
      Import(TableOn(storage), InputOf({"id,start_date,end_date", "1,2022-01-01,9999-12-31"}), {})
          .commit,
      2);
  EXPECT_EQ(History(TableOn(storage)), Lines{"1,2022-01-01,9999-12-31"});
}

TEST(Race, AWriterGivesUpOnlyAfterTheStatedNumberOfTries) {
  const auto storage = std::make_shared<MemoryStorage>();
  CreateTable(TableOn(storage), {.key = {"id"}});
  int tries = 0;
  const arrow::Status status = Guard([&] {
    Transact(TableOn(storage), [&](Transaction& transaction) {
      ++tries;
      Transaction(TableOn(storage), transaction.state()).Commit({});
      return transaction.Commit({});
    });
  });
  EXPECT_EQ(KindOf(status), ErrorKind::kLostRace);
  EXPECT_EQ(tries, 100);
}

}  // namespace
}  // namespace zipchain::test
