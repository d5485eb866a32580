// What publishing to Iceberg costs, how it keeps the table tidy, and how it bears a rival.
#include "publish/publish.h"

#include <gmock/gmock.h>

#include "cpp/counting_tree.h"
#include "cpp/iceberg_reader.h"
#include "load/apply.h"
#include "maintenance/maintenance.h"
#include "publish/iceberg/retention.h"
#include "publish/mirror/upkeep.h"
#include "storage/local.h"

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

TEST_F(Iceberg, ClosedVersionsAreCopiedWhenTheyMoveUnlessTheirFileIsDamaged) {
  PublishNow();
  int copies = 0;
  for (int night = 0; night < 24; ++night) {
    Night(10 + night, 99, 45);
    folder->opened.clear();
    const PublishResult result = PublishNow();
    for (const std::string& name : result.removed)
      copies += static_cast<int>(std::ranges::count(folder->opened, "out/" + name));
  }
  EXPECT_GT(copies, 8);
  Checked();

  // A night that moves no rows writes its closed versions last. Their first value is changed.
  PublishResult plain;
  while (plain.rows != 4) {
    Night(40, 99, 45);
    plain = PublishNow();
  }
  const std::string name = "out/" + plain.written.back();
  std::string content = folder->Read(name);
  content.at(content.find("40", 4)) = '7';
  folder->Write(name, content);
  for (int night = 0; night < 12; ++night) {
    Night(41 + night, 99, 45);
    PublishNow();
  }
  EXPECT_FALSE(folder->Stat(name));
  Checked();
}

