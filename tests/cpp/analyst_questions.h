// Filters, period ends, comparisons and load times, beside the model.
#pragma once

#include "query/comparison.h"
#include "questions.h"

namespace zipchain::test {

class AnalystQuestions : public Questions {
 public:
  using Questions::Questions;

 protected:
  void AskAsAnalyst() {
    for (int i = 0; i < 4; ++i) AskWhere();
    AskPeriodEnds();
    const int64_t commit =
        readable_ + Below(static_cast<int>(past_.rbegin()->first - readable_) + 1);
    Model earlier = model_;
    earlier.GoBackTo(past_.at(commit));
    story_ += Cat("diff since ", commit, "\n");
    ExpectSides(CompareCommits(table_, Cat(commit, "..", past_.rbegin()->first)),
                earlier.History());
  }

  // The new side is the model as it is now.
  void ExpectSides(const Compared& compared, const std::vector<ModelVersion>& old_side) const {
    const std::array sides = {old_side, model_.History()};
    std::map<std::tuple<int, Instant, int>, std::string> in_order;
    for (const int side : {0, 1}) {
      const Lines others = Shown(sides[1 - side]);
      for (const ModelVersion& version : sides[side]) {
        const std::string line = Shown({version})[0];
        if (std::ranges::count(others, line) == 0)
          in_order[{version.key, version.start, side}] = (side == 0 ? "old," : "new,") + line;
      }
    }
    Lines expected;
    for (const auto& [place, line] : in_order) expected.push_back(line);
    Lines names = Names();
    // After a restore to a table with no columns, v is shown under the name that it had.
    for (const char* name : {"v", "v0", "v1"}) {
      if (compared.rows.schema->GetFieldByName(name)) names[1] = name;
    }
    names.insert(names.begin(), "side");
    const Lines given = LinesOf(table_.context, compared.rows, names);
    EXPECT_EQ(compared.count, std::ssize(given));
    // A version may differ in its note alone, which the model's history does not have.
    if (notes_) {
      EXPECT_THAT(given, testing::IsSupersetOf(expected));
    } else {
      EXPECT_EQ(given, expected);
    }
  }

  // Whatever a step adds or changes is later than all before it, and upkeep changes no time.
  void CheckLoadTimes(const std::string& operation) {
    Lines names = Names();
    names.emplace_back("loaded_at");
    const PlannedScan plan(TableSnapshot(table_), {.with = {"loaded_at"}});
    std::map<std::string, std::string> times;
    const std::string latest = latest_load_time_;
    const bool is_upkeep =
        FindName(Lines{"compact", "vacuum", "rename", "erase"}, operation).has_value();
    for (const std::string& line : LinesOf(table_.context, plan.Open(), names)) {
      const std::string version = line.substr(0, line.rfind(','));
      const std::string& time = times[version] = line.substr(version.size() + 1);
      if (!load_times_.contains(version)) {
        EXPECT_GT(time, latest) << version;
      } else if (is_upkeep) {
        EXPECT_EQ(time, load_times_[version]) << version;
      } else {
        EXPECT_GE(time, load_times_[version]) << version;
      }
      latest_load_time_ = std::max(latest_load_time_, time);
    }
    load_times_ = times;
  }

 private:
  using Test = std::function<bool(const ModelVersion&)>;

  // The fields are the key, v, the start and the end. None stands for NULL.
  static std::optional<int64_t> FieldOf(const ModelVersion& version, int field) {
    const std::array<int64_t, 4> values = {version.key, version.value % 3, version.start,
                                           version.end};
    const bool is_null = (field == 1 && values[1] == 0) || values[field] == kOpenEnd;
    return is_null ? std::nullopt : std::optional(values[field]);
  }

  std::pair<std::string, Test> AnyComparison() {
    const int field = Below(4);
    const int64_t literal = field < 2 ? Below(4) : AnyTime() / model_.unit * model_.unit;
    const int op = Below(8);
    const Lines spellings = {"=", "!=", "<", "<=", ">", ">=", "IS NULL", "IS NOT NULL"};
    std::string text = Cat(Names()[field < 2 ? field : field + 1], " ", spellings[op]);
    if (op < 6) text += Cat(" '", field < 2 ? Cat(literal) : Format(literal), "'");
    return {text, [=](const ModelVersion& version) {
              const std::optional<int64_t> value = FieldOf(version, field);
              if (!value) return op == 6;
              const int64_t gap = *value - literal;
              return std::array{gap == 0,  gap != 0, (gap < 0), gap <= 0,
                                (gap > 0), gap >= 0, false,     true}[op];
            }};
  }

  void AskWhere() {
    std::vector<ModelVersion> versions = model_.History();
    Lines texts;
    for (int count = 1 + Below(2); count > 0; --count) {
      const auto [text, test] = AnyComparison();
      texts.push_back(text);
      std::erase_if(versions, std::not_fn(test));
    }
    EXPECT_EQ(Stored({.where = Join(texts, " AND ")}), Shown(versions)) << Join(texts, " AND ");
  }

  void AskPeriodEnds() {
    const Instant from = Midnight(std::max(AnyTime(), model_.expired_before));
    const Instant to = from + (Below(4) * kDay);
    Lines expected;
    for (const ModelVersion& version : model_.History()) {
      for (Instant day = from; day <= to; day += kDay) {
        if (version.Holds(day + kDay - 1))
          expected.push_back(Cat(FormatDate(day), ",", version.key, ",", Spell(version.value)));
      }
    }
    for (const bool sort : {true, false}) {
      const PlannedScan plan(
          TableSnapshot(table_),
          {.period = {FormatDate(from), FormatDate(to)}, .sort = sort, .every = "day"});
      const Lines given = LinesOf(table_.context, plan.Open(), {"as_of", "id", Names()[1], "w"});
      EXPECT_THAT(given, testing::UnorderedElementsAreArray(expected));
      EXPECT_TRUE(!sort || given == expected);
    }
  }

  std::map<std::string, std::string> load_times_;  // by the version's line
  std::string latest_load_time_;
};

}  // namespace zipchain::test
