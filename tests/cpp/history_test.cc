// The pure rules of history/, as tables of examples.
//
// "2:B" is the row B on day 2, "2:-" a deletion and "2:P" a partial row. A digit after the letter
// is the value of an overwritten column. Each day has one load, whose id is the day.
#include <gtest/gtest.h>

#include <sstream>

#include "base/text.h"
#include "history/completion.h"
#include "history/fold.h"
#include "history/log_order.h"

namespace zipchain {
namespace {

std::vector<Statement> StatementsIn(const std::string& text) {
  std::vector<Statement> statements;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    const int day = word[0] - '0';
    Statement& statement =
        statements.emplace_back(Statement{.load = static_cast<LoadId>(day), .instant = day * kDay});
    if (word[2] == '-') continue;
    statement.fingerprint = static_cast<uint8_t>(word[2]);
    statement.row = (100 * day) + word[2];
    statement.partial = word[2] == 'P';
    if (word.size() > 3) statement.tags.overwritten = word[3] - '0';
  }
  return statements;
}

std::string TextOf(std::span<const Statement> statements) {
  std::vector<std::string> words;
  for (const Statement& each : statements)
    words.push_back(
        Cat(each.instant / kDay, ":", each.deletes() ? '-' : static_cast<char>(each.fingerprint)));
  return Join(words, " ");
}

std::string DigitsOf(const std::vector<bool>& flags) {
  std::string digits;
  for (const bool flag : flags) digits += flag ? '1' : '0';
  return digits;
}

TEST(Fold, GivesTheVersions) {
  const std::vector<std::pair<std::string, std::string>> examples = {
      {"", ""},
      {"1:-", ""},
      {"1:A 2:A 3:B", "A0 1-3, B0 3-"},
      {"1:A 2:- 3:A", "A0 1-2, A0 3-"},
      {"1:A 2:B 2:A", "A0 1-"},  // only the last of a day counts
      {"1:A1 2:A2", "A2 1-"},    // an overwritten column starts no version
  };
  for (const auto& [statements, expected] : examples) {
    std::vector<Version> versions;
    Fold(StatementsIn(statements), {}, versions);
    std::vector<std::string> shown;
    for (const Version& version : versions) {
      shown.push_back(Cat(static_cast<char>(version.fingerprint),
                          uint64_t{version.tags.overwritten}, " ", version.start / kDay, "-",
                          version.end == kOpenEnd ? "" : Cat(version.end / kDay)));
    }
    EXPECT_EQ(Join(shown), expected) << statements;
  }
}

TEST(FindNeeded, KeepsWhatTheOpenVersionIsMadeOf) {
  const std::vector<std::tuple<std::string, bool, std::string>> examples = {
      {"1:A 2:B 3:B", false, "010"},
      {"1:A 2:B 3:B", true, "011"},
      {"1:A 2:-", true, "00"},
      {"1:A1 2:B1 3:B2 4:B3 5:B4 6:B4", false, "010110"},
  };
  for (const auto& [statements, keeps_last, expected] : examples) {
    std::vector<bool> needed;
    FindNeeded(StatementsIn(statements), {}, keeps_last, needed);
    EXPECT_EQ(DigitsOf(needed), expected) << statements;
  }
}

TEST(StatementReviser, PinsWhatASnapshotSaidImplicitly) {
  struct Example {
    std::string stored;
    std::string snapshots;  // that the table has, and that stay
    std::string incoming;
    std::string new_snapshot;
    std::vector<LoadId> removed;
    std::string expected;
  };
  const std::vector<Example> examples = {
      {"1:A", "1:- 3:-", "2:B", "", {}, "1:A 2:B 3:A"},
      {"1:A", "1:- 3:- 4:-", "2:B", "", {}, "1:A 2:B 3:A"},  // one pin is enough
      {"1:A", "1:-", "2:B", "", {}, "1:A 2:B"},
      {"", "3:-", "2:B", "", {}, "2:B 3:-"},  // the snapshot lacked the key
      {"1:A", "3:-", "", "", {1}, "3:A"},
      {"1:A", "1:-", "2:A", "2:-", {}, "1:A"},   // a snapshot stores no repeat
      {"1:A", "1:-", "2:A", "", {}, "1:A 2:A"},  // and changes do
      {"1:A", "1:- 3:-", "", "2:-", {}, "1:A 2:- 3:A"},
      {"1:A", "1:- 3:-", "2:P", "", {}, "1:A 2:P 3:A"},
  };
  const LoadRank rank;
  for (const Example& example : examples) {
    LoadListEdit edit{PositionOrder([&](LoadId /*id*/) -> const LoadRank& { return rank; }),
                      example.removed};
    for (const Statement& snapshot : StatementsIn(example.snapshots)) edit.surviving.Add(snapshot);
    for (const Statement& snapshot : StatementsIn(example.new_snapshot)) edit.added.Add(snapshot);
    RevisedStatements after;
    StatementReviser(edit, after)
        .Revise({}, StatementsIn(example.stored), StatementsIn(example.incoming));
    EXPECT_EQ(TextOf(after.all), example.expected) << example.stored << " + " << example.incoming;
  }
}

TEST(OrderEvents, FollowsEachLogAndThenTheTimes) {
  struct Event {
    uint32_t server;
    uint64_t offset;  // 0 for no position
    int64_t second;
  };
  // Each event of the result is its line and its raised time.
  const std::vector<std::pair<std::vector<Event>, std::string>> examples = {
      {{{1, 20, 7}, {1, 10, 9}}, "1@9 0@9 "},
      {{{1, 900, 5}, {1, 950, 2}, {2, 4, 60}}, "0@5 1@5 2@60 "},
      {{{0, 900, 0}, {0, 4, 3600}}, "1@3600 0@3600 "},
      {{{0, 900, 0}, {0, 4, 3601}}, "0@0 1@3601 "},
      {{{0, 900, 0}, {0, 4, 1800}, {0, 5, 4000}}, "0@0 1@1800 2@4000 "},
      {{{0, 150, 0}, {0, 100, 9002}, {0, 200, 9000}}, "0@0 1@9002 2@9002 "},
      {{{0, 0, 100}, {0, 0, 41}, {0, 0, 39}}, "2@39 0@100 1@100 "},
  };
  for (const auto& [given, expected] : examples) {
    std::vector<LoggedEvent> events;
    for (const auto& [server, offset, second] : given) {
      const auto kind = offset == 0 ? LogPosition::Kind::kNone : LogPosition::Kind::kBinlog;
      events.push_back({{.offset = {offset}, .server = server, .kind = kind},
                        second * kSecond,
                        std::ssize(events)});
    }
    OrderEvents(events);
    std::string text;
    for (const LoggedEvent& event : events) text += Cat(event.line, "@", event.time / kSecond, " ");
    EXPECT_EQ(text, expected);
  }
}

TEST(FindUnfinished, FollowsTheChainOfPartialRows) {
  const std::vector<std::array<std::string, 3>> examples = {
      {"1:A 3:P 4:P 5:C 6:P", "1:A 2:B 3:P 4:P 5:C 6:P", "001100"},
      {"1:A", "1:A 2:P", "01"},
      {"1:A 2:B 3:P", "1:A 3:P", "01"},
      {"1:A 2:P", "1:A 2:P 3:B", "000"},
  };
  for (const auto& [before_text, after_text, expected] : examples) {
    const std::vector<Statement> before = StatementsIn(before_text);
    const std::vector<Statement> after = StatementsIn(after_text);
    std::vector<StatementAge> ages;
    for (const Statement& statement : after)
      ages.push_back(std::ranges::count(before, statement) > 0 ? StatementAge::kOld
                                                               : StatementAge::kNew);
    std::vector<bool> unfinished;
    EXPECT_EQ(FindUnfinished(before, after, ages, false, unfinished),
              expected.find('1') != std::string::npos);
    EXPECT_EQ(DigitsOf(unfinished), expected) << after_text;
  }
}

}  // namespace
}  // namespace zipchain
