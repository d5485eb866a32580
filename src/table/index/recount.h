// Works out again what the loads said, when a rewrite changes statements: so that a load's input,
// read as the table now reads it, is still the same load.
//
// It goes by what is stored. That tells nothing of a partial row as it was said, nor of rows that
// were not kept, so a digest may come out wrong; TableState::recounted_loads says which.
#pragma once

#include <unordered_map>

#include "table/log/state.h"

namespace zipchain {

class LoadRecount {
 public:
  struct Gain {
    int64_t statements = 0;
    uint64_t digest = 0;
  };
  // A snapshot's is the difference from that of the one before it, of its part.
  using Gains = std::unordered_map<LoadId, Gain>;

  // `loads` are all, by rank.
  LoadRecount(const TableState& state, const std::vector<Load>& loads);

  // Adds the share of one key's statements, or with a `sign` of -1 takes it away. Thread-safe.
  void Count(std::span<const Statement> of_key, int sign, Gains& gains) const;
  static void Add(const Gains& some, Gains& all);
  static void Apply(const Gains& gains, std::vector<Load>& loads);

 private:
  using Position = std::pair<Instant, uint32_t>;
  struct Snapshot {
    Position position;
    LoadId load = 0;
  };
  struct Place {
    uint32_t rank = 0;
    bool snapshot = false;
  };

  // From `at` on, the snapshots that can hold `row` gain it.
  void Turn(const Statement& row, const Statement& at, int sign, Gains& gains) const;

  std::vector<Place> places_;                     // by id
  std::vector<std::vector<Snapshot>> snapshots_;  // by part
};

}  // namespace zipchain
