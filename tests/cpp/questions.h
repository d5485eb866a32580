// Every question that a table answers, and every folder that it publishes, beside the model.
#pragma once

#include <gmock/gmock.h>

#include "iceberg_reader.h"
#include "publish/publish.h"
#include "publish/record.h"
#include "table/changes.h"
#include "table/rows/scan.h"
#include "trial.h"

namespace zipchain::test {

class Questions : public Trial {
 public:
  using Trial::Trial;

 protected:
  void CompareIceberg(const std::shared_ptr<MemoryStorage>& folder, PublishOptions options) {
    options.format = "iceberg";
    if (shows_notes_) options.with = kNotes;
    EXPECT_THAT(Publish(table_, {folder, "out"}, options).warnings,
                testing::Each(testing::ContainsRegex("alter has changed|--with is worked out")));
    const std::vector<ModelVersion> versions = model_.History();
    const Lines lines = shows_notes_ ? Noted(versions) : Shown(versions);
    const IcebergView view = ReadIceberg(folder->files(), shows_notes_ ? NotedNames() : Names());
    EXPECT_THAT(view.rows, testing::UnorderedElementsAreArray(
                               options.current ? Holding(versions, lines, kOpenEnd - 1) : lines));
    EXPECT_THAT(view.unused, testing::IsEmpty());
  }

  void PublishAndCompare() {
    story_ += "publish\n";
    CompareIceberg(now_and_then_, {.current = !shows_current_});
    Publish(table_, {folder_, "out"},
            {.layout = layout_,
             .format = "hive",
             .delimiter = ",",
             .with = shows_notes_ ? kNotes : Lines()});
    const FolderShape shape = ShapeFor(Definition(), {}, ReadRecord(*folder_, "out").value().shape);
    Lines published;
    for (const auto& [path, content] : folder_->files()) {
      for (const std::string_view line : Split(content, "\n")) {
        if (line.empty() || path.find("/part-") == std::string::npos) continue;
        const auto cells = Split(line, ",");
        Lines fields;
        for (const std::string& name : shows_notes_ ? NotedNames() : Names()) {
          const auto is_it = [&](const PublishedColumn& column) {
            return column.source == name || column.derived == name;
          };
          const size_t place = std::ranges::find_if(shape.columns, is_it) - shape.columns.begin();
          fields.emplace_back(place < cells.size() && cells[place] != "\\N" ? cells[place] : "");
        }
        const std::string day = fields[4].empty() ? "9999-12-31" : fields[4].substr(0, 10);
        EXPECT_EQ(Parent(path), layout_ == "flat" ? "out" : "out/dt=" + day);
        published.push_back(Join(fields, ","));
      }
    }
    EXPECT_THAT(published, testing::UnorderedElementsAreArray(
                               shows_notes_ ? Noted(model_.History()) : Shown(model_.History())));
    EXPECT_EQ(Publish(table_, {folder_, "out"}, {}).written, Lines());
  }

  // The changes since any commit lead from its versions to today's.
  void AskChanges() {
    const auto versions_at = [&](const TableState& state) {
      std::set<RowInterval> versions;
      Pipeline batches(table_.context, Scan(table_, state, {}));
      while (const auto batch = batches.Next()) {
        for (const RowInterval& interval :
             *batch ? IntervalsOf(**batch) : std::vector<RowInterval>())
          versions.insert(interval);
      }
      return versions;
    };
    const TableState now = table_.log().Head();
    const int64_t from = horizon_ + Below(static_cast<int>(now.commit() - horizon_) + 1);
    std::set<RowInterval> versions = versions_at(table_.log().Entry(from));
    EXPECT_TRUE(ForEachChange(table_, from, now, [&](std::span<const VersionChange> changes) {
      for (const VersionChange& change : changes) {
        EXPECT_EQ(versions.erase(change.before), change.before.empty() ? 0 : 1);
        EXPECT_TRUE(change.after.empty() || versions.insert(change.after).second);
      }
    }));
    EXPECT_EQ(versions, versions_at(now));
  }

