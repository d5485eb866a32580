// Random loads, corrections and upkeep, compared with the model after each step. ZIPCHAIN_SEEDS
// gives other seeds, as FIRST:COUNT.
#include <gtest/gtest.h>

#include <random>

#include "cpp/helpers.h"
#include "cpp/model.h"
#include "load/apply.h"
#include "load/import/import.h"
#include "maintenance/maintenance.h"
#include "query/query.h"

namespace zipchain::test {
namespace {

constexpr Instant kFirstDay = 18'993 * kDay;

class Sequence {
 public:
  explicit Sequence(int64_t seed)
      : random_(seed),
        daily_(Below(2) == 0),
        keys_(1 + Below(4)),
        days_(3 + Below(6)),
        table_(TableOn(std::make_shared<MemoryStorage>(), Below(20) == 0 ? 2 : 1)),
        model_{daily_ ? kDay : 1} {
    // So little that the sorters spill and a snapshot must read its changed rows again.
    if (Below(8) == 0) table_.context = table_.context.WithMemory(Below(2) == 0 ? 40 : 2000);
    CreateTable(table_, {.key = {"id"},
                         .types = "id:int,v:int,seq:int",
                         .drop = {"at", "seq"},
                         .grain = daily_ ? "day" : "timestamp",
                         .interval = "half-open",
                         .open_end = "null"});
    past_[0] = model_;
  }

  const std::string& story() const { return story_; }

  void Run() {
    if (Below(6) == 0) ImportSome();
    for (int steps = 4 + Below(14); steps > 0 && !testing::Test::HasFailure(); --steps) {
      Step();
      const TableState state = ReadNewest(*table_.storage);
      past_[state.commit()] = model_;
      horizon_ = state.horizon;
      EXPECT_EQ(History(table_), Shown(model_.History()));
    }
    AskQuestions();
    EXPECT_EQ(Verify(table_).faults, Lines());
  }

 private:
  int Below(int limit) { return static_cast<int>(random_() % limit); }
  Instant AnyDate() {
    return kFirstDay + (Below(days_) * kDay) + (daily_ || Below(4) > 0 ? 0 : kDay / 2);
  }
  Instant AnyTime() { return kFirstDay + ((Below(2 * (days_ + 1)) - 1) * kDay / 2); }
  std::string Format(Instant instant) const {
    return daily_ ? FormatDate(instant) : FormatTime(instant);
  }
  static std::string Spell(Value value) { return value.value_or(0) == 0 ? "" : Cat(*value); }

  Lines Shown(const std::vector<ModelVersion>& versions) const {
    Lines lines;
    for (const ModelVersion& version : versions) {
      lines.push_back(Cat(version.key, ",", Spell(version.value), ",", Format(version.start), ",",
                          version.end == kForever ? "" : Format(version.end)));
    }
    return lines;
  }

  void Step() {
    const int choice = Below(20);
    if (choice < 14) {
      ApplySome();
    } else if (choice < 17) {
      const Instant date = AnyDate();
      story_ += Cat(choice == 14 ? "rollback " : "drop-load ", Format(date), "\n");
      const Outcome outcome =
          choice == 14 ? model_.Drop(date + 1, kForever) : model_.Drop(date, date);
      EXPECT_EQ((choice == 14 ? Rollback : DropLoad)(table_, Format(date), false).committed,
                outcome == Outcome::kCommitted);
    } else if (choice == 17) {
      const int64_t commit =
          horizon_ + Below(static_cast<int>(past_.rbegin()->first - horizon_) + 1);
      story_ += Cat("restore ", commit, "\n");
      model_ = past_.at(commit);
      EXPECT_EQ(History(table_, {.commit = commit}), Shown(model_.History()));
      Restore(table_, commit);
    } else if (choice == 18 || Below(2) == 0) {
      story_ += "compact\n";
      Compact(table_);
    } else {
      story_ += "vacuum\n";
      Vacuum(table_, 0, false);
    }
  }

  ModelLoad AnyLoad() {
    if (!model_.loads.empty() && Below(8) == 0)
      return model_.loads[Below(static_cast<int>(model_.loads.size()))];
    ModelLoad load{AnyDate(), Below(5) < 2};
    const bool timed = !load.snapshot && Below(3) == 0;
    for (int rows = Below((2 * keys_) + 1); rows > 0; --rows) {
      const Instant instant = timed && Below(4) > 0 ? AnyTime() : load.date + model_.unit - 1;
      load.said[{Below(keys_), instant}] = !load.snapshot && Below(4) == 0 ? Value() : Below(3);
    }
    return load;
  }

  // With repeated rows, and with rows that lose to others, in any order.
  Lines Extract(const ModelLoad& load) {
    Lines rows;
    for (const auto& [place, value] : load.said) {
      const std::string at =
          place.second == load.date + model_.unit - 1 ? "" : FormatTime(place.second);
      rows.insert(rows.end(), Below(6) == 0 ? 2 : 1,
                  Cat(place.first, ",", Spell(value), ",", at, ",10,", value ? "U" : "D"));
      if (Below(6) == 0)
        rows.push_back(Cat(place.first, ",7,", at, Below(2) == 0 ? ",9,U" : ",,D"));
    }
    std::ranges::shuffle(rows, random_);
    rows.insert(rows.begin(), "id,v,at,seq,op");
    return rows;
  }

