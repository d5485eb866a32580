// Random loads, corrections and upkeep, compared with the model after each step. ZIPCHAIN_SEEDS
// gives other seeds, as FIRST:COUNT, and ZIPCHAIN_THREADS the threads of every one.
#include <arrow/record_batch.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analyst_questions.h"
#include "cpp/helpers.h"
#include "cpp/iceberg_reader.h"
#include "cpp/model.h"
#include "cpp/seeds.h"
#include "import/import.h"
#include "load/apply.h"
#include "maintenance/alteration.h"
#include "maintenance/maintenance.h"
#include "table/log/boundary.h"
#include "table/rows/scan.h"
#include "values/render.h"

namespace zipchain::test {
namespace {

class Sequence : public AnalystQuestions {
 public:
  using AnalystQuestions::AnalystQuestions;

  void Run() {
    if (Below(6) == 0) ImportSome();
    model_.NoteNewestDate();
    operations_ = OperationsInLog();
    CheckLoadTimes("");
    for (int steps = 4 + Below(18); steps > 0 && !testing::Test::HasFailure(); --steps) {
      Step();
      const TableState state = table_.log().Head();
      past_[state.commit()] = model_;
      operations_[state.commit()] = state.summary.operation;
      horizon_ = state.horizon;
      readable_ = std::max(readable_, horizon_);
      model_.NoteNewestDate();
      EXPECT_EQ(Stored(), Shown(model_.History()));
      CheckLoadTimes(state.summary.operation);
      CompareIceberg(every_step_, {.current = shows_current_, .keep = "0d"});
    }
    AskQuestions();
    AskAsAnalyst();
    EXPECT_EQ(OperationsInLog(), operations_);
    EXPECT_EQ(Verify(table_).faults, Lines());
  }

 private:
  std::map<int64_t, std::string> OperationsInLog() const {
    std::map<int64_t, std::string> operations;
    for (const CommitResult& result : ResultsOfCommits(table_))
      operations[result.commit] = result.operation;
    return operations;
  }

  void Step() {
    // Another process knows no commit, and the hint that it finds may be any.
    if (Below(4) == 0) *table_.last_seen = -1;
    if (Below(8) == 0) table_.storage->Write(kHintName, CommitAsName(Below(20)) + "\n");
    const int choice = Below(forgets_ ? 30 : 25);
    if (choice > 24) {
      if (table_.log().Head().definition.columns.empty()) return;
      choice < 27 ? EraseSome() : choice < 28 && !times_snapshots_ ? ExpireSome() : AlterSome();
    } else if (choice == 24) {
      if (table_.log().Head().definition.columns.empty()) return;
      story_ += "rename\n";
      RenameColumn(table_, "v", Cat("v", Below(2)));
    } else if (choice >= 20) {
      PublishAndCompare();
    } else if (choice < 14) {
      ApplySome();
    } else if (choice < 17) {
      DropSome(choice == 14);
    } else if (choice == 17) {
      RestoreSome();
    } else if (choice == 18 || Below(2) == 0) {
      story_ += "compact\n";
      Compact(table_);
    } else {
      story_ += "vacuum\n";
      Vacuum(table_, 0, false);
    }
  }

  void RestoreSome() {
    const int64_t commit =
        readable_ + Below(static_cast<int>(past_.rbegin()->first - readable_) + 1);
    story_ += Cat("restore ", commit, "\n");
    const auto type_of_key = [&](int64_t at) {
      const TableDefinition definition = table_.log().Entry(at).definition;
      return definition.columns.empty() ? "" : TypeName(*definition.Key()[0].type);
    };
    if (!model_.blocked.empty() && !type_of_key(commit).empty() &&
        type_of_key(commit) != TypeName(*Definition().Key()[0].type)) {
      EXPECT_THAT(Guard([&] { Restore(table_, commit); }).message(),
                  testing::HasSubstr("the erased keys cannot be found"));
      return;
    }
    model_.GoBackTo(past_.at(commit));
    EXPECT_EQ(Stored({.commit = commit}), Shown(model_.History()));
    const int key = Below(keys_);
    std::vector<ModelVersion> of_key = model_.History();
    std::erase_if(of_key, [&](const ModelVersion& version) { return version.key != key; });
    EXPECT_EQ(Stored({.key_values = {Cat(key)}, .commit = commit}), Shown(of_key));
    Restore(table_, commit);
  }

