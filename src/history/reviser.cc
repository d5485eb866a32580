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
  was_ = is_ = {};
  is_unsure_ = changed_ = false;
  repeated_ = 0;
  met_part_.reset();

  for (const Statement* last = nullptr;;) {
    const bool is_stored =
        !before.empty() && (incoming.empty() || edit_.order(before[0], incoming[0]));
    std::span<const Statement>& source = is_stored ? before : incoming;
    const Statement* next = source.empty() ? nullptr : source.data();
    bool is_new = false;
    if (const SnapshotMark* silent = NextToSpeak(last, next, is_new)) {
      Statement said = About(key, *silent);
      if (!is_new && !said.Repeats(was_)) {
        said.fingerprint = was_.fingerprint;
        said.row = was_.row;
        said.marks = was_.marks;
      }
      Offer(said, !is_new);
      last = silent;
      continue;
    }
    if (next == nullptr) return;
    is_stored ? Keep(*next) : Offer(*next, false);
    last = next;
    source = source.subspan(1);
  }
}

const SnapshotMark* StatementReviser::NextToSpeak(const Statement* after, const Statement* before,
                                                  bool& is_new) const {
  const SnapshotMark* first = nullptr;
  const auto look = [&](std::span<const SnapshotMark> marks, bool are_new) {
    const auto found = after == nullptr
                           ? marks.begin()
                           : std::ranges::upper_bound(marks, *after, std::cref(edit_.order));
    if (found == marks.end() || (before != nullptr && !edit_.order(*found, *before))) return;
    before = first = &*found;
    is_new = are_new;
  };
  const auto look_for = [&](const SnapshotList& list, const Statement& row, bool are_new) {
    if (row.deletes() || list.empty()) return;
    look(list.Of(kNoPart), are_new);
    if (row.marks.part != kNoPart) look(list.Of(row.marks.part), are_new);
  };
  if (is_unsure_) {
    look(edit_.added.all(), true);
    look(edit_.surviving.all(), false);
    return first;
  }
  look_for(edit_.added, is_, true);
  if (!changed_ || (is_.deletes() ? was_.deletes() : is_.Repeats(was_))) return first;
  look_for(edit_.surviving, was_, false);
  look_for(edit_.surviving, is_, false);
  return first;
}

void StatementReviser::Keep(const Statement& statement) {
  if (statement.TakesEffectAfter(was_)) was_ = statement;
  if (edit_.Removes(statement.load)) {
    changed_ = true;
    return;
  }
  out_.Add(statement, Novelty::kOld);
  Follow(statement);
}

void StatementReviser::Offer(const Statement& statement, bool is_pin) {
  const bool of_new_snapshot = !is_pin && !edit_.added.empty();
  if (of_new_snapshot && !met_part_ && !is_.deletes() && edit_.added.Covers(is_.marks.part))
    met_part_ = static_cast<PartId>(is_.marks.part);
  const bool is_undecided = statement.partial || (is_unsure_ && !statement.deletes());
  if (!is_undecided && !is_unsure_ && statement.Repeats(is_)) {
    if (is_pin || (of_new_snapshot && statement.deletes())) return;
    ++repeated_;
    // Other changes stay although they start nothing: after A, _, A a late B must give A, B, A.
    if (of_new_snapshot || (edit_.skip_unchanged && !statement.deletes())) return;
  }
  out_.Add(statement, is_undecided && !is_pin ? Novelty::kUndecided : Novelty::kNew);
  changed_ = true;
  Follow(statement);
}

void StatementReviser::Follow(const Statement& statement) {
  if (statement.is_conditional() && (is_unsure_ || !statement.TakesEffectAfter(is_))) return;
  is_ = statement;
  is_unsure_ = changed_ && statement.partial;
}

}  // namespace zipchain
