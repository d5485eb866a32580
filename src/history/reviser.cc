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
  pins_.clear();
  first_ = out_.all.size();
  changed_ = false;
  repeated_ = 0;
  in_force_before_snapshot_ = false;

  Statement absence;
  if (edit_.new_snapshot && incoming.empty()) {
    absence = About(key, *edit_.new_snapshot);
    incoming = {&absence, 1};
  }
  if (!edit_.snapshots.empty()) {
    for (const Statement& statement : incoming) PinSnapshotAfter(statement, before);
    for (const Statement& statement : before) {
      if (edit_.Removes(statement.load)) PinSnapshotAfter(statement, before);
    }
    std::ranges::sort(pins_, std::cref(edit_.order));
    pins_.erase(std::ranges::unique(pins_).begin(), pins_.end());
  }

  // Merges the three lists, so that each new statement sees its final predecessor.
  for (std::span<const Statement> pins = pins_; !pins.empty() || !incoming.empty();) {
    const bool is_pin = incoming.empty() || (!pins.empty() && edit_.order(pins[0], incoming[0]));
    auto& source = is_pin ? pins : incoming;
    for (; !before.empty() && edit_.order(before[0], source[0]); before = before.subspan(1)) {
      Keep(before[0]);
    }
    Offer(source[0], is_pin);
    source = source.subspan(1);
  }
  for (const Statement& statement : before) Keep(statement);
}

void StatementReviser::PinSnapshotAfter(const Statement& changed,
                                        std::span<const Statement> before) {
  const auto snapshot = std::ranges::upper_bound(edit_.snapshots, changed, std::cref(edit_.order));
  if (snapshot == edit_.snapshots.end()) return;
  Statement pin = About(changed.key(), *snapshot);
  const auto later = std::ranges::upper_bound(before, pin, std::cref(edit_.order));
  if (later != before.begin()) {
    const Statement& said = *std::prev(later);
    if (said.load == pin.load) return;
    pin.fingerprint = said.fingerprint;
    pin.row = said.row;
  }
  pins_.push_back(pin);
}

void StatementReviser::Keep(const Statement& statement) {
  if (edit_.Removes(statement.load)) {
    changed_ = true;
  } else {
    out_.Add(statement, Novelty::kOld);
  }
}

void StatementReviser::Offer(const Statement& statement, bool is_pin) {
  const Statement* predecessor = out_.all.size() == first_ ? nullptr : &out_.all.back();
  const bool of_new_snapshot = !is_pin && edit_.new_snapshot;
  if (of_new_snapshot) {
    in_force_before_snapshot_ = predecessor != nullptr && !predecessor->deletes();
  }
  // After any change, a partial predecessor may become another row than it was.
  const bool is_undecided = statement.partial || (changed_ && predecessor != nullptr &&
                                                  predecessor->partial && !statement.deletes());
  if (!is_undecided && statement.Repeats(predecessor)) {
    if (is_pin || (of_new_snapshot && statement.deletes())) return;
    ++repeated_;
    // Other changes stay although they start nothing: after A, _, A a late B must give A, B, A.
    if (of_new_snapshot || (edit_.skip_unchanged && !statement.deletes())) return;
  }
  out_.Add(statement, is_undecided && !is_pin ? Novelty::kUndecided : Novelty::kNew);
  changed_ = true;
}

}  // namespace zipchain
