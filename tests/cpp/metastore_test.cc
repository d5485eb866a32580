// Publishes through a metastore, with a fault at any moment. Whenever the disk or the metastore is
// about to change, a query must get the whole of a state that was being published.
#include "input/servers/metastore.h"

#include <gmock/gmock.h>

#include <random>

#include "cpp/faulty_disk.h"
#include "cpp/helpers.h"
#include "cpp/seeds.h"
#include "load/apply.h"
#include "maintenance/maintenance.h"
#include "publish/publish.h"

namespace zipchain::test {
namespace {

// Its hook is called before and after each change, so that a call or its reply can be lost.
class FakeMetastore final : public Metastore {
 public:
  std::function<void()> hook;
  std::optional<HiveTable> table;
  std::map<std::string, HivePartition> partitions;  // by name

  std::string DatabaseLocation() override { return ""; }
  std::optional<HiveTable> Table() override { return table; }
  std::vector<std::string> PartitionNames() override {
    Lines names;
    for (const auto& [name, partition] : partitions) names.push_back(name);
    return names;
  }
  std::vector<HivePartition> Partitions(const Lines& names) override {
    std::vector<HivePartition> found;
    for (const std::string& name : names) found.push_back(partitions.at(name));
    return found;
  }
  void CreateTable(const HiveTable& created) override { AlterTable(created); }
  void AlterTable(const HiveTable& altered) override {
    Change([&] { table = altered; });
  }
  void AddPartitions(const std::vector<HivePartition>& added) override { AlterPartitions(added); }
  void AlterPartitions(const std::vector<HivePartition>& altered) override {
    Change([&] {
      for (const HivePartition& partition : altered)
        partitions["dt=" + partition.values[0]] = partition;
    });
  }
  void DropPartition(const Lines& values) override {
    Change([&] { partitions.erase("dt=" + values[0]); });
  }

 private:
  void Change(const std::function<void()>& change) const {
    hook();
    change();
    hook();
  }
};

class MetastoreTrial {
 public:
  explicit MetastoreTrial(int64_t seed)
      : random_(seed),
        disk_(std::make_shared<FaultyDisk>(seed % 2 == 0)),
        layout_(seed % 3 == 0 ? "flat" : "partitioned") {
    CreateTable(table_, {.key = {"id"}});
    disk_->hook = metastore_->hook = [this] {
      EXPECT_THAT(allowed_, testing::Contains(Query()));
      // From the fault on nothing more is changed, as after a kill.
      if (--changes_left_ < 0) Fail("injected fault");
    };
  }

  void Run() {
    for (int step = 0; step < 8; ++step) {
      const bool has_erased = ChangeTable(step);
      Lines rows = History(table_);
      std::ranges::sort(rows);
      allowed_.push_back(rows);
      const std::string keep = Pick(2) == 0 ? "0d" : "7d";
      for (int kills = Pick(3); kills > 0; --kills) static_cast<void>(TryPublish(Pick(30), keep));
      if (!has_erased && Pick(4) == 0) continue;
      Check(TryPublish(INT_MAX, keep));
      allowed_ = {rows};
      ASSERT_EQ(Query(), rows);
      if (keep == "0d" || has_erased) {
        EXPECT_EQ(RowsIn("out"), rows);
      }
    }
  }

  const std::string& story() const { return story_; }

 private:
  int Pick(int count) { return static_cast<int>(random_() % count); }

  // Tells whether it has erased a key.
  bool ChangeTable(int step) {
    const std::string date = Cat("2022-01-0", 1 + Pick(5));
    const int choice = step == 0 ? 0 : Pick(6);
    story_ += Cat("step ", choice, " on ", date, "\n");
    if (choice == 5) return Erase(table_, {.key_values = {Cat(Pick(4))}}).committed;
    if (choice == 4) {
      Rollback(table_, date, false);
    } else {
      LoadLines(table_, date, {"id,v", Cat(Pick(2), ",", step), Cat(2 + Pick(2), ",", step)},
                {.rerun = Rerun::kReplace});
    }
    return false;
  }

  arrow::Status TryPublish(int changes, const std::string& keep) {
    story_ += Cat("publish with --keep ", keep, " and ", changes, " changes\n");
    changes_left_ = changes;
    return Guard([&] {
      Publish(table_, {disk_, "out", {}, metastore_},
              {.layout = layout_,
               .format = "hive",
               .delimiter = ",",
               .catalog = "thrift://fake",
               .name = "dws.t",
               .keep = keep});
    });
  }

  Lines RowsIn(const std::string& folder) {
    Lines rows;
    for (const auto& [name, content] : disk_->files(folder)) {
      if (!name.ends_with(".txt")) continue;
      for (const std::string_view line : Split(content, "\n")) {
        if (!line.empty()) rows.emplace_back(line);
      }
    }
    std::ranges::sort(rows);
    return rows;
  }

  Lines Query() {
    Lines rows;
    const auto read = [&](const HiveStorage& storage, const HiveParameters& parameters) {
      const Lines found = RowsIn(storage.location.substr(storage.location.find("/out/") + 1));
      EXPECT_EQ(parameters.at("numRows"), Cat(found.size()));
      Append(rows, found);
    };
    const std::optional<HiveTable>& table = metastore_->table;
    if (table && layout_ == "flat") read(table->storage, table->parameters);
    for (const auto& [name, partition] : metastore_->partitions)
      read(partition.storage, partition.parameters);
    std::ranges::sort(rows);
    return rows;
  }

  std::mt19937_64 random_;
  TableHandle table_ = TableOn(std::make_shared<MemoryStorage>());
  std::shared_ptr<FaultyDisk> disk_;
  std::shared_ptr<FakeMetastore> metastore_ = std::make_shared<FakeMetastore>();
  std::string layout_;
  std::vector<Lines> allowed_ = {{}};
  int changes_left_ = 0;
  std::string story_;
};

TEST(Metastore, AQueryGetsAWholeCommitWheneverAPublishIsKilled) {
  ForEachSeed<MetastoreTrial>("0:30");
}

}  // namespace
}  // namespace zipchain::test