TEST_F(Iceberg, APublishCostsNoMoreAfterManyWithinKeep) {
  // With thousands of files, a disk is faster than the storage in memory.
  table = TableOn(std::make_shared<Subtree>(OpenScratch(""), "table"), 1, {.catalog_wait_ms = 0});
  CreateTable(table, {.key = {"id"}});
  Night(10, 99, 1);
  const auto counted = std::make_shared<CountingTree>(OpenScratch(""));
  const auto checked = [&] {
    MemoryStorage::Files files;
    for (const std::string part : {"out/data", "out/metadata"}) {
      for (const std::string& name : counted->List(part))
        files[Child(part, name)] = counted->Read(Child(part, name));
    }
    folder = std::make_shared<MemoryStorage>(files);
    return Checked();
  };
  const auto cost_of = [&](int publishes) {
    counted->bytes = counted->listed = 0;
    for (int i = 0; i < publishes; ++i) {
      Night(10 + (day % 90), 99, 90);
      Publish(table, {counted, "out"}, {.format = "iceberg"});
    }
    return std::pair(counted->bytes / publishes, counted->listed / publishes);
  };
  cost_of(200);
  const Lines early = counted->List("out/data");
  const auto [bytes, listed] = cost_of(24);
  cost_of(52);
  const auto [later_bytes, later_listed] = cost_of(24);
  EXPECT_LT(later_bytes, bytes * 5 / 4);
  EXPECT_LT(later_listed, listed);
  const std::string newest = counted->Read("out/metadata/version-hint.text");
  const auto metadata = iceberg::TableMetadata::Parse(
      counted->Read(Cat("out/metadata/v", newest, ".metadata.json")), "");
  EXPECT_THAT(metadata.snapshots.size(), testing::AllOf(testing::Ge(200), testing::Le(225)));
  // A query that began on the first snapshot could still end.
  EXPECT_TRUE(std::ranges::includes(counted->List("out/data"), early));

  // Every other publish lists data/ by now.
  counted->Write("out/data/stray.parquet", "");
  EXPECT_THAT(Guard([&] { cost_of(2); }).message(), testing::HasSubstr("stray.parquet"));
  counted->Remove("out/data/stray.parquet");
  cost_of(1);

  // An erase waits for no listing, and leaves nothing of the older snapshots.
  Erase(table, {.key_values = {"10"}});
  Publish(table, {counted, "out"}, {});
  const IcebergView view = checked();
  EXPECT_EQ(view.snapshots, 1);
  EXPECT_THAT(view.unused, testing::IsEmpty());
  EXPECT_LE(counted->List("out/_zipchain").size(), 3);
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

TEST_F(Iceberg, AVacuumThatTakesItsCommitAwayMakesItBeginAgain) {
  for (int nth = 0; nth < 12; nth += 2) {
    SCOPED_TRACE(Cat("at change ", nth));
    folder = std::make_shared<MemoryStorage>();
    folder->hook = [&, changes = 0](std::string_view /*operation*/) mutable {
      if (changes++ != nth) return;
      Night(10, 99, 40);
      Compact(table);
      Vacuum(table, 0, false);
    };
    EXPECT_NO_THROW(PublishNow());
    folder->hook = nullptr;
    PublishNow();
    Checked();
  }
}

TEST_F(Iceberg, ALostReplyIsSettledByLookingAtTheTable) {
  folder->hook = [](std::string_view operation) {
    if (operation == "committed") Fail("the reply was lost");
  };
  EXPECT_EQ(PublishNow().rows, 90);
  EXPECT_EQ(Checked().snapshots, 1);
}

TEST(IcebergUpkeep, EmptiesTheMostWastefulFilesAsFarAsANightAllows) {
  using testing::ElementsAre;
  using testing::Pair;
  const Tuning tuning = {.published_rows = 100, .published_folds = 4};
  const std::vector<FileUse> files = {{.rows = 100, .live = 67},
                                      {.rows = 100, .live = 66},
                                      {.rows = 100, .live = 60},
                                      {.rows = 100, .live = 0}};
  EXPECT_THAT(PickMoves(files, 20, tuning), ElementsAre(Pair(2, 40), Pair(3, 0)));
  EXPECT_THAT(PickMoves(files, 40, tuning), ElementsAre(Pair(1, 20), Pair(2, 60), Pair(3, 0)));
}

TEST(IcebergUpkeep, NoNightOfTenYearsMovesMuchAndFilesStayFew) {
  std::vector<FileUse> files(10, {.open = true, .rows = 1'000'000, .live = 1'000'000});
  int64_t total = 10'000'000;
  for (int night = 0; night < 3650; ++night, total += 20'000) {
    int64_t open = 0;
    for (const FileUse& file : files) open += file.open ? file.live : 0;
    for (FileUse& file : files) file.live -= file.open ? file.live * 15'000 / open : 0;
    std::map<bool, int64_t> written = {{true, 20'000}, {false, 15'000}};
    for (const auto& [file, rows] : PickMoves(files, 50'000, {})) {
      files[file].live -= rows;
      written[files[file].open] += rows;
    }
    ASSERT_LE(written[true] + written[false] - 35'000, std::max<int64_t>(100'000, total / 120));
    std::erase_if(files, [](const FileUse& file) { return file.live == 0; });
    for (const auto& [is_open, rows] : written)
      files.push_back({.open = is_open, .rows = rows, .live = rows});
    ASSERT_LT(files.size(), 600) << night;
    int64_t waste = 0;
    for (const FileUse& file : files) waste += (2 * file.rows) - (3 * file.live);
    ASSERT_LT(waste, 0) << "a third of all rows are dead at night " << night;
  }
}

// A publish a minute for three days, with --keep 1d.
TEST(IcebergRetention, KeepsDataFilesForKeepAndLittleLonger) {
  constexpr int64_t kMinute = 60'000;
  constexpr int64_t kKeep = 24 * 60;
  MemoryStorage folder;
  iceberg::SnapshotRecords records(folder);
  iceberg::TableMetadata table;
  iceberg::SnapshotRecord head;
  const auto file_of = [](int64_t sequence) { return Cat("data/", sequence); };
  for (int64_t now = 1; now < 3 * kKeep; ++now) {
    if (table.head) head.marks = iceberg::Retention(table, head, now * kMinute, kDay).NextMarks();
    head.data = {{{.name = file_of(now)}}};
    table.head = {now, now};
    table.snapshots.push_back({*table.head, now * kMinute, false, false, now - 1});
    records.Add(*table.head, head);
    const std::set<int64_t> expired =
        iceberg::Retention(table, head, now * kMinute, kDay).Expired();
    std::erase_if(table.snapshots,
                  [&](const auto& snapshot) { return expired.contains(snapshot.id); });
    ASSERT_GE(std::ssize(table.snapshots), std::min<int64_t>(now, 200));
    ASSERT_LE(table.snapshots.size(), 225);
    ASSERT_LE(head.marks.size(), 18);
    if (now % 7 != 0) continue;
    const auto needed = iceberg::Retention(table, head, now * kMinute, kDay).Needed(records, true);
    for (int64_t sequence = std::max<int64_t>(now - kKeep, 1); sequence <= now; sequence += 13)
      ASSERT_TRUE(needed.Has(file_of(sequence), sequence)) << sequence << " at " << now;
    const int64_t old = now - (kKeep * 9 / 8);
    ASSERT_FALSE(old > 0 && needed.Has(file_of(old), old)) << now;
  }
}

}  // namespace
}  // namespace zipchain::test
