// A snapshot speaks of every key, but stores a statement only for the keys that it changes. For any
// other key its statement is implicit: "the same row as just before me", or "still absent". That is
// true only while whatever precedes the snapshot stays as it is. So when a correction changes what
// precedes a snapshot, the snapshot's implicit statement must be written out. We call that a pin.
//
// Revise walks one key's statements in position order, and keeps two things up to date:
// `old_last_`, the statement in force as the table was, and `new_last_`, the one in force as it
// will be. While the two agree, every implicit statement still means what it did. While they
// differ, the next snapshot that has no statement of the key gets a pin, which says what
// `old_last_` says. After that pin they agree again.
//
// Say days 1 and 3 have snapshots that both hold the row A, so only day 1 stores it. Now a late
// load of changes says B for day 2:
//
//   step                        old_last_  new_last_  out
//   keep day 1's stored A       A          A          1:A
//   add day 2's incoming B      A          B          2:B
//   they differ, so pin day 3   A          A          3:A
//
// Without the pin, B would hold for ever, although day 3's snapshot had said A. Dropping a load is
// the same walk: its statement moves `old_last_` and not `new_last_`. If day 1 is dropped in place
// of the late load, day 3 gets the pin A, and the history begins there.
//
// A new snapshot has implicit statements too. If the key is in force and the snapshot lacks it,
// that is a deletion, which is stored. If the snapshot repeats the row, nothing is stored.
//
// A partial row has no known values yet, so nobody can tell whether the statement after it is a
// repeat. While `last_is_incomplete_`, the next snapshot is therefore always pinned, and new
// rows are kept as kUndecided, for the completer to judge.
//
// An implicit statement also has the row's own time of the one before it, for a timed snapshot. So
// the two histories agree only if those times do.
//
// A snapshot of one part speaks only of the rows of that part. Its deletion is called conditional:
// it takes effect only if the row before it belongs to that part.

#include "history/reviser.h"

#include <algorithm>

#include "base/check.h"

