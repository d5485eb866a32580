// The contract of Storage. ZIPCHAIN_TEST_STORAGE names a folder on another store to hold to it.
#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "cpp/helpers.h"
#include "storage/lease.h"
#include "storage/local.h"
#include "storage/owned_files.h"

namespace zipchain::test {
namespace {

class StorageContract : public testing::Test {
 protected:
  static std::string Root(const FileTree& scratch) {
    const char* remote = std::getenv("ZIPCHAIN_TEST_STORAGE");
    return Child(remote != nullptr ? remote : scratch.Locate(""), Hex(RandomBits()));
  }

  std::shared_ptr<FileTree> scratch = OpenScratch("");
  std::shared_ptr<FileTree> storage = OpenFileTree(Root(*scratch));
};

TEST_F(StorageContract, ListsAndReadsWhatWasWritten) {
  EXPECT_EQ(storage->List("a"), Lines());
  EXPECT_FALSE(storage->Stat("a"));
  storage->Write("a/dt=1 +%张/x", "0123456789");
  storage->Write("a/b", "");
  EXPECT_EQ(storage->List("a"), (Lines{"b", "dt=1 +%张"}));
  EXPECT_TRUE(storage->Stat("a").value_or(FileInfo()).is_folder);
  EXPECT_EQ(storage->Stat("a/dt=1 +%张/x").value_or(FileInfo()).bytes, 10);
  for (const Access access :
       {Access::kBulk, Access::kFew, Access::kScattered, Access::kScattered, Access::kFew}) {
    EXPECT_EQ(Unwrap(storage->Open("a/dt=1 +%张/x", access)->ReadAt(3, 4, false))->ToString(),
              "3456");
  }
  EXPECT_THAT(Guard([&] { storage->Read("a/absent"); }).message(), testing::HasSubstr("a/absent"));
}

TEST_F(StorageContract, RenamesAndRemovesFilesAndFolders) {
  storage->Write("a/b/c", "new");
  storage->Write("d", "old");
  storage->Rename("a", "e/f");
  storage->Rename("e/f/b/c", "d");
  EXPECT_EQ(storage->Read("d"), "new");
  storage->Remove("e");
  storage->Remove("e");
  EXPECT_EQ(storage->List(""), Lines{"d"});
}

// As when the reply to a link is lost, and the call is made again.
TEST(LocalStorage, ANameThatHoldsOurOwnContentIsOurs) {
  const auto storage = OpenScratch("");
  EXPECT_TRUE(storage->CreateIfAbsent("entry", "ours"));
  EXPECT_TRUE(storage->CreateIfAbsent("entry", "ours"));
  EXPECT_FALSE(storage->CreateIfAbsent("entry", "theirs"));
}

TEST_F(StorageContract, OneOfManyWritersCreatesAName) {
  for (int round = 0; round < 5; ++round) {
    const std::string name = Cat("x=1 +/", round);
    std::atomic<int> winners = 0;
    std::atomic<int> winner = 0;
    std::vector<std::jthread> writers;
    writers.reserve(8);
    for (int i = 0; i < 8; ++i) {
      writers.emplace_back([&, i] {
        if (!storage->CreateIfAbsent(name, Cat("writer ", i))) return;
        ++winners;
        winner = i;
      });
    }
    writers.clear();
    EXPECT_EQ(winners, 1);
    EXPECT_EQ(storage->Read(name), Cat("writer ", winner.load()));
  }
}

TEST_F(StorageContract, RemovesAFolderOnlyIfItIsEmpty) {
  storage->Write("a/b/c", "kept");
  storage->RemoveEmptyFolder("a");
  storage->RemoveEmptyFolder("a/b/c");
  storage->RemoveEmptyFolder("absent");
  EXPECT_EQ(storage->Read("a/b/c"), "kept");
  storage->Remove("a/b/c");
  storage->RemoveEmptyFolder("a/b");
  EXPECT_EQ(storage->List("a"), Lines());
}

TEST_F(StorageContract, OneHolderAtATimeHasALease) {
  const Context context({});
  std::atomic<int> holders = 0;
  std::atomic<int> overlaps = 0;
  std::vector<std::jthread> contenders;
  contenders.reserve(4);
  for (int i = 0; i < 4; ++i) {
    contenders.emplace_back([&] {
      const auto lease = AwaitLease(context, *storage, "out/_zipchain");
      overlaps += holders++ + int{storage->TryLease("out/_zipchain") != nullptr};
      --holders;
    });
  }
  contenders.clear();
  EXPECT_EQ(overlaps, 0);
  EXPECT_EQ(storage->List("out/_zipchain"), Lines());
}

TEST(TimedLease, IsRenewedWhileItsHolderLivesAndEndsWithAKilledOne) {
  constexpr std::chrono::milliseconds kTerm(500);
  const auto storage = OpenScratch("");
  auto lease = TryTimedLease(*storage, "", kTerm);
  // On a busy machine the holder may stall, and must then know that it has lost the lease.
  std::this_thread::sleep_for(kTerm * 3 / 2);
  const bool has_rival = TryTimedLease(*storage, "", kTerm) != nullptr;
  EXPECT_FALSE(has_rival && lease->IsHeld());
  for (int tries = 0; tries < 20 && !lease->IsHeld(); ++tries) {
    lease.reset();
    while (!lease) lease = TryTimedLease(*storage, "", kTerm);
    std::this_thread::sleep_for(kTerm * 3 / 2);
  }
  EXPECT_TRUE(lease->IsHeld());
  lease.reset();

  storage->Write("lease-of-a-killed-process", "");
  EXPECT_EQ(TryTimedLease(*storage, "", std::chrono::hours(1)), nullptr);
  std::this_thread::sleep_for(kTerm / 10);
  EXPECT_NE(TryTimedLease(*storage, "", kTerm / 20), nullptr);
}

TEST(TimedLease, IsLostForGoodWhenItCannotBeRenewed) {
  MemoryStorage storage;
  std::atomic<bool> is_down = false;
  storage.hook = [&](std::string_view /*operation*/) {
    if (is_down) Fail("the store is down");
  };
  const auto lease = TryTimedLease(storage, "", std::chrono::milliseconds(100));
  is_down = true;
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  is_down = false;
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  EXPECT_FALSE(lease->IsHeld());
}

TEST(OwnedFiles, RemovesAndReplacesOnlyWhatIsRecordedAndNotNeeded) {
  const auto disk = std::make_shared<MemoryStorage>(MemoryStorage::Files{
      {"a/old.ours", ""}, {"a/needed.ours", ""}, {"a/theirs", ""}, {"a/folder.ours/theirs", ""}});
  OwnedFiles files(disk, [](const std::string& name) { return name.ends_with(".ours"); });
  EXPECT_FALSE(Guard([&] { files.Remove("a/theirs"); }).ok());
  EXPECT_FALSE(Guard([&] { files.Move("a/old.ours", "a/theirs"); }).ok());
  EXPECT_FALSE(Guard([&] { files.Replace("a/theirs", "draft.ours", [](auto& /*out*/) {}); }).ok());

  const auto lease = disk->TryLease("");
  disk->ExpireLeases();
  files.DependOn(lease.get());
  EXPECT_EQ(KindOf(Guard([&] { files.Remove("a/old.ours"); })), ErrorKind::kLostRace);
  files.DependOn(nullptr);
  files.SweepTree("a", [](const std::string& name) { return name == "a/needed.ours"; });
  EXPECT_THAT(disk->files(),
              testing::ElementsAre(testing::Key("a/folder.ours/theirs"),
                                   testing::Key("a/needed.ours"), testing::Key("a/theirs")));
}

}  // namespace
}  // namespace zipchain::test
