#include "history/reviser.h"

#include <algorithm>

namespace zipchain {
namespace {

Statement About(KeyHash key, Statement statement) {
  statement.hash_high = key.high;
  statement.hash_low = key.low;
  return statement;
}

}  // namespace

bool LoadListEdit::Removes(LoadId load) const { return std::ranges::binary_search(removed, load); }

void StatementReviser::Revise(KeyHash key, std::span<const Statement> before,
                              std::span<const Statement> incoming) {
  old_last_ = new_last_ = {};
  last_is_incomplete_ = changed_ = false;
  repeated_ = 0;
  met_part_.reset();

  for (const Statement* last = nullptr;;) {
    const bool is_stored =
        !before.empty() && (incoming.empty() || edit_.order(before[0], incoming[0]));
    std::span<const Statement>& source = is_stored ? before : incoming;
    const Statement* next = source.empty() ? nullptr : source.data();
    bool is_new = false;
    if (const SnapshotPosition* silent = NextImplicitSnapshot(last, next, is_new)) {
      Statement said = About(key, *silent);
      if (!is_new && !said.Repeats(old_last_)) {
        said.fingerprint = old_last_.fingerprint;
        said.row = old_last_.row;
        said.tags = old_last_.tags;
      }
      AddIfNeeded(said, !is_new);
      last = silent;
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
  const auto look = [&](std::span<const SnapshotPosition> snapshots, bool are_new) {
    const auto found = after == nullptr
                           ? snapshots.begin()
                           : std::ranges::upper_bound(snapshots, *after, std::cref(edit_.order));
    if (found == snapshots.end() || (before != nullptr && !edit_.order(*found, *before))) return;
    before = first = &*found;
    is_new = are_new;
  };
  const auto look_for = [&](const SnapshotList& list, const Statement& row, bool are_new) {
    if (row.deletes() || list.empty()) return;
    look(list.Of(kNoPart), are_new);
    if (row.tags.part != kNoPart) look(list.Of(row.tags.part), are_new);
  };
  if (last_is_incomplete_) {
    look(edit_.added.all(), true);
    look(edit_.surviving.all(), false);
    return first;
  }
  look_for(edit_.added, new_last_, true);
  if (!changed_ || (new_last_.deletes() ? old_last_.deletes() : new_last_.Repeats(old_last_)))
    return first;
  look_for(edit_.surviving, old_last_, false);
  look_for(edit_.surviving, new_last_, false);
  return first;
}

void StatementReviser::Keep(const Statement& statement) {
  if (statement.TakesEffectAfter(old_last_)) old_last_ = statement;
  if (edit_.Removes(statement.load)) {
    changed_ = true;
    return;
  }
  out_.Add(statement, StatementAge::kOld);
  Advance(statement);
}

void StatementReviser::AddIfNeeded(const Statement& statement, bool is_pin) {
  const bool of_new_snapshot = !is_pin && !edit_.added.empty();
  if (of_new_snapshot && !met_part_ && !new_last_.deletes() &&
      edit_.added.Covers(new_last_.tags.part))
    met_part_ = static_cast<PartId>(new_last_.tags.part);
  const bool is_undecided = statement.partial || (last_is_incomplete_ && !statement.deletes());
  if (!is_undecided && !last_is_incomplete_ && statement.Repeats(new_last_)) {
    if (is_pin || (of_new_snapshot && statement.deletes())) return;
    ++repeated_;
    // Other changes stay although they start nothing: after A, _, A a late B must give A, B, A.
    if (of_new_snapshot || (edit_.skip_unchanged && !statement.deletes())) return;
  }
  out_.Add(statement, is_undecided && !is_pin ? StatementAge::kUndecided : StatementAge::kNew);
  changed_ = true;
  Advance(statement);
}

void StatementReviser::Advance(const Statement& statement) {
  if (statement.is_conditional() && (last_is_incomplete_ || !statement.TakesEffectAfter(new_last_)))
    return;
  new_last_ = statement;
  last_is_incomplete_ = changed_ && statement.partial;
}

}  // namespace zipchain
