// The contract of Storage. ZIPCHAIN_TEST_STORAGE names a folder on another store to hold to it.
#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "cpp/helpers.h"
#include "storage/local.h"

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

}  // namespace
}  // namespace zipchain::test