  static Outcome OutcomeOf(const arrow::Result<CommitResult>& result) {
    if (result.ok()) return result->committed ? Outcome::kCommitted : Outcome::kNothing;
    EXPECT_EQ(KindOf(result.status()), ErrorKind::kRefused) << result.status().message();
    return Outcome::kRefused;
  }

  void DropSome(bool rolls_back) {
    const Instant date = AnyDate();
    DropOptions only{Format(date)};
    if (!rolls_back && Below(4) == 0) only.batch = Cat("b", Below(2));
    if (!rolls_back && Definition().PartColumn() && Below(2) == 0)
      only.parts = {PartName(Below(3))};
    story_ += Cat(rolls_back ? "rollback " : "drop-load ", only.date, " ", only.batch,
                  Join(only.parts), "\n");
    const Outcome outcome = model_.Drop([&](const ModelLoad& load) {
      if (rolls_back) return load.date > date;
      const bool is_named =
          load.is_named() && (load.name == only.batch || Lines{load.name} == only.parts);
      return load.date == date && (is_named || (only.batch.empty() && only.parts.empty()));
    });
    EXPECT_EQ(OutcomeOf(Guard([&] {
                return rolls_back ? Rollback(table_, only.date, false) : DropLoads(table_, only);
              })),
              outcome);
  }

  // Both tell how many versions they take away, and so does a dry run.
  void Forget(const std::function<CommitResult(bool dry_run)>& command,
              const std::function<void()>& in_model) {
    const int64_t before = std::ssize(model_.History());
    in_model();
    for (const bool dry_run : {true, false}) {
      const CommitResult result = command(dry_run);
      EXPECT_EQ(result.counts.opened - result.counts.removed,
                std::ssize(model_.History()) - before);
      // What an expire or a removal forgot cannot be taken out of earlier commits.
      if (!result.left_to_do.empty() && result.operation != "erase") readable_ = result.commit;
    }
  }

  void EraseSome() {
    int key = Below(keys_);
    const bool forever = Below(4) == 0;
    EraseOptions options{.key_values = {Cat(key)}, .forever = forever};
    if (const std::vector<ModelVersion> all = model_.History(); !all.empty() && Below(2) == 0) {
      const ModelVersion& any = all[Below(static_cast<int>(all.size()))];
      const std::string v = Digit(any.value % 3);
      key = any.key;
      options.key_values.clear();
      options.where = {Cat("id = ", key, " AND ", Names()[1], v.empty() ? " IS NULL" : " = " + v),
                       Names()[1] + " = 99"};
    }
    story_ += Cat("erase ", key, " ", Join(options.where), forever ? " forever\n" : "\n");
    const auto erase = [&](bool dry_run) {
      options.dry_run = dry_run;
      return Erase(table_, options);
    };
    Forget(erase, [&] { model_.Erase(key, forever); });
    for (auto& [commit, earlier] : past_) earlier.TakeOut(key);
    const TableState state = table_.log().Head();
    Pipeline stored(
        table_.context,
        Scan(table_, state, {.columns = {state.definition.columns[0]}, .dormant = true}));
    while (const auto rows = stored.Next()) {
      for (int64_t row = 0; *rows && row < (*rows)->num_rows(); ++row)
        EXPECT_NE(ValueText((*rows)->column(0), row), Cat(key));
    }
  }

  void ExpireSome() {
    const Instant date = std::min(AnyDate(), AnyDate());
    const int64_t kept = model_.loads.empty() || date != Midnight(date) || Below(2) == 0
                             ? 0
                             : DayNumber(model_.loads.back().date) - DayNumber(date);
    story_ += Cat("expire ", Format(date), " keeping ", kept, "\n");
    const auto expire = [&](bool dry_run) {
      return kept > 0 ? ExpireAllBut(table_, Cat(kept, "d"), dry_run)
                      : Expire(table_, Format(date), dry_run);
    };
    Forget(expire, [&] { model_.expired_before = std::max(model_.expired_before, date); });
  }

