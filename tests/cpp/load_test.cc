// The pure rules of load/ and import/, as tables of examples.
#include <gtest/gtest.h>

#include "import/review.h"
#include "load/plan.h"
#include "load/refold/deduplicator.h"
#include "table/log/merge_policy.h"

namespace zipchain {
namespace {

// One row of a key. Its value is a letter, which is small if the row is partial.
struct GivenRow {
  Instant instant = 0;
  uint8_t order = 0;
  char value = 'A';
};

// Gives the rows that win, then the fragments and then the rows that conflict.
std::string Deduplicated(const std::vector<GivenRow>& rows, bool last_wins) {
  std::vector<Candidate> candidates;
  std::vector<OrderPiece> pieces;
  for (RowId row = 0; const GivenRow& given : rows) {
    candidates.push_back({.partial = given.value >= 'a',
                          .instant = given.instant,
                          .content = static_cast<uint8_t>(given.value),
                          .row = row});
    pieces.push_back({.row = row++, .bytes = {given.order}});
  }
  const DeduplicatedRows out = Deduplicate(candidates, pieces, {}, {.last_wins = last_wins});
  std::string text;
  for (const Statement& statement : out.statements) text += Cat(statement.row);
  text += "/";
  for (const RowFragment& fragment : out.fragments) text += Cat(fragment.said.row);
  text += "/";
  for (const RowId row : out.conflict.rows) text += Cat(row);
  return text;
}

TEST(Deduplicate, MakesOneStatementForEachInstant) {
  const std::vector<std::tuple<std::vector<GivenRow>, bool, std::string>> examples = {
      {{{2, 0, 'B'}, {1, 0, 'A'}}, false, "10//"},
      {{{1, 2, 'B'}, {1, 1, 'A'}}, false, "0//"},
      {{{1, 0, 'A'}, {1, 0, 'A'}}, false, "1//"},
      {{{1, 0, 'A'}, {1, 0, 'B'}}, false, "1//01"},
      {{{1, 0, 'A'}, {1, 0, 'B'}}, true, "1//"},
      {{{9, 1, 'A'}, {10, 2, 'B'}, {10, 3, 'C'}, {10, 4, 'd'}}, false, "03/23/"},
  };
  for (const auto& [rows, last_wins, expected] : examples)
    EXPECT_EQ(Deduplicated(rows, last_wins), expected);
}

TEST(PlanLoad, SaysWhichLoadsGoAndWhichItMayRepeat) {
  // Day 1 has the plain load 1, the batch 2 and the amendment 3, and day 2 has the load 4.
  const std::vector<Load> loads = {{.id = 1, .date = kDay},
                                   {.id = 2, .date = kDay, .name = "b"},
                                   {.id = 3, .date = kDay, .amendment = true},
                                   {.id = 4, .date = 2 * kDay}};
  const std::vector<std::pair<LoadOptions, std::string>> examples = {
      {{}, "removes 1, may repeat 131, must"},
      {{.rerun = Rerun::kReplace}, "removes 1, may repeat 1"},
      {{.rerun = Rerun::kAmend}, "removes , may repeat 3"},
      {{.rerun = Rerun::kDiscardLater}, "removes 1234, may repeat "},
      {{.batch = "b"}, "removes 2, may repeat 2, must"},
      {{.batch = "c"}, "removes , may repeat "},
  };
  const auto ids = [](const std::vector<Load>& some) {
    std::string text;
    for (const Load& load : some) text += Cat(load.id);
    return text;
  };
  for (const auto& [options, expected] : examples) {
    const LoadPlan plan = PlanLoad({}, loads, kDay, options, {});
    const AddedLoad& added = plan.added.at(0);
    EXPECT_EQ(Cat("removes ", ids(plan.removed), ", may repeat ", ids(added.rerun_candidates),
                  added.must_repeat ? ", must" : ""),
              expected);
  }
}

TEST(KeyReview, NamesTheDefectsAndMendsThem) {
  using Intervals = std::vector<std::pair<Instant, Instant>>;
  const std::vector<std::tuple<Intervals, std::string, Intervals>> examples = {
      {{{1, 3}, {3, kOpenEnd}}, "", {{1, 3}, {3, kOpenEnd}}},
      {{{1, 4}, {3, 5}}, "overlap", {{1, 3}, {3, 5}}},
      {{{3, kOpenEnd}, {1, kOpenEnd}}, "several_open", {{1, 3}, {3, kOpenEnd}}},
      {{{1, 2}, {4, 5}}, "gap", {{1, 2}, {4, 5}}},
      {{{3, 2}}, "end_before_start", {{3, 4}}},
      {{{1, 2}, {1, 5}}, "overlap", {{1, 5}}},
      {{{1, 3}, {kUnknown, 9}}, "", {{1, 3}, {3, 9}}},
  };
  for (const auto& [given, expected_defects, expected] : examples) {
    std::vector<ImportedVersion> rows;
    for (const auto& [start, end] : given)
      rows.push_back({{std::ssize(rows), start, end}, rows.size()});
    KeyReview review({.grain = Grain::kTimestamp, .closed = false}, Zone(), 0);
    review.Look(rows);
    std::vector<std::string> defects;
    for (const auto& [defect, row] : review.defects())
      defects.emplace_back(kDefectNames.at(defect));
    Intervals mended;
    for (const ImportedVersion& row : review.mended()) mended.emplace_back(row.start, row.end);
    EXPECT_EQ(Join(defects), expected_defects);
    EXPECT_EQ(mended, expected);
  }
}

TEST(PickMerge, MergesFourOrMoreOfLikeSizeWithinACap) {
  const std::vector<std::pair<std::vector<int64_t>, size_t>> examples = {
      {{}, 0},
      {{10, 10, 10}, 0},
      {{10, 10, 10, 10}, 4},
      {{1000, 10, 10, 10, 10}, 4},
      {{40, 40, 40, 10, 10, 10, 10}, 7},
      {{1 << 20, 1 << 20, 1 << 20, 1}, 0},  // a small commit does not pay for a large merge
  };
  for (const auto& [sizes, expected] : examples) EXPECT_EQ(PickMerge(sizes), expected);
}

}  // namespace
}  // namespace zipchain
