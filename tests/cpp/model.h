// What a table means, written as plainly as possible: every load is kept whole, and the history is
// folded from nothing each time. It shares no rule with the library.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "history/time.h"
#include "zipchain/options.h"

namespace zipchain::test {

// A row of the columns v and w, as v + 3w, in which 0 is NULL; or none for a deletion.
using Value = std::optional<int>;

inline std::string PartName(int value) {
  return value % 3 == 0 ? "\\N" : std::to_string(value % 3);
}

struct ModelLoad {
  Instant date = 0;
  bool snapshot = false;
  std::map<std::pair<int, Instant>, Value> said;  // by key and instant
  int note = 0;                                   // the --no-compare column of its rows
  std::map<std::pair<int, Instant>, int> lacks;   // of its partial rows: 1 for v, 2 for w, or both

  int role = 0;                 // 0 plain, 1 of a part, 2 a batch, 3 an amendment
  std::string name;             // a part's is its value of v
  Instant earliest = kOpenEnd;  // at which it spoke when it was loaded
  bool rewritten = false;       // by an erase or an alter
  std::optional<Instant> taken_at;
  std::map<int, Instant> row_times;  // of a snapshot's keys, where they are before its own

  Instant At(Instant unit) const { return taken_at.value_or(date + unit - 1); }
  auto rank() const { return std::tie(date, role, name); }
  bool is_named() const { return role == 1 || role == 2; }

  bool Repeats(const ModelLoad& other) const {
    return date == other.date && snapshot == other.snapshot && said == other.said &&
           lacks == other.lacks && taken_at == other.taken_at && row_times == other.row_times;
  }
  bool Equals(const ModelLoad& other) const {
    const bool has_rows =
        std::ranges::any_of(said, [](const auto& entry) { return entry.second.has_value(); });
    return Repeats(other) && (note == other.note || !has_rows);
  }
};

struct ModelVersion {
  int key = 0;
  int value = 0;
  Instant start = 0;
  Instant end = kOpenEnd;

  bool Holds(Instant instant) const { return start <= instant && instant < end; }
};

enum class Outcome : uint8_t { kCommitted, kNothing, kRefused };

enum class RoleOfW : uint8_t { kCompared, kOverwritten, kRemoved };

struct Model {
  Instant unit = kDay;
  RoleOfW w = RoleOfW::kCompared;
  std::vector<ModelLoad> loads;    // by date, and then in the order of that date's loads
  std::map<int, Instant> blocked;  // the erased keys, and until when
  Instant expired_before = kMinInstant;
  Instant newest_ever = kMinInstant;  // the last instant of the newest date that it has had

  bool IsFrozen(const ModelLoad& load) const { return load.earliest < expired_before + unit; }

  // As the table takes it.
  ModelLoad Filtered(ModelLoad load) const {
    const auto is_blocked = [&](const auto& entry) {
      const int key = entry.first.first;
      const Instant instant =
          load.row_times.contains(key) ? load.row_times.at(key) : entry.first.second;
      return blocked.contains(key) && std::min(instant, load.date) <= blocked.at(key);
    };
    std::erase_if(load.said, is_blocked);
    std::erase_if(load.lacks, is_blocked);
    std::erase_if(load.row_times, [&](const auto& entry) {
      return !load.said.contains({entry.first, load.At(unit)});
    });
    for (auto& [place, value] : load.said) {
      if (w == RoleOfW::kRemoved && value) *value %= 3;
    }
    for (auto& [place, lacks] : load.lacks) lacks |= w == RoleOfW::kRemoved ? 2 : 0;
    return load;
  }

  // Unless it `compares`, a load that is there already is not known again.
  Outcome Apply(ModelLoad load, Rerun rerun, bool compares = true) {
    load.rewritten = false;
    load.earliest = load.snapshot ? load.At(unit) : kOpenEnd;
    for (const auto& [place, value] : load.said)
      load.earliest = std::min(load.earliest, place.second);
    if (rerun == Rerun::kAmend) load.role = 3;

    const auto own = std::ranges::equal_range(loads, load.date, {}, &ModelLoad::date);
    auto old = std::ranges::find(own, load.rank(), &ModelLoad::rank);
    if (old == own.end() && load.role == 0 && rerun == Rerun::kReplace && !own.empty() &&
        own[0].role == 3)
      old = own.begin();
    auto gone = std::pair(old, old);
    if (rerun == Rerun::kDiscardLater) {
      gone = {own.begin(), loads.end()};
    } else if (rerun == Rerun::kAmend) {
      if (compares && !own.empty() && !own.back().is_named() && load.Equals(own.back()))
        return Outcome::kNothing;
    } else if (rerun == Rerun::kRefuse) {
      const auto is_rerun_candidate = [&](const ModelLoad& other) {
        return load.Repeats(other) &&
               (load.is_named() ? other.rank() == load.rank() : !other.is_named());
      };
      if ((compares || old != own.end()) && std::ranges::any_of(own, is_rerun_candidate))
        return Outcome::kNothing;
      if (old != own.end()) return Outcome::kRefused;
    } else if (old != own.end()) {
      if (compares && load.Equals(*old)) return Outcome::kNothing;
      const auto is_amendment = [](const ModelLoad& other) { return other.role == 3; };
      if (load.snapshot && old->taken_at && !load.taken_at &&
          std::ranges::any_of(own, is_amendment))
        return Outcome::kRefused;
      ++gone.second;
    }
    const auto is_frozen = std::bind_front(&Model::IsFrozen, this);
    if (IsFrozen(load) || std::any_of(gone.first, gone.second, is_frozen)) return Outcome::kRefused;
    loads.erase(gone.first, gone.second);
    loads.insert(std::ranges::upper_bound(loads, load.rank(), {}, &ModelLoad::rank), load);
    return Outcome::kCommitted;
  }

