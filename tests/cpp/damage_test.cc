#include <gmock/gmock.h>

#include <set>

#include "cpp/helpers.h"
#include "table/maintenance.h"

namespace zipchain::test {
namespace {

using Files = MemoryStorage::Files;
using testing::Contains;
using testing::HasSubstr;

// It has a file of every kind.
Files SoundTable() {
  const auto storage = std::make_shared<MemoryStorage>();
  const Store store = StoreOn(storage);
  CreateTable(store, {.key = {"id"}});
  for (int day = 1; day <= 5; ++day) {
    LoadLines(store, Cat("2022-01-0", day), {"id,v", Cat("1,", day), Cat(day + 1, ",new")});
    if (day == 4) Compact(store);
  }
  return storage->files();
}

Store Holding(const Files& files) { return StoreOn(std::make_shared<MemoryStorage>(files)); }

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
  const std::string newest = EntryName(ReadNewest(*Holding(sound).storage).commit());
  std::set<std::string> folders;
  for (const auto& [name, content] : sound) {
    folders.insert(Parent(name));
    for (const auto& form : DamagedForms(content)) {
      if (name == newest && !form) continue;
      SCOPED_TRACE(name);
      Files files = sound;
      files.erase(name);
      if (form) files[name] = *form;
      const Store store = Holding(files);
      ASSERT_THAT(Verify(store).faults, Contains(HasSubstr(name)));
      for (const bool by_key : {false, true}) {
        const auto rows =
            Guard([&] { return History(store, {.key_values = by_key ? Lines{"1"} : Lines()}); });
        if (rows.ok()) {
          ASSERT_EQ(*rows, by_key ? of_key : history);
        } else {
          ASSERT_THAT(rows.status().message(), HasSubstr(name));
        }
      }
    }
  }
  EXPECT_THAT(folders, testing::ElementsAre("ends", "ledger", "log", "rows", "statements"));
}

TEST(Damage, ALostNewestEntryLeavesFilesThatNoCommitNames) {
  Files files = SoundTable();
  files.erase(EntryName(ReadNewest(*Holding(files).storage).commit()));
  const VerifyResult result = Verify(Holding(files));
  EXPECT_EQ(result.faults, Lines());
  EXPECT_THAT(result.notices, Contains(HasSubstr("no commit names rows/")));
}

// Checksums cannot catch what was written wrong.
TEST(Damage, ThatHasTheRightChecksumsIsFoundToo) {
  const auto faults_after = [](const std::function<void(State&)>& spoil) {
    const Store store = Holding(SoundTable());
    Transaction transaction(store, ReadNewest(*store.storage));
    spoil(transaction.state());
    transaction.Commit({});
    return Verify(store).faults;
  };
  EXPECT_THAT(faults_after([](State& state) { state.ends.clear(); }),
              Contains(HasSubstr("follow from statements")));
  EXPECT_THAT(faults_after([](State& state) { ++state.definition.seed; }),
              Contains(HasSubstr("hashes")));
  EXPECT_THAT(faults_after([](State& state) { state.recent.rows.clear(); }),
              Contains(HasSubstr("stored 0 times")));
}

TEST(Damage, ANewerFormatIsRefusedByNameAndLeftAlone) {
  Files files = SoundTable();
  files[EntryName(7)] = R"({"format": 2})";
  const auto storage = std::make_shared<MemoryStorage>(files);
  EXPECT_THAT(Guard([&] { Vacuum(StoreOn(storage), 0, false); }).message(), HasSubstr("format 2"));
  EXPECT_THAT(Guard([&] { LoadLines(StoreOn(storage), "2022-02-01", {"id,v"}); }).message(),
              HasSubstr("format 2"));
  EXPECT_EQ(storage->files(), files);
}

}  // namespace
}  // namespace zipchain::test
