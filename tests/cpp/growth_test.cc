// What this release does with the log entries, records and tickets of a later one.
#include <arrow/record_batch.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "cpp/helpers.h"
#include "hashing/hashing.h"
#include "load/apply.h"
#include "maintenance/maintenance.h"
#include "publish/publish.h"
#include "spread/spread_job.h"
#include "table/log/ledger.h"

namespace zipchain::test {
namespace {

class Growth : public testing::Test {
 protected:
  void SetUp() override {
    CreateTable(table, {.key = {"id"}});
    LoadLines(table, "2022-01-01", {"id,v", "1,a", "2,a"});
    LoadLines(table, "2022-01-02", {"id,v", "1,b"});
  }

  std::string Newest() const { return CommitLog::EntryName(CommitLog(*storage).HeadNumber()); }

  // As a later release would have written it.
  void Edit(const std::function<void(nlohmann::json&)>& edit) {
    nlohmann::json entry = nlohmann::json::parse(storage->Read(Newest()));
    entry.erase("checksum");
    entry["definition"] = nlohmann::json::parse(EncodeDefinition(table.log().Head().definition));
    entry.erase("definition_file");
    edit(entry);
    const std::string rest = entry.dump().substr(1);
    storage->Write(Newest(), Cat(R"({"checksum":")", Hex(HashBytes(rest)), "\",", rest));
  }

  std::shared_ptr<MemoryStorage> storage = std::make_shared<MemoryStorage>();
  TableHandle table = TableOn(storage, 1, {.row_group_rows = 3, .recent_loads = 1});
};

TEST_F(Growth, UnknownFieldsSurviveCommitsAndArchiving) {
  const Lines places = {"",
                        "/definition",
                        "/definition/options",
                        "/definition/columns/1",
                        "/recent/loads/0",
                        "/recent/rows/0",
                        "/ends/0",
                        "/runs/0/0"};
  Edit([&](nlohmann::json& entry) {
    for (const std::string& place : places)
      entry[nlohmann::json::json_pointer(place + "/later")] = {"of " + place + "!"};
  });
  RenameColumn(table, "v", "w");
  LoadLines(table, "2022-01-03", {"id,v", "3,c", "4,c", "5,c"});
  LoadLines(table, "2022-01-04", {"id,v"});
  std::string stored = storage->Read(Newest());
  const TableState state = table.log().Head();
  ASSERT_FALSE(state.archives.empty());
  for (const FileRef& file : FilesOf(*storage, state)) stored += storage->Read(file.name);
  for (const std::string& place : places)
    EXPECT_THAT(stored, testing::HasSubstr("of " + place + "!"));
}

TEST_F(Growth, AWriterFeatureStopsEveryCommitAndNoRead) {
  Edit([](nlohmann::json& entry) { entry["writer_features"] = {"time-travel"}; });
  const MemoryStorage::Files before = storage->files();
  const std::vector<std::function<void()>> commands = {
      [&] { LoadLines(table, "2022-01-03", {"id,v", "1,c"}); },
      [&] { Compact(table); },
      [&] { Vacuum(table, 0, false); },
      [&] { Restore(table, 1); },
      [&] { DropLoads(table, {"2022-01-02"}); },
      [&] { SpreadLines(table, "2022-01-03", {"id,v", "1,c"}, {}, 1); }};
  for (const auto& command : commands)
    EXPECT_THAT(Guard(command).message(),
                testing::HasSubstr("'time-travel', which this zipchain cannot write"));
  EXPECT_EQ(History(table).size(), 3);
  EXPECT_EQ(storage->files(), before);
}

TEST_F(Growth, AReaderFeatureIsNamedWhateverElseItChanges) {
  Edit([](nlohmann::json& entry) {
    entry.update({{"reader_features", {"time-travel"}}, {"runs", 0.5}});
  });
  EXPECT_THAT(Guard([&] { History(table); }).message(),
              testing::HasSubstr("'time-travel', which this zipchain cannot read"));
}

TEST_F(Growth, ALaterRecordOrTicketIsRefusedByItsVersion) {
  const auto later = [](const std::string& text) {
    nlohmann::json json = nlohmann::json::parse(text);
    json["version"] = 99;
    return json.dump();
  };
  const auto folder = std::make_shared<MemoryStorage>();
  Publish(table, {folder, "out"}, {});
  folder->Write("out/_zipchain/published.json",
                later(folder->Read("out/_zipchain/published.json")));
  EXPECT_THAT(Guard([&] { Publish(table, {folder, "out"}, {.adopt = true}); }).message(),
              testing::HasSubstr("version 99"));

  const std::string ticket =
      later(SpreadJob::Begin(table, *InputOf({"id,v"}).stream->schema(), {.date = "2022-01-03"})
                ->Ticket());
  EXPECT_THAT(Guard([&] { SpreadJob::Resume(ticket, nullptr); }).message(),
              testing::HasSubstr("version 99"));
}

}  // namespace
}  // namespace zipchain::test
