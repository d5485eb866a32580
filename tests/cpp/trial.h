// One seed's table and its model, with the words in which the two are compared.
#pragma once

#include <random>

#include "helpers.h"
#include "memory_storage.h"
#include "model.h"
#include "query/query.h"

namespace zipchain::test {

inline constexpr Instant kFirstDay = 18'993 * kDay;

inline const Lines kNotes = {"version", "end_reason"};

inline int ThreadsOr(int drawn) {
  const char* given = std::getenv("ZIPCHAIN_THREADS");
  return given != nullptr ? std::stoi(given) : drawn;
}

class Trial {
 public:
  explicit Trial(int64_t seed)
      : random_(seed),
        daily_(Below(2) == 0),
        keys_(1 + Below(4)),
        days_(3 + Below(6)),
        notes_(Below(3) == 0),
        has_partial_rows_(Below(2) == 0),
        layout_(Below(4) == 0 ? "flat" : "partitioned"),
        table_(TableOn(std::make_shared<MemoryStorage>(), ThreadsOr(Below(20) == 0 ? 2 : 1))),
        model_{daily_ ? kDay : 1, Below(3) == 0 ? RoleOfW::kOverwritten : RoleOfW::kCompared} {
    // So little that the sorters spill and a snapshot must read its changed rows again.
    if (Below(8) == 0) table_.context = table_.context.WithMemory(Below(2) == 0 ? 40 : 2000);
    CreateTable(table_, {.key = {"id"},
                         .types = "id:int,v:int,seq:int",
                         .no_compare = notes_ ? Lines{"note"} : Lines(),
                         .drop = notes_ ? Lines{"at", "seq"} : Lines{"at", "seq", "note"},
                         .grain = daily_ ? "day" : "timestamp",
                         .interval = "half-open",
                         .open_end = "null",
                         .overwrite = model_.w == RoleOfW::kOverwritten ? Lines{"w"} : Lines(),
                         .part_by = Below(2) == 0 ? "v" : ""});
    past_[0] = model_;
  }

  const std::string& story() const { return story_; }

 protected:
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
    return ReadCommit(table_, commit).definition.OrDeclared();
  }
  // The key, v under the name that it has by now, w, the start and the end.
  Lines Names(std::optional<int64_t> commit = {}) const {
    const TableDefinition definition = Definition(commit);
    return {"id", definition.columns[definition.Require("v", "")].name, "w",
            definition.options.start_column, definition.options.end_column};
  }
  Lines Stored(ReadOptions options = {}) const {
    options.sort = true;
    return LinesOf(table_.context,
                   PlannedScan(TableSnapshot(table_, options.commit), options).Open(),
                   Names(options.commit));
  }

  Lines Shown(const std::vector<ModelVersion>& versions) const {
    Lines lines;
    for (const ModelVersion& version : versions) {
      lines.push_back(Cat(version.key, ",", Spell(version.value), ",", Format(version.start), ",",
                          version.end == kOpenEnd ? "" : Format(version.end)));
    }
    return lines;
  }

  std::mt19937_64 random_;
  bool daily_;
  int keys_;
  int days_;
  bool notes_;  // whether it has a --no-compare column
  bool has_partial_rows_;
  std::string layout_;
  bool forgets_ = Below(2) == 0;
  bool times_snapshots_ = Below(2) == 0;  // what expire does to those has tests of its own
  bool shows_notes_ = Below(3) == 0;
  bool shows_current_ = Below(4) == 0;
  std::shared_ptr<MemoryStorage> every_step_ = std::make_shared<MemoryStorage>();
  std::shared_ptr<MemoryStorage> now_and_then_ = std::make_shared<MemoryStorage>();
  std::shared_ptr<MemoryStorage> folder_ = std::make_shared<MemoryStorage>();
  TableHandle table_;
  Model model_;
  std::map<int64_t, Model> past_;
  std::map<int64_t, std::string> operations_;  // of every commit, even if its entry is gone
  int64_t horizon_ = 0;
  int64_t readable_ = 0;  // the oldest commit that is
  std::string story_;
};

}  // namespace zipchain::test