  void ApplySome() {
    const ModelLoad load = AnyLoad();
    auto rerun =
        std::array{Rerun::kRefuse, Rerun::kReplace, Rerun::kReplace, Rerun::kAmend}[Below(4)];
    if (rerun == Rerun::kAmend && load.snapshot) rerun = Rerun::kReplace;
    if (Below(12) == 0) rerun = Rerun::kDiscardLater;
    const LoadOptions options{.kind = load.snapshot ? LoadKind::kSnapshot : LoadKind::kChanges,
                              .rerun = rerun,
                              .delete_when = "op=D",
                              .time_column = load.snapshot ? "" : "at",
                              .order_by = {"seq"},
                              .max_delete = 100};
    const Lines rows = Extract(load);
    story_ += Cat("apply ", Format(load.date), load.snapshot ? " snapshot " : " changes ",
                  static_cast<int>(rerun), ": ", Join(rows, " | "), "\n");
    const int64_t versions_before = std::ssize(model_.History());
    const Outcome outcome = model_.Apply(load, rerun);
    const auto result = Guard([&] { return LoadLines(table_, Format(load.date), rows, options); });
    ASSERT_EQ(result.ok(), outcome != Outcome::kRefused) << result.status().message();
    if (!result.ok()) {
      EXPECT_EQ(KindOf(result.status()), ErrorKind::kRefused);
      return;
    }
    EXPECT_EQ(result->committed, outcome == Outcome::kCommitted);
    EXPECT_EQ(result->counts.opened - result->counts.removed,
              std::ssize(model_.History()) - versions_before);
  }

  // The model gets the loads that would have built the table.
  void ImportSome() {
    Model source{model_.unit};
    for (int i = 0; i < 5; ++i) source.Apply(AnyLoad(), Rerun::kReplace);
    const std::vector<ModelVersion> versions = source.History();
    if (versions.empty()) return;
    const bool snapshots = daily_ && Below(2) == 0;
    const Instant last = kFirstDay + (days_ * kDay);
    std::map<Instant, ModelLoad> loads;
    const auto say = [&](int key, Instant start, Value value) {
      loads[Midnight(start)].said[{key, start + model_.unit - 1}] = value;
    };
    for (const ModelVersion& version : versions) {
      say(version.key, version.start, version.value);
      if (!snapshots && version.end != kForever) say(version.key, version.end, std::nullopt);
      for (Instant day = version.start; snapshots && day <= last && day < version.end; day += kDay)
        say(version.key, day, version.value);
    }
    for (Instant day = loads.begin()->first; snapshots && day <= last; day += kDay) loads[day];
    for (const auto& [day, load] : loads) model_.loads.push_back({day, snapshots, load.said});
    Lines rows = Shown(versions);
    rows.insert(rows.begin(), daily_ ? "id,v,start_date,end_date" : "id,v,start_time,end_time");
    story_ += Cat("import ", snapshots ? "snapshots: " : "changes: ", Join(rows, " | "), "\n");
    past_[Import(table_, InputOf(rows), {snapshots, snapshots ? Format(last) : ""}).commit] =
        model_;
  }

  void AskQuestions() {
    const auto where = [&](const auto& test) {
      std::vector<ModelVersion> versions = model_.History();
      std::erase_if(versions, std::not_fn(test));
      return Shown(versions);
    };
    const Instant time = AnyTime();
    const int key = Below(keys_);
    EXPECT_EQ(History(table_, {.as_of = FormatTime(time)}),
              where([&](const auto& v) { return v.Holds(time); }));
    EXPECT_EQ(History(table_, {.current = true}),
              where([](const auto& v) { return v.end == kForever; }));
    EXPECT_EQ(History(table_, {.key_values = {Cat(key)}}),
              where([&](const auto& v) { return v.key == key; }));

    Lines facts = {"id,when"};
    Lines joined;
    for (int i = 0; i < 8; ++i) {
      const int fact = Below(keys_);
      const Instant at = AnyTime();
      const Lines found = where([&](const auto& v) { return v.key == fact && v.Holds(at); });
      facts.push_back(Cat(fact, ",", FormatTime(at)));
      joined.push_back(facts.back() + (found.empty() ? ",,," : found[0].substr(1)));
    }
    EXPECT_EQ(LinesOf(table_.context, JoinFacts(table_, InputOf(facts), {.at = "when"}).rows),
              joined);
    AskDiff(time, AnyTime());
  }

  void AskDiff(Instant from, Instant to) {
    std::map<int, std::pair<Value, Value>> sides;
    for (const ModelVersion& version : model_.History()) {
      if (version.Holds(from)) sides[version.key].first = version.value;
      if (version.Holds(to)) sides[version.key].second = version.value;
    }
    Lines expected;
    for (const auto& [key, side] : sides) {
      const char* one_sided = side.first ? ",removed,," : ",added,,";
      if (side.first == side.second) continue;
      expected.push_back(Cat(key, side.first && side.second ? ",changed,v," : one_sided,
                             Spell(side.first), ",", Spell(side.second)));
    }
    EXPECT_EQ(LinesOf(table_.context, Diff(table_, FormatTime(from), FormatTime(to))), expected);
  }

  std::mt19937_64 random_;
  bool daily_;
  int keys_;
  int days_;
  TableHandle table_;
  Model model_;
  std::map<int64_t, Model> past_;
  int64_t horizon_ = 0;
  std::string story_;
};

TEST(Random, HistoryEqualsTheModel) {
  const char* given = std::getenv("ZIPCHAIN_SEEDS");
  const auto seeds = Split(given != nullptr ? given : "0:400", ":");
  const int64_t first = ParseInteger(seeds.at(0)).value_or(0);
  for (int64_t seed = first; seed < first + ParseInteger(seeds.at(1)).value_or(1); ++seed) {
    Sequence sequence(seed);
    const arrow::Status status = Guard([&] { sequence.Run(); });
    ASSERT_TRUE(status.ok() && !HasFailure()) << status.message() << "\nseed " << seed << "\n"
                                              << sequence.story();
  }
}

}  // namespace
}  // namespace zipchain::test