  void AskQuestions() {
    const auto where = [&](const auto& test) {
      std::vector<ModelVersion> versions = model_.History();
      std::erase_if(versions, std::not_fn(test));
      return Shown(versions);
    };
    const Instant time = std::max(AnyTime(), model_.expired_before);
    const int key = Below(keys_);
    EXPECT_EQ(Stored({.as_of = FormatTime(time)}),
              where([&](const auto& v) { return v.Holds(time); }));
    EXPECT_EQ(Stored({.current = true}), where([](const auto& v) { return v.end == kOpenEnd; }));
    EXPECT_EQ(Stored({.key_values = {Cat(key)}}),
              where([&](const auto& v) { return v.key == key; }));

    Lines facts = {"id,when"};
    Lines joined;
    for (int i = 0; i < 8; ++i) {
      const int fact = Below(keys_);
      const Instant at = std::max(AnyTime(), model_.expired_before);
      const Lines found = where([&](const auto& v) { return v.key == fact && v.Holds(at); });
      facts.push_back(Cat(fact, ",", FormatTime(at)));
      joined.push_back(facts.back() + (found.empty() ? ",,,," : found[0].substr(1)));
    }
    Lines names = Names();
    names.insert(names.begin() + 1, "when");
    EXPECT_EQ(LinesOf(table_.context,
                      JoinFacts(TableSnapshot(table_), InputOf(facts), {.at = "when"}).rows, names),
              joined);
    Lines unordered = LinesOf(
        table_.context,
        JoinFacts(TableSnapshot(table_), InputOf(facts), {.at = "when", .unordered = true}).rows,
        names);
    std::ranges::sort(unordered);
    std::ranges::sort(joined);
    EXPECT_EQ(unordered, joined);
    AskChanges();
    AskNotes(time);
    AskEvents(std::max(AnyTime(), model_.expired_before + kDay));
    AskTimeline();
    AskDiff(time, std::max(AnyTime(), model_.expired_before));
  }

  // With their numbers and why they ended.
  Lines Noted(const std::vector<ModelVersion>& versions) const {
    Lines lines = Shown(versions);
    for (size_t i = 0, number = 0; i < versions.size(); ++i) {
      const ModelVersion& own = versions[i];
      number = i > 0 && versions[i - 1].key == own.key ? number + 1 : 1;
      const bool is_followed = i + 1 < versions.size() && versions[i + 1].key == own.key &&
                               versions[i + 1].start == own.end;
      const char* reason = is_followed ? "changed" : "deleted";
      lines[i] += Cat(",", number, ",", own.end == kOpenEnd ? "" : reason);
    }
    return lines;
  }

  Lines NotedNames() const {
    Lines names = Names();
    Append(names, kNotes);
    return names;
  }

  // Those of the lines whose versions hold at the instant.
  static Lines Holding(const std::vector<ModelVersion>& versions, const Lines& lines,
                       Instant instant) {
    Lines some;
    for (size_t i = 0; i < lines.size(); ++i) {
      if (versions[i].Holds(instant)) some.push_back(lines[i]);
    }
    return some;
  }

