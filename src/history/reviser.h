// How adding and removing loads changes the stored statements of one key.
//
// A snapshot stores a statement only where it differs from the key's preceding one. So before a
// statement is inserted or removed, what the next surviving snapshot said silently is pinned down
// as a statement of that snapshot.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "history/statement.h"

namespace zipchain {

// A snapshot's position, as the deletion that it states for a key that it does not hold.
using SnapshotMark = Statement;

// What one commit does to the list of loads.
struct LoadListEdit {
  PositionOrder order;
  std::vector<LoadId> removed;          // sorted
  std::vector<SnapshotMark> snapshots;  // the surviving ones, in position order
  std::optional<SnapshotMark> new_snapshot;
  bool skip_unchanged = false;

  bool Removes(LoadId load) const;
};

enum class Novelty : uint8_t {
  kOld,
  kNew,
  // New, and kept since a row has yet to be completed before anyone can tell if it is a repeat.
  kUndecided,
};

// The statements of some keys after an edit, key after key and each key's in position order.
struct RevisedStatements {
  std::vector<Statement> all;
  std::vector<Novelty> novelty;  // for each of them

  void Add(const Statement& statement, Novelty how_new) {
    all.push_back(statement);
    novelty.push_back(how_new);
  }
  void Truncate(size_t size) {
    all.resize(size);
    novelty.resize(size);
  }
};

// Reused from key to key, to keep its buffers.
class StatementReviser {
 public:
  StatementReviser(const LoadListEdit& edit, RevisedStatements& out) : edit_(edit), out_(out) {}

  // Appends all statements of the key afterwards. Both lists are in position order. `incoming` is
  // what the new load says of `key`.
  void Revise(KeyHash key, std::span<const Statement> before, std::span<const Statement> incoming);

  // Whether a new snapshot only repeats the key's row, as it does for nearly every key. Revise
  // would
  // change nothing, and find one repeat of a row in force.
  bool OnlyRepeats(std::span<const Statement> before, std::span<const Statement> incoming) const {
    return edit_.new_snapshot && edit_.snapshots.empty() && edit_.removed.empty() &&
           incoming.size() == 1 && !before.empty() && before.back().instant < incoming[0].instant &&
           !incoming[0].partial && !incoming[0].deletes() && incoming[0].Repeats(&before.back());
  }

  // Whether a statement came or went.
  bool changed() const { return changed_; }
  // How many incoming statements only repeat their predecessor.
  int64_t repeated() const { return repeated_; }
  // Whether the key had a row just before the new snapshot.
  bool in_force_before_snapshot() const { return in_force_before_snapshot_; }

 private:
  void PinSnapshotAfter(const Statement& changed, std::span<const Statement> before);
  void Keep(const Statement& statement);
  void Offer(const Statement& statement, bool is_pin);

  const LoadListEdit& edit_;
  RevisedStatements& out_;
  std::vector<Statement> pins_;
  size_t first_ = 0;  // of the key, in `out_`
  bool changed_ = false;
  int64_t repeated_ = 0;
  bool in_force_before_snapshot_ = false;
};

}  // namespace zipchain
