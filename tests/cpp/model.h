// What a table means, written as plainly as possible: every load is kept whole, and the history is
// folded from nothing each time. It shares no rule with the library.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "history/time.h"
#include "zipchain/options.h"

namespace zipchain::test {

// A row of the columns v and w, as v + 3w, in which 0 is NULL; or none for a deletion.
using Value = std::optional<int>;

struct ModelLoad {
  Instant date = 0;
  bool snapshot = false;
  std::map<std::pair<int, Instant>, Value> said;  // by key and instant
  int note = 0;                                   // the --no-compare column of its rows
  std::map<std::pair<int, Instant>, int> lacks;   // of its partial rows: 1 for v, 2 for w, or both

  bool Repeats(const ModelLoad& other) const {
    return date == other.date && snapshot == other.snapshot && said == other.said &&
           lacks == other.lacks;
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
  Instant end = kForever;

  bool Holds(Instant instant) const { return start <= instant && instant < end; }
};

enum class Outcome : uint8_t { kCommitted, kNothing, kRefused };

struct Model {
  Instant unit = kDay;
  std::vector<ModelLoad> loads;  // by date, and then in the order of that date's loads

  Outcome Apply(const ModelLoad& load, Rerun rerun) {
    const auto own = std::ranges::equal_range(loads, load.date, {}, &ModelLoad::date);
    auto place = own.end();
    if (rerun == Rerun::kDiscardLater) {
      place = loads.erase(own.begin(), loads.end());
    } else if (!own.empty() && rerun == Rerun::kRefuse) {
      return std::ranges::any_of(own, [&](const ModelLoad& other) { return load.Repeats(other); })
                 ? Outcome::kNothing
                 : Outcome::kRefused;
    } else if (!own.empty()) {
      if (load.Equals(rerun == Rerun::kAmend ? own.back() : own.front())) return Outcome::kNothing;
      if (rerun == Rerun::kReplace) place = loads.erase(own.begin());
    }
    loads.insert(place, load);
    return Outcome::kCommitted;
  }

  Outcome Drop(Instant from, Instant to) {
    const auto within = [&](const ModelLoad& load) { return from <= load.date && load.date <= to; };
    return std::erase_if(loads, within) > 0 ? Outcome::kCommitted : Outcome::kNothing;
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
        if (value == in_force) continue;
        if (in_force) versions.back().end = start;
        if (value) versions.push_back({key, *value, start});
        in_force = value;
      }
    }
    return versions;
  }

  std::map<Instant, Value> LastOfEachUnit(int key) const {
    std::map<std::pair<Instant, size_t>, std::pair<Value, int>> by_position;
    for (size_t i = 0; i < loads.size(); ++i) {
      if (loads[i].snapshot) by_position[{loads[i].date + unit - 1, i}] = {};
      for (const auto& [place, value] : loads[i].said) {
        if (place.first == key)
          by_position[{place.second, i}] = {
              value, loads[i].lacks.contains(place) ? loads[i].lacks.at(place) : 0};
      }
    }
    std::map<Instant, Value> last;
    Value preceding;
    for (auto [position, said] : by_position) {
      auto& [value, lacks] = said;
      if ((lacks & 1) != 0) *value += preceding.value_or(0) % 3;
      if ((lacks & 2) != 0) *value += preceding.value_or(0) / 3 * 3;
      preceding = last[position.first / unit * unit] = value;
    }
    return last;
  }
};

}  // namespace zipchain::test