  void AlterSome() {
    const TableDefinition definition = Definition();
    const auto other_type = [&](const std::string& name) {
      return name + (TypeName(*definition.columns[definition.Require(name, "")].type) == "int"
                         ? ":string"
                         : ":int");
    };
    // What expire has forgotten, alter cannot take into account.
    const bool is_whole = model_.expired_before == kMinInstant;
    const int choice = Below(6);
    AlterOptions options;
    RoleOfW w = model_.w;
    if (choice < 3 && is_whole && definition.Find("w")) {
      w = static_cast<RoleOfW>(choice);
      std::array{&options.compare, &options.overwrite, &options.remove}[choice]->push_back("w");
    } else if (choice == 3 && std::ranges::count(model_.loads, 1, &ModelLoad::role) == 0) {
      options.types = other_type("v");
    } else if (choice == 4 && is_whole && model_.blocked.empty()) {
      options.types = other_type("id");
    } else {
      options.part_by = "v";
    }
    story_ += "alter " + DescribeAlteration(options) + "\n";
    for (int key = 0; options.types.starts_with("id") && key < keys_; ++key) {
      if (!model_.IsOnlyDeleted(key)) continue;
      EXPECT_EQ(OutcomeOf(Guard([&] { return Alter(table_, options); })), Outcome::kRefused);
      return;
    }
    const auto in_model = [&] {
      model_.w = w;
      model_.Rewrite();
    };
    Forget(
        [&](bool dry_run) {
          options.dry_run = dry_run;
          return Alter(table_, options);
        },
        in_model);
  }

  ModelLoad AnyLoad() {
    if (!model_.loads.empty() && Below(8) == 0) {
      ModelLoad again = model_.loads[Below(static_cast<int>(model_.loads.size()))];
      if (again.role == 3) again.role = 0;
      if (notes_ && again.lacks.empty()) again.note = Below(2);
      return again;
    }
    ModelLoad load{AnyDate(), Below(5) < 2};
    const int values = Below(4) == 0 ? 6 : 3;
    const bool timed = !load.snapshot && Below(3) == 0;
    if (load.snapshot && Below(4) == 0)
      load.taken_at = load.date + (Below(load.date % kDay == 0 ? 3 : 2) * kDay / 4);
    const bool has_row_times = load.snapshot && times_snapshots_ && Below(4) > 0;
    for (int rows = Below((2 * keys_) + 1); rows > 0; --rows) {
      const Instant instant = timed && Below(4) > 0 ? AnyTime() : load.At(model_.unit);
      const int key = Below(keys_);
      if (const Instant own = AnyTime(); has_row_times && own < instant) load.row_times[key] = own;
      load.said[{key, instant}] = !load.snapshot && Below(4) == 0 ? Value() : Below(values);
    }
    if (!load.snapshot && Below(4) == 0) {
      load.role = 2;
      load.name = Cat("b", Below(2));
    }
    // With --partial nulls, a row lacks just the columns that it has as NULL.
    const bool is_partial = has_partial_rows_ && !load.snapshot && Below(2) == 0;
    for (const auto& [place, value] : load.said) {
      if (is_partial && value)
        load.lacks[place] = int{*value % 3 == 0} + (2 * int{*value / 3 == 0});
    }
    return load;
  }

