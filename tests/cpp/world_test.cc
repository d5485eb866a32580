// A seeded simulation of the world around a published folder. The table is loaded, erased, altered,
// vacuumed and put back from backups. Publishes are killed, overtaken and misinformed by their
// catalog, and others rename the table, add files and lose the record. A user does what each
// refusal says.
//
// After each step no foreign file is touched, and every snapshot in the catalog can be read. After
// a publish that succeeds, the folder equals the table and holds no erased or left-out value.
// ZIPCHAIN_SEEDS gives other seeds, as FIRST:COUNT.
#include <gmock/gmock.h>

#include <filesystem>
#include <random>

#include "cpp/fake_catalog.h"
#include "cpp/faulty_disk.h"
#include "cpp/iceberg_reader.h"
#include "cpp/seeds.h"
#include "load/apply.h"
#include "maintenance/maintenance.h"
#include "publish/publish.h"
#include "table/log/boundary.h"

namespace zipchain::test {
namespace {

enum class FolderKind : uint8_t { kPartitioned, kFlat, kIcebergByPath, kIcebergByName };

// Every loaded value is a word of its own, so a search of the files tells what they still hold.
using Words = std::set<std::string>;

class World {
 public:
  explicit World(int64_t seed) : random_(seed), kind_(static_cast<FolderKind>(seed % 4)) {
    CreateTable(table_, {.key = {"id"}});
    LoadSome();
    backups_.emplace_back(stored_->files(), erased_);
    std::filesystem::create_directory(disk_->Locate("out"));
    std::filesystem::permissions(disk_->Locate("out"), std::filesystem::perms::owner_all);
    first_flags_ = {.layout = kind_ == FolderKind::kFlat ? "flat" : "",
                    .format = is_iceberg() ? "iceberg" : "parquet",
                    .keep = is_iceberg() ? (Below(2) == 0 ? "0d" : "7d") : ""};
    if (kind_ == FolderKind::kIcebergByName) {
      first_flags_.catalog = "fake";
      first_flags_.name = name_;
    }
    if (Below(2) == 0) LeaveOutSecrets();
  }

  const std::string& story() const { return story_; }

  void Run() {
    for (int steps = 12 + Below(20); steps > 0 && !testing::Test::HasFailure(); --steps) {
      const int choice = Below(10);
      choice < 3   ? ChangeTable()
      : choice < 5 ? Meddle()
      : choice < 8 ? PublishBadly()
                   : PublishWell();
      CheckNothingIsHarmed();
    }
    PublishWell();
    CheckNothingIsHarmed();
  }

 private:
  int Below(int limit) { return static_cast<int>(random_() % limit); }
  Tuning AnyTuning() {
    Tuning tuning = kTiny;
    tuning.published_folds += Below(4);
    return tuning;
  }
  bool is_iceberg() const { return kind_ >= FolderKind::kIcebergByPath; }
  void Tell(const std::string& step) { story_ += step + "\n"; }

  // The table's side.

