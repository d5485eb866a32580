// A snapshot that ticks its rows off, against a spread load, which sorts them all.
#include <gmock/gmock.h>

#include <random>

#include "cpp/helpers.h"
#include "history/time_text.h"
#include "maintenance/maintenance.h"

namespace zipchain::test {
namespace {

// A table that counts how often a load read its input again for rows in doubt.
struct WatchedTable {
  WatchedTable(const Tuning& tuning, int threads)
      : table{std::make_shared<MemoryStorage>(),
              Context({.threads = threads,
                       .on_progress =
                           [this](const Progress& now) {
                             doubts += int{now.stage == "reading rows in doubt" && now.done == 0};
                           }},
                      tuning)} {
    CreateTable(table, {.key = {"id"}, .no_compare = {"seen"}});
  }

  int doubts = 0;
  TableHandle table;
};

std::string DayOf2022(int64_t number) { return FormatDate((18'993 + number) * kDay); }

Lines SnapshotOf(const std::map<int, int>& values, int seen) {
  Lines lines = {"id,v,seen"};
  for (const auto& [key, value] : values) lines.push_back(Cat(key, ",", value, ",", seen));
  return lines;
}

std::map<int, int> Unchanged(int keys) {
  std::map<int, int> values;
  for (int key = 0; key < keys; ++key) values[key] = 0;
  return values;
}

LoadOptions Whole(Rerun rerun = Rerun::kRefuse) {
  return {.kind = LoadKind::kSnapshot, .rerun = rerun, .max_delete = 100};
}

auto Figures(const CommitResult& result) {
  const Counts& counts = result.counts;
  return std::vector{counts.rows,     counts.opened,  counts.closed,
                     counts.reopened, counts.removed, counts.unchanged};
}

TEST(Checklist, GivesWhatSortingDoesHoweverShortItsTags) {
  int doubts = 0;
  for (int seed = 0; seed < 24 && !HasFailure(); ++seed) {
    SCOPED_TRACE(Cat("seed ", seed));
    std::mt19937 random(seed);
    Tuning tuning = {.row_group_rows = 500, .slice_statements = 64};
    tuning.tag_bits = 2 + (seed % 8);
    WatchedTable ticked(tuning, 1 + (seed % 2));
    const WatchedTable sorted({}, 1);
    // The largest has several sections of tags.
    const int keys = seed == 7 ? 7000 : 150;
    std::map<int, int> values = Unchanged(keys);
    for (int step = 0; step < (seed == 7 ? 3 : 8); ++step) {
      for (int i = 0; i < 10; ++i) {
        values[static_cast<int>(random() % (keys + 20))] = static_cast<int>(random() % 3);
        values.erase(static_cast<int>(random() % (4 * keys)));
      }
      Lines lines = SnapshotOf(values, step);
      if (random() % 4 == 0) lines.push_back(Lines::value_type(lines[1 + (random() % 50)]));
      const std::string date = DayOf2022(random() % 3 == 0 ? random() % 8 : step);
      const CommitResult ours = LoadLines(ticked.table, date, lines, Whole(Rerun::kReplace));
      EXPECT_EQ(Figures(ours),
                Figures(SpreadLines(sorted.table, date, lines, Whole(Rerun::kReplace), 1)));
      // A rerun sorts every row, and knows the load only if the ticks gave it the right digests.
      const int64_t head = ticked.table.log().HeadNumber();
      SpreadLines(ticked.table, date, lines, Whole(Rerun::kReplace), 1);
      EXPECT_EQ(ticked.table.log().HeadNumber(), head);
    }
    EXPECT_EQ(History(ticked.table, {.sort = true}), History(sorted.table, {.sort = true}));
    EXPECT_EQ(Verify(ticked.table).notices, Lines());
    doubts += ticked.doubts;
  }
  EXPECT_GT(doubts, 20);
}

TEST(Checklist, ReadsTheInputOnceUnlessAKeyComesTwice) {
  WatchedTable watched({}, 1);
  std::map<int, int> values = Unchanged(5000);
  LoadLines(watched.table, DayOf2022(0), SnapshotOf(values, 0), Whole());
  values[7] = values[5000] = 1;
  values.erase(9);
  EXPECT_EQ(Figures(LoadLines(watched.table, DayOf2022(1), SnapshotOf(values, 0), Whole())),
            (std::vector<int64_t>{5000, 2, 2, 0, 0, 4998}));
  EXPECT_EQ(watched.doubts, 0);

  Lines twice = SnapshotOf(values, 0);
  twice.emplace_back("11,0,0");
  EXPECT_EQ(LoadLines(watched.table, DayOf2022(2), twice, Whole()).counts.unchanged, 5000);
  EXPECT_GT(watched.doubts, 0);

  twice.back() = "11,another,0";
  EXPECT_THAT([&] { LoadLines(watched.table, DayOf2022(3), twice, Whole()); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("the key id='11'")));
}

}  // namespace
}  // namespace zipchain::test