  // The loads of one call. A snapshot may be of some parts, and a key may be in two of them.
  std::vector<ModelLoad> AnyCall() {
    const ModelLoad drawn = AnyLoad();
    if (!drawn.snapshot || drawn.role == 1 || Definition().options.part_by.empty() || Below(4) == 0)
      return {drawn};
    std::vector<ModelLoad> loads;
    for (int part = 0; part < 3; ++part) {
      if (Below(2) == 0 && (part < 2 || !loads.empty())) continue;
      ModelLoad& load = loads.emplace_back(ModelLoad{.date = drawn.date,
                                                     .snapshot = true,
                                                     .role = 1,
                                                     .name = PartName(part),
                                                     .taken_at = drawn.taken_at,
                                                     .row_times = drawn.row_times});
      for (const auto& [place, value] : drawn.said) {
        if (*value % 3 == part || Below(4) == 0) load.said[place] = (*value / 3 * 3) + part;
      }
    }
    return loads;
  }

  // With repeated rows, and with rows that lose to others, in any order.
  void Extract(const ModelLoad& load, Lines& rows) {
    for (const auto& [place, value] : load.said) {
      const Instant own =
          load.row_times.contains(place.first) ? load.row_times.at(place.first) : place.second;
      const std::string at = own == load.At(model_.unit) ? "" : FormatTime(own);
      rows.insert(rows.end(), Below(6) == 0 ? 2 : 1,
                  Cat(place.first, ",", at, ",10,", value ? "U," : "D,", Digit(load.note), ",",
                      Spell(value)));
      if (load.lacks.empty() && load.role != 1 && Below(6) == 0)
        rows.push_back(Cat(place.first, ",", at, Below(2) == 0 ? ",9,U" : ",,D", ",,7,"));
    }
  }

  Lines Extract(const std::vector<ModelLoad>& loads) {
    Lines rows;
    for (const ModelLoad& load : loads) Extract(load, rows);
    std::ranges::shuffle(rows, random_);
    const bool has_w =
        std::ranges::any_of(rows, [](const std::string& row) { return !row.ends_with(','); });
    rows.insert(rows.begin(), has_w ? "id,at,seq,op,note,v,w" : "id,at,seq,op,note,v");
    return rows;
  }

  // The digest of a load that was rewritten may be wrong, within the bounds that the docs state.
  Outcome Foresee(const std::vector<ModelLoad>& loads, Rerun rerun, Outcome seen) {
    const Model before = model_;
    const Outcome outcome = model_.ApplyAll(loads, rerun);
    const auto any_old = [&](const auto& test) {
      return !loads.empty() && std::ranges::any_of(before.loads, [&](const ModelLoad& old) {
        return old.date == loads[0].date && old.rewritten && test(old);
      });
    };
    if (outcome == seen || !any_old([](const ModelLoad& /*old*/) { return true; })) return outcome;
    if (seen == Outcome::kNothing && rerun == Rerun::kRefuse) {
      Model replaced = before;
      replaced.ApplyAll(loads, Rerun::kReplace);
      return Shown(replaced.History()) == Shown(before.History()) ? seen : outcome;
    }
    if (!any_old([&](const ModelLoad& old) {
          return notes_ || has_partial_rows_ || times_snapshots_ || before.IsFrozen(old);
        }))
      return outcome;
    if (seen == Outcome::kRefused && any_old(std::bind_front(&Model::IsFrozen, &before)))
      return seen;
    model_ = before;
    return model_.ApplyAll(loads, rerun, false);
  }