  void LoadSome() {
    const bool grows = Below(6) == 0;
    Lines rows = {grows ? Cat("id,v,secret,more", Below(2)) : "id,v,secret"};
    for (int key = 0; key < kKeys; ++key) {
      if (rows.size() > 1 && Below(2) == 0) continue;
      const std::string word = Cat("value", ++words_made_, ".");
      words_of_key_[key].insert(word);
      rows.push_back(Cat(key, ",", word, ",secret", words_made_, grows ? ",secret+" : ""));
    }
    const std::string date = FormatDate((19'000 + ++days_) * kDay);
    Tell(Cat("apply ", date, ": ", Join(rows, " | ")));
    LoadLines(table_, date, rows, {.evolve = true});
  }

  void EraseKey(int key) {
    Tell(Cat("erase ", key));
    Erase(table_, {.key_values = {Cat(key)}});
    erased_.insert(words_of_key_[key].begin(), words_of_key_[key].end());
  }

  void ChangeTable() {
    const int choice = Below(17);
    if (choice < 5) return LoadSome();
    if (choice < 8) return EraseKey(Below(kKeys));
    if (choice == 8) return backups_.emplace_back(stored_->files(), erased_), Tell("back up");
    if (choice < 11) {
      Tell("put a backup back");
      const auto& [files, erased] = backups_[Below(static_cast<int>(backups_.size()))];
      table_.storage = stored_ = std::make_shared<MemoryStorage>(files);
      erased_ = erased;
      was_put_back_ = true;
      return;
    }
    if (choice == 11) {
      for (int loads = 2 + Below(5); loads > 0; --loads) LoadSome();
      Tell("vacuum");
      Vacuum(table_, 0, false);
      return;
    }
    if (choice == 12) return stored_->Remove(kHintName), Tell("the log's hint is lost");
    const int64_t commit = 1 + Below(static_cast<int>(CommitLog(*stored_).Head().commit()));
    const std::vector<std::pair<std::string, std::function<void()>>> commands = {
        {"alter --remove more0", [&] { Alter(table_, {.remove = {"more0"}}); }},
        {"alter --overwrite secret", [&] { Alter(table_, {.overwrite = {"secret"}}); }},
        {"rename secret", [&] { RenameColumn(table_, "secret", "hidden"); }},
        {Cat("restore ", commit), [&] { Restore(table_, commit); }},
        {"rollback", [&] { Rollback(table_, FormatDate((18'999 + days_) * kDay), false); }},
        {"compact and vacuum", [&] { Compact(table_), Vacuum(table_, 0, false); }}};
    // A column may be absent, or a commit out of reach. The model of the history tests that.
    const auto& [words, command] = commands[Below(static_cast<int>(commands.size()))];
    Tell(words + (Guard(command).ok() ? "" : ": refused"));
  }

  // What others do.

  void AddForeignFile() {
    Lines places = {"out"};
    for (const std::string& entry : disk_->List("out")) {
      if (entry.starts_with("dt=") || entry == "data") places.push_back("out/" + entry);
    }
    const Lines names = {"_SUCCESS",
                         ".git/HEAD",
                         "notes.txt",
                         "dt=2020-01-01/000000_0",
                         "part-0123456789abcdef.parquet",
                         "0000000001-0123456789abcdef.parquet"};
    const std::string path = Child(places[Below(static_cast<int>(places.size()))],
                                   names[Below(static_cast<int>(names.size()))]);
    Tell("someone writes " + path);
    disk_->plain().Write(path, foreign_[path] = Cat("foreign", ++words_made_));
  }

  static bool IsVisible(const std::string& path) {
    return std::ranges::none_of(Split(path, "/"), IsHidden);
  }

  bool RemoveVisibleForeignFiles() {
    return std::erase_if(foreign_, [&](const auto& file) {
             const bool is_in_stray = file.first.starts_with("out/dt=2020-01-01/");
             if (!IsVisible(file.first) && !is_in_stray) return false;
             disk_->plain().Remove(is_in_stray ? "out/dt=2020-01-01" : file.first);
             if (Parent(file.first) != "out") disk_->plain().RemoveEmptyFolder(Parent(file.first));
             return true;
           }) > 0;
  }

  void Meddle() {
    const int choice = Below(8);
    if (choice < 3 && disk_->Stat("out")) {
      AddForeignFile();
    } else if (choice == 3 && is_settled_) {
      Tell("the record is lost");
      RemoveVisibleForeignFiles();
      Below(2) == 0 ? disk_->plain().Remove(Child("out", kRecordName))
                    : disk_->plain().Write(Child("out", kRecordName), "{");
      is_record_lost_ = true;
    } else if (choice == 4 && catalog_.tables.contains(name_)) {
      Tell("the table is renamed");
      const std::string old = std::exchange(name_, Cat("db.t", ++words_made_));
      catalog_.Rename(old, name_);
      is_renamed_ = true;
    } else if (choice == 5 && is_iceberg() && is_settled_) {
      Tell("the table is dropped");
      catalog_.Rename(name_, "");
      for (const std::string& file : disk_->List("out/metadata")) {
        if (file.starts_with('v')) disk_->plain().Remove("out/metadata/" + file);
      }
      is_dropped_ = true;
    } else if (choice == 6 && is_iceberg() && !is_record_lost_) {
      LeaveOutSecrets();
    } else {
      Tell("late commits land");
      catalog_.LandLateCommits();
    }
  }

  // Publishes.

  void LeaveOutSecrets() {
    Tell("from now on --columns id,v");
    first_flags_.columns = new_columns_ = {"id", "v"};
  }

  // Only a first publish has all the flags. The folder must remember them.
  PublishOptions UsualFlags() const {
    PublishOptions options =
        has_succeeded_ ? PublishOptions{.columns = new_columns_} : first_flags_;
    if (!options.name.empty()) options.name = name_;
    return options;
  }

  arrow::Status TryPublish(const PublishOptions& options) {
    const PublishedFolder folder = {
        disk_, "out", [&](const iceberg::TableFolder& place, const CatalogSettings& settings) {
          return settings.uri.empty() ? iceberg::OpenCatalog(place, settings)
                                      : catalog_.Open(settings.name);
        }};
    const Words erased = erased_;
    const int64_t commit = CommitLog(*stored_).Head().commit();
    is_settled_ = false;
    const arrow::Status status = Guard([&] { Publish(table_, folder, options); });
    Tell(Cat("publish", options.adopt ? " --adopt " : " ", options.name, ": ", status.ToString()));
    if (!status.ok()) return status;

    if (options.adopt) ever_erased_.clear();
    ever_erased_.insert(erased.begin(), erased.end());
    leaves_out_secrets_ |= options.columns.size() == 2;
    if (!options.columns.empty()) new_columns_.clear();
    has_succeeded_ = is_settled_ = true;
    is_record_lost_ = is_dropped_ = is_renamed_ = was_put_back_ = false;
    // If the table changed while this publish ran, it need not show that.
    if (CommitLog(*stored_).Head().commit() == commit) CheckFolderEqualsTable();
    CheckNothingIsLeaked();
    return status;
  }

  // Changes the flags or the world as a refusal says, if the world gave cause for it.
  bool FollowAdvice(const std::string& message, PublishOptions& options) {
    const auto says = [&](const char* words) { return message.find(words) != std::string::npos; };
    if ((says("did not write") || says("has no record")) && !is_record_lost_) {
      const bool adopts = has_succeeded_ && !is_renamed_ && !was_put_back_ && Below(2) == 0;
      return adopts ? !std::exchange(options.adopt, true) : RemoveVisibleForeignFiles();
    }
    if (is_record_lost_ && RemoveVisibleForeignFiles()) return true;
    if (says("with --columns") && is_record_lost_ && options.columns.empty()) {
      options = first_flags_;
      // In Hive's layouts a list must name all the columns that the folder shows.
      options.columns = {"id", "v"};
      if (!is_iceberg() && !leaves_out_secrets_) return NameShownColumns(options);
    } else if (says("older copy") && was_put_back_) {
      for (int key = 0; key < kKeys; ++key) {
        const auto was_erased = [&](const auto& word) { return ever_erased_.contains(word); };
        if (std::ranges::any_of(words_of_key_[key], was_erased)) EraseKey(key);
      }
    } else if (says("give its new --name") && is_renamed_ && options.name != name_) {
      options.name = name_;
      return true;
    } else if (!(says("--adopt") && (is_record_lost_ || is_dropped_))) {
      return false;
    }
    if (kind_ == FolderKind::kIcebergByName) options.name = name_;
    return !std::exchange(options.adopt, true);
  }

  bool NameShownColumns(PublishOptions& options) {
    options.adopt = true;
    const TableDefinition definition = CommitLog(*stored_).Head().definition;
    for (const auto& [path, content] : disk_->files("out")) {
      if (!IsVisible(path)) continue;
      Lines names = ParquetNames(content);
      std::erase_if(names, [&](const auto& name) { return !definition.Find(name); });
      if (names.size() > options.columns.size()) options.columns = names;
    }
    return true;
  }

  // With no faults, and with its advice followed, a publish must succeed.
  void PublishWell() {
    PublishOptions options = UsualFlags();
    for (arrow::Status status; !(status = TryPublish(options)).ok();) {
      CheckNothingIsHarmed();
      ASSERT_TRUE(FollowAdvice(status.message(), options)) << status.message();
    }
  }

  void PublishBadly() {
    const int choice = Below(kind_ == FolderKind::kIcebergByName ? 5 : 3);
    const int moment = Below(Below(2) == 0 ? 15 : 60);
    const bool stalls = Below(3) > 0;
    int changes = 0;
    if (choice == 0) {
      Tell(Cat("a kill at change ", moment));
      disk_->hook = [&] {
        if (changes++ >= moment) Fail("injected fault: killed");
      };
    } else if (choice < 3) {
      Tell(Cat("a rival at change ", moment, stalls ? ", after the lease has run out" : ""));
      disk_->hook = [&] {
        if (changes++ != moment) return;
        if (stalls) disk_->ExpireLeases();
        Below(2) == 0 ? LoadSome() : EraseKey(Below(kKeys));
        static_cast<void>(TryPublish(UsualFlags()));
      };
    } else {
      catalog_.next_fault = static_cast<FakeCatalog::Fault>(Below(4));
      const int stale_loads = Below(2) == 0 ? 0 : 1 + Below(7);
      Tell(Cat("catalog fault ", static_cast<int>(catalog_.next_fault), ", stale loads ",
               stale_loads));
      // The stale loads come first, or after the commit.
      catalog_.stale_loads = stalls ? 0 : stale_loads;
      catalog_.hook = [&, stale_loads] {
        if (stalls && changes++ == 0) catalog_.stale_loads = stale_loads;
      };
    }
    if (choice < 3) catalog_.hook = disk_->hook;
    static_cast<void>(TryPublish(UsualFlags()));
    disk_->hook = catalog_.hook = nullptr;
    catalog_.next_fault = FakeCatalog::Fault::kNone;
    catalog_.stale_loads = 0;
  }

  // The checks.

  void CheckNothingIsHarmed() {
    const MemoryStorage::Files files = disk_->files();
    std::erase_if(foreign_, [&](const auto& file) {
      const auto& [path, content] = file;
      if (files.contains(path) && files.at(path) == content) return false;
      const auto is_aside = [&](const auto& other) {
        return other.first.starts_with("out.before-zipchain-") && other.second == file.second;
      };
      EXPECT_TRUE(std::ranges::any_of(files, is_aside)) << path << " was touched";
      return true;
    });
    if (kind_ == FolderKind::kIcebergByPath) ReadIceberg(files, kNames);
    for (const auto& [name, states] : catalog_.tables)
      ReadIceberg(files, kNames, states.back().file);
    if (disk_->SwapsFolders() && disk_->Stat(Child("out", kRecordName))) {
      EXPECT_EQ(std::filesystem::status(disk_->Locate("out")).permissions(),
                std::filesystem::perms::owner_all);
    }
  }

  void CheckFolderEqualsTable() {
    const MemoryStorage::Files files = disk_->files("out");
    Lines rows;
    if (is_iceberg()) {
      const auto table = catalog_.tables.find(name_);
      rows = ReadIceberg(files, kNames,
                         table == catalog_.tables.end() ? "" : table->second.back().file)
                 .rows;
    }
    for (const auto& [path, content] : files) {
      if (is_iceberg() || !IsVisible(path)) continue;
      ASSERT_FALSE(foreign_.contains(path)) << "a query would read " << path;
      Append(rows, ParquetLines(content, kNames));
    }
    EXPECT_THAT(rows, testing::UnorderedElementsAreArray(History(table_, {.select = {"id", "v"}})));
  }

  void CheckNothingIsLeaked() {
    for (const auto& [path, content] : disk_->files()) {
      if (path.starts_with("out.before-zipchain-") || foreign_.contains(path)) continue;
      // A rival that was overtaken may still be writing its own files.
      if (disk_->hook && path.find("run-") != std::string::npos) continue;
      const bool is_data = path.ends_with(".parquet") && content.ends_with("PAR1");
      const std::string text = is_data ? Join(ParquetLines(content)) : content;
      for (const std::string& word : ever_erased_)
        EXPECT_EQ(text.find(word), std::string::npos) << path << " holds " << word;
      if (leaves_out_secrets_ && is_data) {
        EXPECT_EQ(text.find("secret"), std::string::npos) << path << " holds a left-out column";
      }
    }
  }

  static constexpr int kKeys = 4;
  static inline const Lines kNames = {"id", "v", "start_date", "end_date"};

  std::mt19937_64 random_;
  FolderKind kind_;
  std::string story_;

  std::shared_ptr<MemoryStorage> stored_ = std::make_shared<MemoryStorage>();
  TableHandle table_ = TableOn(stored_, 1, AnyTuning());
  int days_ = 0;
  int words_made_ = 0;
  std::map<int, Words> words_of_key_;
  Words erased_;  // by the table as it is now; a backup has its own
  std::vector<std::pair<MemoryStorage::Files, Words>> backups_;

  std::shared_ptr<FaultyDisk> disk_ = std::make_shared<FaultyDisk>(Below(3) > 0);
  FakeCatalog catalog_{disk_->plain(), "out"};
  std::string name_ = "db.t";  // of the table in the catalog, as it is now
  MemoryStorage::Files foreign_;
  PublishOptions first_flags_;
  Lines new_columns_;  // a --columns that no publish has succeeded with yet
  Words ever_erased_;  // as far as the folder has seen
  bool leaves_out_secrets_ = false;
  bool has_succeeded_ = false;
  bool is_settled_ = false;  // the last publish succeeded

  // What has happened since the last publish that succeeded, and may be cause for a refusal.
  bool is_record_lost_ = false;
  bool is_dropped_ = false;
  bool is_renamed_ = false;
  bool was_put_back_ = false;
};

TEST(World, APublishDoesNoHarm) { ForEachSeed<World>("0:160"); }

}  // namespace
}  // namespace zipchain::test
