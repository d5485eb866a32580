// What publishing to Iceberg costs, how it keeps the table tidy, and how it bears a rival.
#include "publish/publish.h"

#include <gmock/gmock.h>

#include "cpp/iceberg_reader.h"
#include "load/apply.h"
#include "maintenance/maintenance.h"
#include "publish/mirror/upkeep.h"

namespace zipchain::test {
namespace {

class Iceberg : public testing::Test {
 protected:
  Iceberg() {
    CreateTable(table, {.key = {"id"}});
    Night(10, 99, 1);
  }

  // Changes every `step`th key of a range.
  void Night(int first, int last, int step) {
    Lines rows = {"id,v"};
    for (int key = first; key <= last; key += step) rows.push_back(Cat(key, ",", day));
    LoadLines(table, FormatDate((19'000 + day++) * kDay), rows);
  }

  PublishResult PublishNow(const std::string& keep = "0d") {
    return Publish(table, {folder, "out"}, {.format = "iceberg", .keep = keep});
  }

  IcebergView Checked() {
    IcebergView view = ReadIceberg(folder->files(), {"id", "v", "start_date", "end_date"});
    EXPECT_THAT(view.rows, testing::UnorderedElementsAreArray(History(table)));
    return view;
  }

  TableHandle table = TableOn(
      std::make_shared<MemoryStorage>(), 1,
      {.row_group_rows = 8, .published_rows = 32, .published_folds = 4, .catalog_wait_ms = 0});
  std::shared_ptr<MemoryStorage> folder = std::make_shared<MemoryStorage>();
  int day = 0;
};

TEST_F(Iceberg, ANightWritesOnlyItsChangesAndReadsNoDataFile) {
  PublishNow();
  Night(10, 99, 30);
  folder->opened.clear();
  const PublishResult night = PublishNow();
  EXPECT_EQ(std::tuple(night.rows, night.deleted, night.removed), std::tuple(6, 3, Lines()));
  EXPECT_THAT(folder->opened, testing::Each(testing::Not(testing::StartsWith("out/data/"))));
  Checked();
}

TEST_F(Iceberg, NothingNewWritesNothing) {
  Night(10, 99, 7);
  PublishNow();
  folder->hook = [](std::string_view operation) { ADD_FAILURE() << operation; };
  PublishNow();
  Compact(table);
  Vacuum(table, 0, false);
  EXPECT_EQ(PublishNow().written, Lines());
}

TEST_F(Iceberg, FilesStayFewOverManyNights) {
  PublishNow();
  for (int night = 0; night < 60; ++night) {
    Night(10 + (night * 7 % 45), 99, 45);
    EXPECT_LE(PublishNow().rows, 4 + 32);
    EXPECT_LT(folder->List("out/data").size(), 30 + (night / 6));
    if (night % 3 == 0) Checked();
  }
  const IcebergView view = Checked();
  EXPECT_EQ(view.snapshots, 1);
  EXPECT_THAT(view.unused, testing::IsEmpty());
  EXPECT_LT(folder->List("out/metadata").size(), 16);
}

TEST_F(Iceberg, SnapshotsStayWholeUntilTheyExpire) {
  for (int night = 0; night < 12; ++night) {
    Night(10 + night, 99, 9);
    PublishNow("7d");
  }
  EXPECT_EQ(Checked().snapshots, 12);
  Night(10, 10, 1);
  PublishNow("0d");
  EXPECT_EQ(Checked().snapshots, 1);
  EXPECT_THAT(Checked().unused, testing::IsEmpty());
}

TEST_F(Iceberg, ARivalAtAnyMomentLeavesTheNewestHistory) {
  for (const bool is_first : {true, false}) {
    if (!is_first) Night(10, 99, 40);
    const MemoryStorage::Files start = folder->files();
    const MemoryStorage::Files stored = static_cast<MemoryStorage&>(*table.storage).files();
    bool ran = true;
    for (int nth = 0; ran && !HasFailure(); ++nth) {
      SCOPED_TRACE(Cat("first ", is_first, ", at change ", nth));
      folder = std::make_shared<MemoryStorage>(start);
      table.storage = std::make_shared<MemoryStorage>(stored);
      ran = false;
      folder->hook = [&, changes = 0](std::string_view /*operation*/) mutable {
        if (changes++ != nth) return;
        ran = true;
        folder->ExpireLeases();
        // Twice, so that the snapshot which the slow one builds on is long gone.
        for (int round = 0; round <= nth % 2; ++round) {
          Night(11, 99, 40);
          PublishNow();
        }
      };
      PublishNow();
      Checked();
      EXPECT_EQ(PublishNow().written, Lines());
      EXPECT_THAT(Checked().unused, testing::IsEmpty());
      folder->hook = nullptr;
    }
  }
}

TEST_F(Iceberg, ALostReplyIsSettledByLookingAtTheTable) {
  folder->hook = [](std::string_view operation) {
    if (operation == "committed") Fail("the reply was lost");
  };
  EXPECT_EQ(PublishNow().rows, 90);
  EXPECT_EQ(Checked().snapshots, 1);
}

TEST(IcebergUpkeep, TakesTheMostWastefulFilesThatFitInANight) {
  const Tuning tuning = {.published_rows = 100, .published_folds = 4};
  const std::vector<FileUse> files = {{.rows = 100, .live = 67},
                                      {.rows = 100, .live = 66},
                                      {.rows = 100, .live = 60},
                                      {.rows = 100, .live = 0}};
  EXPECT_THAT(PickRewrites(files, 1, tuning), testing::ElementsAre(2, 3));
  EXPECT_THAT(PickRewrites(files, 100, tuning), testing::ElementsAre(1, 2, 3));
}

}  // namespace
}  // namespace zipchain::test