  void ApplySome() {
    std::vector<ModelLoad> loads = AnyCall();
    const ModelLoad load = loads[0];
    auto rerun =
        std::array{Rerun::kRefuse, Rerun::kReplace, Rerun::kReplace, Rerun::kAmend}[Below(4)];
    if (rerun == Rerun::kAmend && (load.snapshot || load.is_named())) rerun = Rerun::kReplace;
    if (Below(12) == 0) rerun = Rerun::kDiscardLater;
    const Lines rows = Extract(loads);
    LoadOptions options{
        .kind = load.snapshot ? LoadKind::kSnapshot : LoadKind::kChanges,
        .rerun = rerun,
        .delete_when = {"op=D"},
        .time_column = load.snapshot && load.row_times.empty() && Below(2) == 0 ? "" : "at",
        .order_by = {"seq"},
        .evolve = rows[0].ends_with('w') != Definition().Find("w").has_value() || notes_ ||
                  model_.w != RoleOfW::kCompared,
        .max_delete = 100,
        .partial = load.lacks.empty() ? "" : "nulls",
        .parts_present = load.role == 1 && Below(2) == 0,
        .batch = load.role == 2 ? load.name : "",
        .taken_at = load.taken_at ? FormatTime(*load.taken_at) : ""};
    for (ModelLoad& each : loads) {
      each = model_.Filtered(each);
      if (each.role == 1 && !options.parts_present) options.parts.push_back(each.name);
    }
    std::erase_if(
        loads, [&](const ModelLoad& each) { return options.parts_present && each.said.empty(); });
    const int parts = Below(4) == 0 ? 1 + Below(3) : 0;
    story_ += Cat("apply ", Format(load.date), load.snapshot ? " snapshot " : " changes ",
                  options.partial, static_cast<int>(rerun), " ", options.batch, Join(options.parts),
                  options.parts_present ? "present" : "", " ", options.taken_at, " ",
                  options.time_column, " in ", parts, " parts: ", Join(rows, " | "), "\n");
    const std::vector<ModelVersion> versions_before = model_.History();

    LoadOptions dry = options;
    dry.dry_run = true;
    const auto foreseen =
        Below(4) == 0
            ? Guard([&] { return PreviewLoad(table_, {InputOf(rows), Format(load.date), dry}); })
            : arrow::Status::Cancelled("");
    const auto result = Guard([&] {
      return parts == 0 ? LoadLines(table_, Format(load.date), rows, options)
                        : SpreadLines(table_, Format(load.date), rows, options, parts);
    });
    ASSERT_EQ(OutcomeOf(result), Foresee(loads, rerun, OutcomeOf(result)))
        << result.status().message();
    if (!result.ok()) return;
    if (foreseen.ok()) {
      EXPECT_EQ(foreseen->result.counts.opened, result->counts.opened);
      ExpectSides(foreseen->compared, versions_before);
    }
    EXPECT_TRUE(foreseen.ok() || foreseen.status().IsCancelled()) << foreseen.status().message();

    EXPECT_EQ(result->counts.opened - result->counts.removed,
              std::ssize(model_.History()) - std::ssize(versions_before));
  }

  // The model gets the loads that would have built the table.
  void ImportSome() {
    Model source{model_.unit, model_.w};
    for (int i = 0; i < 5; ++i) source.Apply(AnyLoad(), Rerun::kReplace);
    const std::vector<ModelVersion> versions = source.History();
    if (versions.empty()) return;
    const bool snapshots = Below(2) == 0;
    const Instant last = kFirstDay + (days_ * kDay);
    std::map<Instant, ModelLoad> loads;
    const auto say = [&](int key, Instant start, Value value) {
      loads[snapshots ? start : Midnight(start)].said[{key, start + model_.unit - 1}] = value;
    };
    for (const ModelVersion& version : versions) {
      say(version.key, version.start, version.value);
      if (version.end == kOpenEnd) continue;
      if (snapshots) loads[version.end];
      if (!snapshots) say(version.key, version.end, std::nullopt);
    }
    if (snapshots) {
      for (Instant day = daily_ ? loads.begin()->first : last; day <= last; day += kDay) loads[day];
      for (const auto& [date, load] : loads) {
        for (const ModelVersion& version : versions) {
          if (version.Holds(date)) say(version.key, date, version.value);
        }
      }
    }
    for (const auto& [day, load] : loads) model_.Apply({day, snapshots, load.said}, Rerun::kRefuse);
    Lines rows = Shown(versions);
    rows.insert(rows.begin(), daily_ ? "id,v,w,start_date,end_date" : "id,v,w,start_time,end_time");
    story_ += Cat("import ", snapshots ? "snapshots: " : "changes: ", Join(rows, " | "), "\n");
    past_[Import(table_, InputOf(rows), {snapshots, snapshots ? Format(last) : ""}).commit] =
        model_;
  }
};

TEST(Random, HistoryEqualsTheModel) { ForEachSeed<Sequence>("0:300"); }

}  // namespace
}  // namespace zipchain::test