  void AskNotes(Instant time) {
    const auto read = [&](ReadOptions options) {
      options.sort = true;
      options.with = kNotes;
      return LinesOf(table_.context,
                     PlannedScan(TableSnapshot(table_, options.commit), options).Open(),
                     NotedNames());
    };
    Lines all = Noted(model_.History());
    EXPECT_EQ(read({}), all);
    const PlannedScan plan(TableSnapshot(table_), {.with = kNotes});
    Lines in_splits;
    for (int index = 0; index < 3; ++index)
      Append(in_splits, LinesOf(table_.context, plan.Open({index, 3}), NotedNames()));
    EXPECT_THAT(in_splits, testing::UnorderedElementsAreArray(all));
    all.resize(std::min<size_t>(all.size(), 4));
    EXPECT_EQ(read({.limit = 4}), all);

    std::vector<ModelVersion> merged;
    for (ModelVersion version : model_.History()) {
      version.value %= 3;
      const bool goes_on = !merged.empty() && merged.back().key == version.key &&
                           merged.back().end == version.start &&
                           merged.back().value == version.value;
      (goes_on ? merged.back() : merged.emplace_back(version)).end = version.end;
    }
    EXPECT_EQ(read({.select = {"id", "v"}, .collapse = true}), Noted(merged));
    EXPECT_EQ(read({.as_of = FormatTime(time), .select = {"id", "v"}, .collapse = true}),
              Holding(merged, Noted(merged), time));

    const std::vector<ModelVersion> versions = model_.History();
    if (versions.empty() || model_.expired_before != kMinInstant) return;
    const Lines fact = {"id,when", Cat(versions[0].key, ",1999-01-01")};
    EXPECT_EQ(
        LinesOf(
            table_.context,
            JoinFacts(TableSnapshot(table_), InputOf(fact), {.at = "when", .earliest = true}).rows,
            Names()),
        Shown({versions[0]}));
  }

  void AskEvents(Instant from) {
    const Instant to = from + (Below(3) * kDay);
    std::map<std::pair<int, Instant>, std::pair<Value, Value>> events;
    for (const ModelVersion& version : model_.History()) {
      events[{version.key, version.start}].second = version.value;
      events[{version.key, version.end}].first = version.value;
    }
    Lines expected;
    for (const auto& [event, side] : events) {
      const char* one_sided = side.first ? ",removed," : ",added,";
      if (event.second < from / model_.unit * model_.unit || event.second > to) continue;
      expected.push_back(Cat(event.first, ",", Format(event.second),
                             side.first && side.second ? ",changed," : one_sided, Spell(side.first),
                             ",", Spell(side.second)));
    }
    const std::string v = Names()[1];
    EXPECT_EQ(LinesOf(table_.context,
                      Changes(TableSnapshot(table_), {{FormatTime(from), FormatTime(to)}}),
                      {"id", "changed_at", "change", "old_" + v, "old_w", "new_" + v, "new_w"}),
              expected);
  }

  // The table is joined to itself, on its key or on v.
  void AskTimeline() {
    const bool on_key = Below(2) == 0;
    const std::vector<ModelVersion> versions = model_.History();
    Lines expected;
    for (const ModelVersion& own : versions) {
      std::set<Instant> cuts = {own.start, own.end};
      const auto meets = [&](const ModelVersion& other) {
        return on_key ? other.key == own.key : own.value % 3 != 0 && other.key == own.value % 3;
      };
      for (const ModelVersion& other : versions) {
        if (meets(other)) cuts.insert({other.start, other.end});
      }
      for (auto cut = cuts.find(own.start); *cut != own.end; ++cut) {
        const auto other = std::ranges::find_if(
            versions, [&](const ModelVersion& each) { return meets(each) && each.Holds(*cut); });
        if (*std::next(cut) <= model_.expired_before) continue;
        expected.push_back(Shown({{own.key, own.value, std::max(*cut, model_.expired_before),
                                   *std::next(cut)}})[0] +
                           "," + Spell(other == versions.end() ? Value() : other->value));
      }
    }
    Lines names = Names();
    Append(names, Lines{"memory_" + names[1], "memory_w"});
    EXPECT_EQ(LinesOf(table_.context,
                      JoinHistories({TableSnapshot(table_), TableSnapshot(table_)},
                                    {on_key ? "id" : "v"}),
                      names),
              expected);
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
      if (side.first && side.second && !model_.Differ(*side.first, *side.second)) continue;
      expected.push_back(Cat(key, side.first && side.second ? ",changed," : one_sided,
                             Spell(side.first), ",", Spell(side.second)));
    }
    const std::string v = Names()[1];
    EXPECT_EQ(LinesOf(table_.context, Diff(TableSnapshot(table_), FormatTime(from), FormatTime(to)),
                      {"id", "change", "old_" + v, "old_w", "new_" + v, "new_w"}),
              expected);
  }
};

}  // namespace zipchain::test
