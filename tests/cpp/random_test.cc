// Random loads, corrections and upkeep, compared with the model after each step. ZIPCHAIN_SEEDS
// gives other seeds, as FIRST:COUNT, and ZIPCHAIN_THREADS the threads of every one.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "cpp/helpers.h"
#include "cpp/iceberg_reader.h"
#include "cpp/model.h"
#include "load/apply.h"
#include "load/import/import.h"
#include "maintenance/maintenance.h"
#include "publish/publish.h"
#include "publish/record.h"
#include "query/query.h"
#include "table/changes.h"
#include "table/scan.h"

namespace zipchain::test {
namespace {

constexpr Instant kFirstDay = 18'993 * kDay;

int ThreadsOr(int drawn) {
  const char* given = std::getenv("ZIPCHAIN_THREADS");
  return given != nullptr ? std::stoi(given) : drawn;
}

class Sequence {
 public:
  explicit Sequence(int64_t seed)
      : random_(seed),
        daily_(Below(2) == 0),
        keys_(1 + Below(4)),
        days_(3 + Below(6)),
        notes_(Below(3) == 0),
        has_partial_rows_(Below(2) == 0),
        layout_(Below(4) == 0 ? "flat" : "partitioned"),
        table_(TableOn(std::make_shared<MemoryStorage>(), ThreadsOr(Below(20) == 0 ? 2 : 1))),
        model_{daily_ ? kDay : 1} {
    // So little that the sorters spill and a snapshot must read its changed rows again.
    if (Below(8) == 0) table_.context = table_.context.WithMemory(Below(2) == 0 ? 40 : 2000);
    CreateTable(table_, {.key = {"id"},
                         .types = "id:int,v:int,seq:int",
                         .no_compare = notes_ ? Lines{"note"} : Lines(),
                         .drop = notes_ ? Lines{"at", "seq"} : Lines{"at", "seq", "note"},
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
      EXPECT_EQ(Stored(), Shown(model_.History()));
      CompareIceberg(every_step_, {.current = shows_current_, .keep = "0d"});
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
  // A value stands for the columns v and w, of which the second comes only with --evolve.
  static std::string Digit(int digit) { return digit == 0 ? "" : Cat(digit); }
  static std::string Spell(Value value) {
    return Digit(value.value_or(0) % 3) + "," + Digit(value.value_or(0) / 3);
  }

  TableDefinition Definition(std::optional<int64_t> commit = {}) const {
    return ReadCommit(*table_.storage, commit).definition.OrDeclared();
  }
  // The key, v under the name that it has by now, w, the start and the end.
  Lines Names(std::optional<int64_t> commit = {}) const {
    const TableDefinition definition = Definition(commit);
    return {"id", definition.columns[definition.Require("v", "")].name, "w",
            definition.options.start_column, definition.options.end_column};
  }
  Lines Stored(ReadOptions options = {}) const {
    options.sort = true;
    return LinesOf(table_.context, Read(table_, options), Names(options.commit));
  }

  Lines Shown(const std::vector<ModelVersion>& versions) const {
    Lines lines;
    for (const ModelVersion& version : versions) {
      lines.push_back(Cat(version.key, ",", Spell(version.value), ",", Format(version.start), ",",
                          version.end == kForever ? "" : Format(version.end)));
    }
    return lines;
  }

  void Step() {
    const int choice = Below(25);
    if (choice == 24) {
      if (ReadNewest(*table_.storage).definition.columns.empty()) return;
      story_ += "rename\n";
      RenameColumn(table_, "v", Cat("v", Below(2)));
    } else if (choice >= 20) {
      PublishAndCompare();
    } else if (choice < 14) {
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
      EXPECT_EQ(Stored({.commit = commit}), Shown(model_.History()));
      Restore(table_, commit);
    } else if (choice == 18 || Below(2) == 0) {
      story_ += "compact\n";
      Compact(table_);
    } else {
      story_ += "vacuum\n";
      Vacuum(table_, 0, false);
    }
  }

  void CompareIceberg(const std::shared_ptr<MemoryStorage>& folder, PublishOptions options) {
    options.format = "iceberg";
    EXPECT_EQ(Publish(table_, {folder, "out"}, options).warnings, Lines());
    std::vector<ModelVersion> versions = model_.History();
    std::erase_if(versions, [&](const auto& v) { return options.current && v.end != kForever; });
    const IcebergView view = ReadIceberg(folder->files(), Names());
    EXPECT_THAT(view.rows, testing::UnorderedElementsAreArray(Shown(versions)));
    EXPECT_THAT(view.unused, testing::IsEmpty());
  }

  void PublishAndCompare() {
    story_ += "publish\n";
    CompareIceberg(now_and_then_, {.current = !shows_current_});
    Publish(table_, {folder_, "out"}, {.layout = layout_, .format = "hive", .delimiter = ","});
    const FolderShape shape =
        ShapeFor(Definition(), {}, ReadRecord(*folder_, Child("out", kRecordName)).value().shape);
    Lines published;
    for (const auto& [path, content] : folder_->files()) {
      for (const std::string_view line : Split(content, "\n")) {
        if (line.empty() || path.find("/part-") == std::string::npos) continue;
        const auto cells = Split(line, ",");
        Lines fields;
        for (const std::string& name : Names()) {
          const size_t place = std::ranges::find(shape.columns, name, &PublishedColumn::source) -
                               shape.columns.begin();
          fields.emplace_back(place < cells.size() && cells[place] != "\\N" ? cells[place] : "");
        }
        const std::string day = fields.back().empty() ? "9999-12-31" : fields.back().substr(0, 10);
        EXPECT_EQ(Parent(path), layout_ == "flat" ? "out" : "out/dt=" + day);
        published.push_back(Join(fields, ","));
      }
    }
    EXPECT_THAT(published, testing::UnorderedElementsAreArray(Shown(model_.History())));
    EXPECT_EQ(Publish(table_, {folder_, "out"}, {}).written, Lines());
  }

  // The changes since any commit lead from its versions to today's.
  void AskChanges() {
    const auto versions_at = [&](const TableState& state) {
      std::set<Span> versions;
      Pipeline batches(table_.context, Scan(table_, state, {}));
      while (const auto batch = batches.Next()) {
        for (const Span& span : *batch ? SpansOf(**batch) : std::vector<Span>())
          versions.insert(span);
      }
      return versions;
    };
    const TableState now = ReadNewest(*table_.storage);
    const int64_t from = horizon_ + Below(static_cast<int>(now.commit() - horizon_) + 1);
    std::set<Span> versions = versions_at(ReadEntry(*table_.storage, from));
    EXPECT_TRUE(ForEachChange(table_, from, now, [&](std::span<const VersionChange> changes) {
      for (const VersionChange& change : changes) {
        EXPECT_EQ(versions.erase(change.before), change.before.empty() ? 0 : 1);
        EXPECT_TRUE(change.after.empty() || versions.insert(change.after).second);
      }
    }));
    EXPECT_EQ(versions, versions_at(now));
  }

  ModelLoad AnyLoad() {
    if (!model_.loads.empty() && Below(8) == 0) {
      ModelLoad again = model_.loads[Below(static_cast<int>(model_.loads.size()))];
      if (notes_ && again.lacks.empty()) again.note = Below(2);
      return again;
    }
    ModelLoad load{AnyDate(), Below(5) < 2};
    const int values = Below(4) == 0 ? 6 : 3;
    const bool timed = !load.snapshot && Below(3) == 0;
    for (int rows = Below((2 * keys_) + 1); rows > 0; --rows) {
      const Instant instant = timed && Below(4) > 0 ? AnyTime() : load.date + model_.unit - 1;
      load.said[{Below(keys_), instant}] =
          !load.snapshot && Below(4) == 0 ? Value() : Below(values);
    }
    // With --partial nulls, a row lacks just the columns that it has as NULL.
    const bool is_partial = has_partial_rows_ && !load.snapshot && Below(2) == 0;
    for (const auto& [place, value] : load.said) {
      if (is_partial && value)
        load.lacks[place] = int{*value % 3 == 0} + (2 * int{*value / 3 == 0});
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
                  Cat(place.first, ",", at, ",10,", value ? "U," : "D,", Digit(load.note), ",",
                      Spell(value)));
      if (load.lacks.empty() && Below(6) == 0)
        rows.push_back(Cat(place.first, ",", at, Below(2) == 0 ? ",9,U" : ",,D", ",,7,"));
    }
    std::ranges::shuffle(rows, random_);
    const bool has_w =
        std::ranges::any_of(rows, [](const std::string& row) { return !row.ends_with(','); });
    rows.insert(rows.begin(), has_w ? "id,at,seq,op,note,v,w" : "id,at,seq,op,note,v");
    return rows;
  }

  void ApplySome() {
    const ModelLoad load = AnyLoad();
    auto rerun =
        std::array{Rerun::kRefuse, Rerun::kReplace, Rerun::kReplace, Rerun::kAmend}[Below(4)];
    if (rerun == Rerun::kAmend && load.snapshot) rerun = Rerun::kReplace;
    if (Below(12) == 0) rerun = Rerun::kDiscardLater;
    const Lines rows = Extract(load);
    const LoadOptions options{
        .kind = load.snapshot ? LoadKind::kSnapshot : LoadKind::kChanges,
        .rerun = rerun,
        .delete_when = "op=D",
        .time_column = load.snapshot ? "" : "at",
        .order_by = {"seq"},
        .evolve = rows[0].ends_with('w') != Definition().Find("w").has_value() || notes_,
        .max_delete = 100,
        .partial = load.lacks.empty() ? "" : "nulls"};
    const int parts = Below(4) == 0 ? 1 + Below(3) : 0;
    story_ += Cat("apply ", Format(load.date), load.snapshot ? " snapshot " : " changes ",
                  options.partial, static_cast<int>(rerun), " in ", parts,
                  " parts: ", Join(rows, " | "), "\n");
    const int64_t versions_before = std::ssize(model_.History());
    const Outcome outcome = model_.Apply(load, rerun);
    LoadOptions dry = options;
    dry.dry_run = true;
    const auto foreseen =
        Below(4) == 0 ? Guard([&] { return LoadLines(table_, Format(load.date), rows, dry); })
                      : arrow::Status::Cancelled("");
    const auto result = Guard([&] {
      return parts == 0 ? LoadLines(table_, Format(load.date), rows, options)
                        : SpreadLines(table_, Format(load.date), rows, options, parts);
    });
    ASSERT_EQ(result.ok(), outcome != Outcome::kRefused) << result.status().message();
    if (!result.ok()) {
      EXPECT_EQ(KindOf(result.status()), ErrorKind::kRefused);
      return;
    }
    EXPECT_EQ(foreseen.ValueOr(*result).counts.opened, result->counts.opened);
    EXPECT_TRUE(foreseen.ok() || foreseen.status().IsCancelled()) << foreseen.status().message();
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
    rows.insert(rows.begin(), daily_ ? "id,v,w,start_date,end_date" : "id,v,w,start_time,end_time");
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
    EXPECT_EQ(Stored({.as_of = FormatTime(time)}),
              where([&](const auto& v) { return v.Holds(time); }));
    EXPECT_EQ(Stored({.current = true}), where([](const auto& v) { return v.end == kForever; }));
    EXPECT_EQ(Stored({.key_values = {Cat(key)}}),
              where([&](const auto& v) { return v.key == key; }));

    Lines facts = {"id,when"};
    Lines joined;
    for (int i = 0; i < 8; ++i) {
      const int fact = Below(keys_);
      const Instant at = AnyTime();
      const Lines found = where([&](const auto& v) { return v.key == fact && v.Holds(at); });
      facts.push_back(Cat(fact, ",", FormatTime(at)));
      joined.push_back(facts.back() + (found.empty() ? ",,,," : found[0].substr(1)));
    }
    Lines names = Names();
    names.insert(names.begin() + 1, "when");
    EXPECT_EQ(
        LinesOf(table_.context, JoinFacts(table_, InputOf(facts), {.at = "when"}).rows, names),
        joined);
    Lines unordered =
        LinesOf(table_.context,
                JoinFacts(table_, InputOf(facts), {.at = "when", .unordered = true}).rows, names);
    std::ranges::sort(unordered);
    std::ranges::sort(joined);
    EXPECT_EQ(unordered, joined);
    AskChanges();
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
      const char* one_sided = side.first ? ",removed," : ",added,";
      if (side.first == side.second) continue;
      expected.push_back(Cat(key, side.first && side.second ? ",changed," : one_sided,
                             Spell(side.first), ",", Spell(side.second)));
    }
    const std::string v = Names()[1];
    EXPECT_EQ(LinesOf(table_.context, Diff(table_, FormatTime(from), FormatTime(to)),
                      {"id", "change", "old_" + v, "old_w", "new_" + v, "new_w"}),
              expected);
  }

  std::mt19937_64 random_;
  bool daily_;
  int keys_;
  int days_;
  bool notes_;  // whether it has a --no-compare column
  bool has_partial_rows_;
  std::string layout_;
  bool shows_current_ = Below(4) == 0;
  std::shared_ptr<MemoryStorage> every_step_ = std::make_shared<MemoryStorage>();
  std::shared_ptr<MemoryStorage> now_and_then_ = std::make_shared<MemoryStorage>();
  std::shared_ptr<MemoryStorage> folder_ = std::make_shared<MemoryStorage>();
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
