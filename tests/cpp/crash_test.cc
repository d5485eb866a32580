// Every command that commits or publishes, stopped at each of its writes and syncs.
#include <gmock/gmock.h>

#include "cpp/helpers.h"
#include "cpp/iceberg_reader.h"
#include "import/import.h"
#include "load/apply.h"
#include "maintenance/maintenance.h"
#include "publish/publish.h"
#include "storage/local.h"

namespace zipchain::test {
namespace {

using Files = MemoryStorage::Files;
using testing::HasSubstr;

enum class Fault : uint8_t {
  kPowerCut,  // nothing more happens, and what was not synced is lost
  kKill,      // the same, but the names of files survive
  kFullDisk,  // nothing more can be written, but files can be removed
};

struct Command {
  std::string name;
  std::function<void(const TableHandle&)> run;
  bool on_empty_table = false;
};

void PrintTo(const Command& command, std::ostream* out) { *out << command.name; }

// Fails from the nth change on. Says whether the command got that far.
bool RunWithFault(MemoryStorage& storage, int64_t nth, Fault fault,
                  const std::function<void()>& run) {
  int64_t changes = 0;
  storage.hook = [&](std::string_view operation) {
    if (changes++ >= nth && (fault != Fault::kFullDisk || operation != "remove"))
      Fail("injected fault");
  };
  const arrow::Status status = Guard(run);
  storage.hook = nullptr;
  if (!status.ok()) {
    EXPECT_THAT(status.message(), HasSubstr("injected fault"));
  }
  return changes > nth;
}

Files Survivors(MemoryStorage& storage, Fault fault) {
  return fault == Fault::kFullDisk ? storage.files() : storage.AfterCrash(fault == Fault::kKill);
}

Files TableOfFourDays(bool empty = false) {
  const auto storage = std::make_shared<MemoryStorage>();
  const TableHandle table = TableOn(storage);
  CreateTable(table, {.key = {"id"}, .part_by = "v"});
  if (empty) return storage->files();
  LoadLines(table, "2022-01-01", {"id,v", "1,a", "2,a", "3,a", "4,a"},
            {.kind = LoadKind::kSnapshot});
  LoadLines(table, "2022-01-02", {"id,v", "1,b", "5,b"});
  LoadLines(table, "2022-01-03", {"id,v", "1,c", "2,c"});
  LoadLines(table, "2022-01-04", {"id,v", "1,c", "2,a", "5,b"}, {.kind = LoadKind::kSnapshot});
  LoadLines(table, "2022-01-03", {"id,v", "1,x", "2,c"}, {.rerun = Rerun::kReplace});
  return storage->files();
}

void BackfillOneDay(const TableHandle& table) {
  const auto folder = OpenScratch("");
  folder->Write("dt=2022-01-05/0.csv", "id,v\n1,z\n");
  Backfill(table, {{.paths = {folder->Locate("")}}}, {}, "", nullptr);
}

std::vector<Command> Commands() {
  using S = const TableHandle&;
  return {
      {"changes", [](S s) { LoadLines(s, "2022-01-05", {"id,v", "1,z", "9,z"}); }},
      {"snapshot",
       [](S s) {
         LoadLines(s, "2022-01-05", {"id,v", "1,z"},
                   {.kind = LoadKind::kSnapshot, .max_delete = 100});
       }},
      {"replace",
       [](S s) { LoadLines(s, "2022-01-02", {"id,v", "3,z"}, {.rerun = Rerun::kReplace}); }},
      {"amend", [](S s) { LoadLines(s, "2022-01-02", {"id,v", "3,z"}, {.rerun = Rerun::kAmend}); }},
      {"discard_later",
       [](S s) { LoadLines(s, "2022-01-02", {"id,v", "3,z"}, {.rerun = Rerun::kDiscardLater}); }},
      {"partial",
       [](S s) {
         LoadLines(s, "2022-01-02", {"id", "3", "9"},
                   {.rerun = Rerun::kAmend, .partial = "absent"});
       }},
      {"parts",
       [](S s) {
         LoadLines(s, "2022-01-02", {"id,v", "1,a", "3,z"},
                   {.kind = LoadKind::kSnapshot, .parts_present = true});
       }},
      {"batch", [](S s) { LoadLines(s, "2022-01-02", {"id,v", "3,z"}, {.batch = "0900"}); }},
      {"erase", [](S s) { Erase(s, {.key_values = {"1"}}); }},
      {"expire", [](S s) { Expire(s, "2022-01-03", false); }},
      {"alter", [](S s) { Alter(s, {.remove = {"v"}, .types = "id:int", .part_by = "id"}); }},
      {"backfill", BackfillOneDay},
      {"rollback", [](S s) { Rollback(s, "2022-01-02", false); }},
      {"drop_load", [](S s) { DropLoads(s, {"2022-01-02"}); }},
      {"restore", [](S s) { Restore(s, 2); }},
      {"rename", [](S s) { RenameColumn(s, "v", "w"); }},
      {"compact", [](S s) { Compact(s); }},
      {"vacuum", [](S s) { Vacuum(s, 0, false); }},
      {"import",
       [](S s) {
         Import(s, InputOf({"id,v,start_date,end_date", "1,a,2022-01-01,2022-01-03"}), {});
       },
       true},
  };
}

class Crash : public testing::TestWithParam<Command> {};

TEST_P(Crash, LeavesTheOldCommitOrTheNew) {
  const Files start = TableOfFourDays(GetParam().on_empty_table);
  const TableHandle clean = TableOn(std::make_shared<MemoryStorage>(start));
  const int64_t old_commit = clean.log().Head().commit();
  const Lines before = History(clean);
  GetParam().run(clean);
  const Lines after = History(clean);
  ASSERT_EQ(clean.log().Head().commit(), old_commit + 1);

  for (const Fault fault : {Fault::kPowerCut, Fault::kKill, Fault::kFullDisk}) {
    for (int64_t nth = 0;; ++nth) {
      SCOPED_TRACE(Cat("fault ", static_cast<int>(fault), " at change ", nth));
      const auto storage = std::make_shared<MemoryStorage>(start);
      const bool struck =
          RunWithFault(*storage, nth, fault, [&] { GetParam().run(TableOn(storage)); });
      const TableHandle left = TableOn(std::make_shared<MemoryStorage>(Survivors(*storage, fault)));
      const bool landed = left.log().Head().commit() > old_commit;
      ASSERT_EQ(History(left), landed ? after : before);
      ASSERT_EQ(Verify(left).faults, Lines());
      if (!struck) {
        ASSERT_TRUE(landed && nth > 0);
        break;
      }
      GetParam().run(left);
      ASSERT_EQ(History(left), after);
      Vacuum(left, 0, false);
      ASSERT_EQ(Verify(left).notices, Lines());
      ASSERT_EQ(std::ssize(ResultsOfCommits(left)), left.log().HeadNumber() + 1);
    }
  }
}

TEST_P(Crash, AnUnknownOutcomeIsSaidAndNothingIsRemoved) {
  const auto storage = std::make_shared<MemoryStorage>(TableOfFourDays(GetParam().on_empty_table));
  storage->hook = [](std::string_view operation) {
    if (operation == "committed") Fail("the reply was lost");
  };
  const arrow::Status status = Guard([&] { GetParam().run(TableOn(storage)); });
  EXPECT_THAT(status.message(), HasSubstr("is unknown"));
  EXPECT_EQ(ReasonOf(status), "commit_unknown");
  EXPECT_EQ(Verify(TableOn(storage)).faults, Lines());
}

INSTANTIATE_TEST_SUITE_P(Each, Crash, testing::ValuesIn(Commands()),
                         testing::PrintToStringParamName());

// Among these commits are some that merge rows files, write an archive and update the hint.
TEST(CrashOfSmallCommits, LosesNoRow) {
  Files start = TableOfFourDays();
  for (int key = 10; key < 17; ++key) {
    const auto amend = [&](const std::shared_ptr<MemoryStorage>& storage) {
      LoadLines(TableOn(storage), "2022-01-05", {"id,v", Cat(key, ",z")}, {.rerun = Rerun::kAmend});
    };
    const auto clean = std::make_shared<MemoryStorage>(start);
    const Lines before = History(TableOn(clean));
    amend(clean);
    bool struck = true;
    for (int64_t nth = 0; struck; ++nth) {
      const auto storage = std::make_shared<MemoryStorage>(start);
      struck = RunWithFault(*storage, nth, Fault::kPowerCut, [&] { amend(storage); });
      const TableHandle left =
          TableOn(std::make_shared<MemoryStorage>(storage->AfterCrash(nth % 2 == 0)));
      ASSERT_THAT(History(left), testing::AnyOf(before, History(TableOn(clean))));
      ASSERT_EQ(Verify(left).faults, Lines());
    }
    start = clean->files();
  }
}

TEST(CrashOfInit, TakesTheRerun) {
  const auto storage = std::make_shared<MemoryStorage>();
  ASSERT_TRUE(RunWithFault(*storage, 0, Fault::kKill,
                           [&] { CreateTable(TableOn(storage), {.key = {"id"}}); }));
  EXPECT_EQ(CreateTable(TableOn(storage), {.key = {"id"}}).commit, 0);
}

// The published lines, each with its folder.
Lines Published(const Files& files) {
  Lines lines;
  for (const auto& [name, content] : files) {
    if (!name.starts_with("out/") || name.find("/_") != std::string::npos) continue;
    for (const std::string_view line : Split(content, "\n"))
      lines.push_back(Cat(Parent(name), " ", line));
  }
  std::ranges::sort(lines);
  return lines;
}

class CrashOfPublish : public testing::TestWithParam<const char*> {};

TEST_P(CrashOfPublish, IsMendedByTheNextRun) {
  const TableHandle table = TableOn(std::make_shared<MemoryStorage>(TableOfFourDays()));
  const auto first = std::make_shared<MemoryStorage>();
  Publish(table, {first, "out"}, {.layout = GetParam(), .format = "hive", .columns = {"v", "id"}});
  DropLoads(table, {"2022-01-02"});
  LoadLines(table, "2022-01-07", {"id,v", "1,z"});
  const auto clean = std::make_shared<MemoryStorage>(first->files());
  Publish(table, {clean, "out"}, {});
  ASSERT_NE(Published(clean->files()), Published(first->files()));

  for (const Fault fault : {Fault::kPowerCut, Fault::kKill, Fault::kFullDisk}) {
    bool struck = true;
    for (int64_t nth = 0; struck; ++nth) {
      SCOPED_TRACE(Cat("fault ", static_cast<int>(fault), " at change ", nth));
      const auto folder = std::make_shared<MemoryStorage>(first->files());
      struck = RunWithFault(*folder, nth, fault, [&] { Publish(table, {folder, "out"}, {}); });
      const auto left = std::make_shared<MemoryStorage>(Survivors(*folder, fault));
      if (struck) Publish(table, {left, "out"}, {});
      ASSERT_EQ(Published(left->files()), Published(clean->files()));
      ASSERT_EQ(left->files().size(), clean->files().size());
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Each, CrashOfPublish, testing::Values("partitioned", "flat"));

// The parameter says whether an earlier snapshot is there.
class CrashOfIceberg : public testing::TestWithParam<bool> {};

TEST_P(CrashOfIceberg, LeavesTheOldSnapshotOrTheNew) {
  const Lines names = {"id", "v", "start_date", "end_date"};
  const TableHandle table = TableOn(std::make_shared<MemoryStorage>(TableOfFourDays()));
  const auto publish = [&](const std::shared_ptr<MemoryStorage>& folder) {
    Publish(table, {folder, "out"}, {.format = "iceberg", .keep = "0d"});
  };
  const auto first = std::make_shared<MemoryStorage>();
  if (GetParam()) publish(first);
  const Lines before = ReadIceberg(first->files(), names).rows;
  LoadLines(table, "2022-01-07", {"id,v", "1,z"});
  DropLoads(table, {"2022-01-03"});
  const auto clean = std::make_shared<MemoryStorage>(first->files());
  publish(clean);
  const Lines after = ReadIceberg(clean->files(), names).rows;
  ASSERT_THAT(after, testing::UnorderedElementsAreArray(History(table)));

  for (const Fault fault : {Fault::kPowerCut, Fault::kKill, Fault::kFullDisk}) {
    bool struck = true;
    for (int64_t nth = 0; struck; ++nth) {
      SCOPED_TRACE(Cat("fault ", static_cast<int>(fault), " at change ", nth));
      const auto folder = std::make_shared<MemoryStorage>(first->files());
      struck = RunWithFault(*folder, nth, fault, [&] { publish(folder); });
      const auto left = std::make_shared<MemoryStorage>(Survivors(*folder, fault));
      ASSERT_THAT(ReadIceberg(left->files(), names).rows, testing::AnyOf(before, after));
      if (struck) publish(left);
      ASSERT_EQ(ReadIceberg(left->files(), names).rows, after);
      ASSERT_EQ(left->Read("out/metadata/version-hint.text"),
                clean->Read("out/metadata/version-hint.text"));
      // A draft of the hint may be a rival's, so it stays until the next snapshot.
      const auto lasts = [](const auto& file) { return !file.first.ends_with(".draft"); };
      ASSERT_EQ(std::ranges::count_if(left->files(), lasts), clean->files().size());
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Each, CrashOfIceberg, testing::Bool());

}  // namespace
}  // namespace zipchain::test
