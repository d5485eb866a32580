// How adding and removing loads changes the stored statements of one key.
// reviser.cc explains it with an example.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "history/snapshots.h"

namespace zipchain {

// What one commit does to the list of loads.
struct LoadListEdit {
  PositionOrder order;
  std::vector<LoadId> removed;  // sorted
  SnapshotList surviving;       // the snapshots that stay
  SnapshotList added;           // empty unless the new load is a snapshot
  // Whether a row of a load of changes is dropped if it repeats the row in force.
  bool drops_repeats = false;
  std::vector<LoadId> timed;    // sorted; those of both lists that are timed snapshots
  Instant since = kMinInstant;  // the first instant at which a statement comes or goes
  Instant frozen_until = kMinInstant;

  bool adds_timed() const {
    return !added.empty() && std::ranges::binary_search(timed, added.all()[0].load);
  }

  bool Removes(LoadId load) const;
};

enum class StatementAge : uint8_t {
  kOld,
  kNew,
  // New, and kept since a row has yet to be completed before anyone can tell if it is a repeat.
  kUndecided,
  kRevised,  // old, but to be stored again with another timing
};

// The statements of some keys after an edit, key after key and each key's in position order.
struct RevisedStatements {
  std::vector<Statement> all;
  std::vector<StatementAge> age;  // for each of them

  void Add(const Statement& statement, StatementAge how_new) {
    all.push_back(statement);
    age.push_back(how_new);
  }
  void Truncate(size_t size) {
    all.resize(size);
    age.resize(size);
  }
};

// Reused from key to key, to keep its buffers.
class StatementReviser {
 public:
  StatementReviser(const LoadListEdit& edit, RevisedStatements& out) : edit_(edit), out_(out) {}

  // Appends all statements of the key afterwards. Both lists are in position order. `incoming` is
  // what the new load says of `key`. Among it are the stored statements that have `moved`.
  void Revise(KeyHash key, std::span<const Statement> stored, std::span<const Statement> incoming,
              std::span<const Statement> moved = {});

  // Whether a new snapshot only repeats the key's row, as it does for nearly every key. Revise
  // would change nothing, and find one repeat of a row in force.
  bool OnlyRepeats(std::span<const Statement> stored, std::span<const Statement> incoming) const {
    return !edit_.added.empty() && incoming.size() == 1 && !stored.empty() &&
           stored.back().instant < edit_.since && !incoming[0].partial && !incoming[0].deletes() &&
           incoming[0].Repeats(stored.back()) &&
           (incoming[0].HasRowTimeOf(stored.back()) || !edit_.adds_timed());
  }

  // Whether a statement came or went.
  bool changed() const { return changed_; }
  // How many incoming statements only repeat their predecessor.
  int64_t repeated() const { return repeated_; }
  // The part of the row that was in force when a new snapshot came, if the snapshot covers it. The
  // guard on deletions counts these rows by part.
  std::optional<PartId> met_part() const { return met_part_; }

 private:
  // Gives the first snapshot between the two statements whose implicit statement may have to be
  // stored, or null. Either statement may be null. `is_new` tells whether this edit adds it.
  const SnapshotPosition* NextImplicitSnapshot(const Statement* after, const Statement* before,
                                               bool& is_new) const;
  // Takes a stored statement, which stays unless its load is removed.
  void Keep(const Statement& statement);
  // Takes a new statement, and stores it unless it is a repeat that can be left implicit.
  void AddIfNeeded(Statement statement, bool is_pin);
  bool HasMoved(const Statement& statement) const;
  // Makes the statement the one in force in the new history, if it takes effect.
  void Advance(const Statement& statement);

  const LoadListEdit& edit_;
  RevisedStatements& out_;
  std::span<const Statement> moved_;
  // The last statement that took effect, as it was and as it will be.
  Statement old_last_;
  Statement new_last_;
  bool last_is_incomplete_ = false;  // `new_last_` is a partial row, which may yet become another
  bool changed_ = false;
  int64_t repeated_ = 0;
  std::optional<PartId> met_part_;
};

}  // namespace zipchain