  // The loads of one call, which are committed together or not at all.
  Outcome ApplyAll(const std::vector<ModelLoad>& parts, Rerun rerun, bool compares = true) {
    Model next = *this;
    Outcome all = Outcome::kNothing;
    for (const ModelLoad& load : parts) {
      const Outcome one = next.Apply(load, rerun, compares);
      if (one == Outcome::kRefused) return one;
      all = std::min(all, one);
      if (rerun == Rerun::kDiscardLater) rerun = Rerun::kRefuse;
    }
    *this = next;
    return all;
  }

  Outcome Drop(const std::function<bool(const ModelLoad&)>& goes) {
    if (std::ranges::any_of(loads,
                            [&](const ModelLoad& load) { return goes(load) && IsFrozen(load); }))
      return Outcome::kRefused;
    return std::erase_if(loads, goes) > 0 ? Outcome::kCommitted : Outcome::kNothing;
  }

  // Takes every load again, after `w` has changed.
  void Rewrite() {
    for (ModelLoad& load : loads) {
      load = Filtered(load);
      load.rewritten = true;
    }
  }

  void NoteNewestDate() {
    if (!loads.empty()) newest_ever = std::max(newest_ever, loads.back().date + unit - 1);
  }

  void Erase(int key, bool forever) {
    Instant& until = blocked.try_emplace(key, kMinInstant).first->second;
    until = std::max(until, forever ? kOpenEnd : newest_ever);
    TakeOut(key);
  }

  // What an erase does to the loads, and to those of every earlier commit too.
  void TakeOut(int key) {
    const auto is_of_key = [&](const auto& entry) { return entry.first.first == key; };
    for (ModelLoad& load : loads) {
      std::erase_if(load.said, is_of_key);
      std::erase_if(load.lacks, is_of_key);
      load.row_times.erase(key);
      load.rewritten = true;
    }
  }

  // A restore unblocks no key.
  void GoBackTo(const Model& earlier) {
    w = earlier.w;
    loads = earlier.loads;
  }

  // With no row, nothing tells what such a key is in another type.
  bool IsOnlyDeleted(int key) const {
    std::set<bool> has_row;
    for (const ModelLoad& load : loads) {
      for (const auto& [place, value] : load.said) {
        if (place.first == key) has_row.insert(value.has_value());
      }
    }
    return has_row == std::set{false};
  }

  // By key, then start.
  std::vector<ModelVersion> History() const {
    std::set<int> keys;
    for (const ModelLoad& load : loads) {
      for (const auto& [place, value] : load.said) keys.insert(place.first);
    }
    std::vector<ModelVersion> versions;
    for (const int key : keys) {
      Value in_force;
      for (const auto& [start, value] : LastOfEachUnit(key)) {
        if (value && in_force && !Differ(*value, *in_force)) {
          versions.back().value = *value;
          continue;
        }
        if (in_force) versions.back().end = start;
        if (value) versions.push_back({key, *value, start});
        in_force = value;
      }
    }
    std::erase_if(versions,
                  [&](const ModelVersion& version) { return version.end <= expired_before; });
    return versions;
  }

  bool Differ(int a, int b) const { return w == RoleOfW::kCompared ? a != b : a % 3 != b % 3; }

  std::map<Instant, Value> LastOfEachUnit(int key) const {
    std::map<std::pair<Instant, size_t>, std::pair<Value, int>> by_position;
    for (size_t i = 0; i < loads.size(); ++i) {
      if (loads[i].snapshot) by_position[{loads[i].At(unit), i}] = {};
      for (const auto& [place, value] : loads[i].said) {
        if (place.first == key)
          by_position[{place.second, i}] = {
              value, loads[i].lacks.contains(place) ? loads[i].lacks.at(place) : 0};
      }
    }
    std::map<Instant, Value> last;
    Value preceding;
    Instant spoken = kMinInstant;                // when anything last spoke of the key
    std::map<std::string, Instant> part_loaded;  // and when each part last lacked it
    for (auto [position, said] : by_position) {
      auto& [value, lacks] = said;
      const ModelLoad& load = loads[position.second];
      if (load.role == 1 && !value && !(preceding && PartName(*preceding) == load.name)) {
        part_loaded[load.name] = position.first;
        continue;
      }
      Instant start = position.first;
      if (value && load.row_times.contains(key)) {
        const Instant own = load.row_times.at(key);
        if (own > spoken && own > part_loaded[PartName(*value)]) start = own;
      }
      spoken = position.first;
      if ((lacks & 1) != 0) *value += preceding.value_or(0) % 3;
      if ((lacks & 2) != 0) *value += preceding.value_or(0) / 3 * 3;
      preceding = last[start / unit * unit] = value;
    }
    return last;
  }
};

}  // namespace zipchain::test
