// Random loads of keys that ignore case or may be NULL, compared with the model after each step.
#include <gtest/gtest.h>

#include "cpp/seeds.h"
#include "cpp/trial.h"
#include "load/apply.h"
#include "maintenance/maintenance.h"

namespace zipchain::test {
namespace {

// The key 0 is NULL, and the model's column w stands for the spelling of any other.
class SpelledKeys {
 public:
  explicit SpelledKeys(int64_t seed)
      : random_(seed), table_(TableOn(std::make_shared<MemoryStorage>(), 1)) {
    CreateTable(table_, {.key = {"id:nocase:nullable"},
                         .types = "id:string,v:int",
                         .interval = "half-open",
                         .open_end = "null"});
  }

  const std::string& story() const { return story_; }

  void Run() {
    for (int step = 0; step < 12 && !testing::Test::HasFailure(); ++step) {
      Step();
      model_.NoteNewestDate();
      const int key = Below(3);
      Lines all;
      Lines of_key;
      for (const ModelVersion& version : model_.History()) {
        all.push_back(Cat(Spelled(version.key, version.value / 3), ",", version.value % 3, ",",
                          FormatDate(version.start), ",",
                          version.end == kOpenEnd ? "" : FormatDate(version.end)));
        if (version.key == key) of_key.push_back(all.back());
      }
      EXPECT_EQ(Stored({.sort = true}), all);
      EXPECT_EQ(Stored({.key_values = {Named(key)}, .sort = true}), of_key);
    }
    EXPECT_EQ(Verify(table_).faults, Lines());
  }

 private:
  int Below(int limit) { return static_cast<int>(random_() % limit); }
  static std::string Spelled(int key, int spelling) {
    return Lines{"", "", "ann", "ANN", "éς", "ÉΣ"}[(2 * key) + spelling];
  }
  std::string Named(int key) { return key == 0 ? "\\N" : Spelled(key, Below(2)); }

  Lines Stored(const ReadOptions& options) const {
    return LinesOf(table_.context, PlannedScan(TableSnapshot(table_), options).Open(),
                   {"id", "v", "start_date", "end_date"});
  }

  void Step() {
    const Instant date = kFirstDay + (Below(5) * kDay);
    const int choice = Below(10);
    story_ += Cat("step ", choice, " on ", FormatDate(date), "\n");
    if (choice == 0) {
      Compact(table_);
    } else if (choice == 1) {
      DropLoads(table_, {FormatDate(date)});
      model_.Drop([&](const ModelLoad& load) { return load.date == date; });
    } else if (const int key = Below(3); choice == 2 && !model_.loads.empty()) {
      Erase(table_, {{Named(key)}});
      model_.Erase(key, false);
    } else {
      LoadSome({date, Below(2) == 0});
    }
  }

  void LoadSome(ModelLoad load) {
    Lines rows = {"id,v,op"};
    for (int key = 0; key < 3; ++key) {
      if (Below(3) == 0) continue;
      const int spelling = key == 0 ? 0 : Below(2);
      const int v = Below(2);
      const bool deletes = !load.snapshot && Below(4) == 0;
      load.said[{key, load.At(kDay)}] = deletes ? Value() : v + (3 * spelling);
      rows.push_back(Cat(Spelled(key, spelling), ",", v, deletes ? ",D" : ",U"));
    }
    story_ += Cat(load.snapshot ? "snapshot " : "changes ", Join(rows, " | "), "\n");
    LoadLines(table_, FormatDate(load.date), rows,
              {.kind = load.snapshot ? LoadKind::kSnapshot : LoadKind::kChanges,
               .rerun = Rerun::kReplace,
               .delete_when = {"op=D"},
               .max_delete = 100});
    model_.Apply(model_.Filtered(load), Rerun::kReplace);
  }

  std::mt19937_64 random_;
  TableHandle table_;
  Model model_;
  std::string story_;
};

TEST(Random, KeysWithoutCaseOrWithNullEqualTheModel) { ForEachSeed<SpelledKeys>("0:60"); }

}  // namespace
}  // namespace zipchain::test