namespace zipchain {
namespace {

Statement About(KeyHash key, Statement statement) {
  statement.hash_high = key.high;
  statement.hash_low = key.low;
  return statement;
}

}  // namespace

bool LoadListEdit::Removes(LoadId load) const { return std::ranges::binary_search(removed, load); }

void StatementReviser::Revise(KeyHash key, std::span<const Statement> stored,
                              std::span<const Statement> incoming,
                              std::span<const Statement> moved) {
  moved_ = moved;
  DebugCheckSorted(edit_.removed);
  DebugCheck(
      [&] {
        return std::ranges::is_sorted(stored, std::cref(edit_.order)) &&
               std::ranges::is_sorted(incoming, std::cref(edit_.order));
      },
      "a key's statements are in position order");
  old_last_ = new_last_ = {};
  last_is_incomplete_ = changed_ = false;
  repeated_ = 0;
  met_part_.reset();

  for (const Statement* last = nullptr;;) {
    const bool is_stored =
        !stored.empty() && (incoming.empty() || edit_.order(stored[0], incoming[0]));
    std::span<const Statement>& source = is_stored ? stored : incoming;
    const Statement* next = source.empty() ? nullptr : source.data();
    bool is_new = false;
    if (const SnapshotPosition* implicit = NextImplicitSnapshot(last, next, is_new)) {
      // A SnapshotPosition is a statement that deletes. That is what a new snapshot says of a key
      // that it lacks. An old one said whatever was in force before it, so a pin copies that row.
      Statement said = About(key, *implicit);
      if (!is_new && !said.Repeats(old_last_)) {
        said.fingerprint = old_last_.fingerprint;
        said.row = old_last_.row;
        said.tags = old_last_.tags;
        if (old_last_.timing.has_row_time())
          said.timing = {old_last_.timing.value, Timing::kRowTime};
      }
      AddIfNeeded(said, !is_new);
      last = implicit;
      continue;
    }
    if (next == nullptr) return;
    is_stored ? Keep(*next) : AddIfNeeded(*next, false);
    last = next;
    source = source.subspan(1);
  }
}

const SnapshotPosition* StatementReviser::NextImplicitSnapshot(const Statement* after,
                                                               const Statement* before,
                                                               bool& is_new) const {
  const SnapshotPosition* first = nullptr;
  // Each find becomes the new upper bound, so the earliest of all the lists remains.
  const auto look = [&](std::span<const SnapshotPosition> snapshots, bool are_new) {
    const auto found = after == nullptr
                           ? snapshots.begin()
                           : std::ranges::upper_bound(snapshots, *after, std::cref(edit_.order));
    if (found == snapshots.end() || (before != nullptr && !edit_.order(*found, *before))) return;
    before = first = &*found;
    is_new = are_new;
  };
  // Only a whole snapshot, or one of the row's own part, says anything of a row.
  const auto look_for = [&](const SnapshotList& list, const Statement& row, bool are_new) {
    if (row.deletes() || list.empty()) return;
    look(list.Of(kNoPart), are_new);
    if (row.tags.part != kNoPart) look(list.Of(row.tags.part), are_new);
  };
  // An incomplete row may turn out to be of any part, so every snapshot may speak of it.
  if (last_is_incomplete_) {
    look(edit_.added.all(), true);
    look(edit_.surviving.all(), false);
    return first;
  }
  look_for(edit_.added, new_last_, true);
  // The snapshots that stay need no pin while the old and the new history agree.
  const bool agree = new_last_.deletes()
                         ? old_last_.deletes()
                         : new_last_.Repeats(old_last_) && new_last_.HasRowTimeOf(old_last_);
  if (!changed_ || agree) return first;
  // The two rows may be of different parts. A snapshot of the old row's part had held that row, and
  // one of the new row's part would now seem to hold the new one.
  look_for(edit_.surviving, old_last_, false);
  look_for(edit_.surviving, new_last_, false);
  return first;
}

void StatementReviser::Keep(const Statement& statement) {
  if (statement.TakesEffectAfter(old_last_)) old_last_ = statement;
  if (edit_.Removes(statement.load) || HasMoved(statement)) {
    changed_ = true;
    return;
  }
  out_.Add(statement, StatementAge::kOld);
  Advance(statement);
}

bool StatementReviser::HasMoved(const Statement& statement) const {
  return std::ranges::any_of(moved_,
                             [&](const Statement& other) { return other.IsSameAs(statement); });
}

void StatementReviser::AddIfNeeded(Statement statement, bool is_pin) {
  if (!is_pin && HasMoved(statement)) {
    out_.Add(statement, StatementAge::kRevised);
    changed_ = true;
    return Advance(statement);
  }
  const bool of_new_snapshot = !is_pin && !edit_.added.empty();
  // Of two new snapshots, the second meets what the first left, which must not count again.
  if (of_new_snapshot && !met_part_ && !new_last_.deletes() &&
      edit_.added.Covers(new_last_.tags.part))
    met_part_ = static_cast<PartId>(new_last_.tags.part);
  const bool is_undecided = statement.partial || (last_is_incomplete_ && !statement.deletes());
  if (!is_undecided && !last_is_incomplete_ && statement.Repeats(new_last_)) {
    const bool has_other_time = !statement.deletes() && !statement.HasRowTimeOf(new_last_) &&
                                (is_pin || edit_.adds_timed());
    // A pin that repeats is not needed, and an absent key that stays absent is no row to count.
    if (is_pin ? !has_other_time : of_new_snapshot && statement.deletes()) return;
    repeated_ += int{!is_pin};
    // A repeat in a load of changes is stored although it starts no version, since no snapshot
    // stands for it: if days 1 and 3 say A, a late B for day 2 must give A, B, A.
    if (has_other_time) {
      statement.row = new_last_.row;  // only the time is worth storing
    } else if (of_new_snapshot || (edit_.drops_repeats && !statement.deletes())) {
      return;
    }
  }
  out_.Add(statement, is_undecided && !is_pin ? StatementAge::kUndecided : StatementAge::kNew);
  changed_ = true;
  Advance(statement);
}

void StatementReviser::Advance(const Statement& statement) {
  // A part's snapshot deletes only a row of that part, and an incomplete row has no part yet.
  if (statement.is_conditional() && (last_is_incomplete_ || !statement.TakesEffectAfter(new_last_)))
    return;
  new_last_ = statement;
  // A stored partial row was completed from what preceded it, which holds until something changes.
  last_is_incomplete_ = changed_ && statement.partial;
}

}  // namespace zipchain
