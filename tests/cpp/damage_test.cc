#include <gmock/gmock.h>

#include <set>

#include "cpp/helpers.h"
#include "maintenance/maintenance.h"
#include "table/log/boundary.h"

namespace zipchain::test {
namespace {

using Files = MemoryStorage::Files;
using testing::Contains;
using testing::HasSubstr;

// It has a file of every kind.
Files SoundTable() {
  const auto storage = std::make_shared<MemoryStorage>();
  const TableHandle table = TableOn(storage);
  CreateTable(table, {.key = {"id"}});
  for (int day = 1; day <= 5; ++day) {
    LoadLines(table, Cat("2022-01-0", day), {"id,v", Cat("1,", day), Cat(day + 1, ",new")});
    if (day == 2) Vacuum(table, 0, false), Compact(table), Vacuum(table, 0, false);
    if (day == 4) Compact(table);
  }
  return storage->files();
}

TableHandle Holding(const Files& files) { return TableOn(std::make_shared<MemoryStorage>(files)); }

std::vector<std::optional<std::string>> DamagedForms(const std::string& content) {
  std::vector<std::optional<std::string>> forms = {
      std::nullopt, "", content.substr(0, content.size() - 1), content + " "};
  for (const size_t at :
       {size_t{0}, content.size() / 3, content.size() * 2 / 3, content.size() - 1}) {
    forms.emplace_back(content);
    forms.back()->at(at) ^= 1;
  }
  return forms;
}

TEST(Damage, ToAnyFileIsNamedAndGivesNoWrongRows) {
  const Files sound = SoundTable();
  const Lines history = History(Holding(sound));
  const Lines of_key = History(Holding(sound), {.key_values = {"1"}});
  const std::string newest = CommitLog::EntryName(Holding(sound).log().Head().commit());
  std::set<std::string> folders;
  for (const auto& [name, content] : sound) {
    folders.insert(Parent(name));
    for (const auto& form : DamagedForms(content)) {
      if (name == newest && !form) continue;
      SCOPED_TRACE(name);
      Files files = sound;
      files.erase(name);
      if (form) files[name] = *form;
      const TableHandle table = Holding(files);
      // The hint is checked as it is used, and of the boundary only the name counts.
      if (name != kHintName && Parent(name) != kBoundaryFolder) {
        ASSERT_THAT(Verify(table).faults, Contains(HasSubstr(name)));
      }
      for (const bool by_key : {false, true}) {
        const auto rows =
            Guard([&] { return History(table, {.key_values = by_key ? Lines{"1"} : Lines()}); });
        if (rows.ok()) {
          ASSERT_EQ(*rows, by_key ? of_key : history);
        } else {
          ASSERT_THAT(rows.status().message(), HasSubstr(name));
        }
      }
    }
  }
  EXPECT_THAT(folders, testing::ElementsAre("definitions", "ends", "ledger", "log", "log/boundary",
                                            "rows", "statements"));
}

TEST(Damage, ALostNewestEntryLeavesFilesThatNoCommitNames) {
  Files files = SoundTable();
  files.erase(CommitLog::EntryName(Holding(files).log().Head().commit()));
  const VerifyResult result = Verify(Holding(files));
  EXPECT_EQ(result.faults, Lines());
  EXPECT_THAT(result.notices, Contains(HasSubstr("no commit names rows/")));
}

// Checksums cannot catch what was written wrong.
TEST(Damage, ThatHasTheRightChecksumsIsFoundToo) {
  const auto faults_after = [](const std::function<void(TableState&)>& spoil) {
    const TableHandle table = Holding(SoundTable());
    Transaction transaction(table, table.log().Head());
    spoil(transaction.state());
    transaction.Commit({});
    return Verify(table).faults;
  };
  EXPECT_THAT(faults_after([](TableState& state) { state.ends.clear(); }),
              Contains(HasSubstr("follow from statements")));
  EXPECT_THAT(faults_after([](TableState& state) { ++state.definition.seed; }),
              Contains(HasSubstr("hashes")));
  EXPECT_THAT(faults_after([](TableState& state) { state.recent.rows.clear(); }),
              Contains(HasSubstr("stored 0 times")));
}

TEST(Damage, ANewerFormatIsRefusedByNameAndLeftAlone) {
  Files files = SoundTable();
  files[CommitLog::EntryName(Holding(files).log().HeadNumber() + 1)] = R"({"format": 4})";
  const auto storage = std::make_shared<MemoryStorage>(files);
  EXPECT_THAT(Guard([&] { Vacuum(TableOn(storage), 0, false); }).message(), HasSubstr("format 4"));
  EXPECT_THAT(Guard([&] { LoadLines(TableOn(storage), "2022-02-01", {"id,v"}); }).message(),
              HasSubstr("format 4"));
  EXPECT_EQ(storage->files(), files);
}

}  // namespace
}  // namespace zipchain::test
