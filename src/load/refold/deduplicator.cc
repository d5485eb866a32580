// A load may have many rows of one key, but may make only one statement for each instant. The rows
// of a key are put in order, and cut into groups of one instant. In each group the greatest row by
// --order-by wins. If that row is partial it needs those below it, down to the first whole row or
// deletion, and all of these become the fragments of one statement.
//
// Say these are the rows of one key, with --order-by seq:
//
//   row  instant  seq  says
//   0    09:00    1    name=Li, city=Xian
//   1    10:00    2    name=Li, city=Wuhan
//   2    10:00    3    name=Wu, city=Wuhan
//   3    10:00    4    only city=Hefei
//
// Row 0 is a statement. At 10:00 row 3 wins but is partial, so the statement has the fragments 2
// and 3, and will be completed to name=Wu, city=Hefei. Row 1 is dropped. If rows 1 and 2 had one
// seq and were the greatest, they would tie and differ, and the load would be refused with those
// two rows.

#include "load/refold/deduplicator.h"

#include <algorithm>

#include "base/check.h"
#include "hashing/hashing.h"
#include "table/log/state.h"

namespace zipchain {
namespace {

// The records of one high word in a sorted list, taken in order, and then by row.
template <typename T>
class OfKey {
 public:
  explicit OfKey(std::span<T> all) : rest_(all) {}

  bool empty() const { return own_.empty(); }
  void MoveTo(uint64_t hash_high) {
    own_ = std::ranges::equal_range(rest_, hash_high, {}, &T::hash_high);
    rest_ = {own_.begin(), rest_.end()};
    std::ranges::sort(own_, {}, [](const T& record) {
      if constexpr (requires { record.number; })
        return std::pair(record.row, record.number);
      else
        return record.row;
    });
  }
  std::span<const T> Of(const Candidate& candidate) const {
    return std::ranges::equal_range(own_, candidate.row, {}, &T::row);
  }

 private:
  std::span<T> rest_;
  std::span<T> own_;
};

// Deduplicates the candidates of one key after another.
class Deduplicator {
 public:
  Deduplicator(const DeduplicationRules& rules, std::span<OrderPiece> pieces,
               std::span<RowSequence> sequence, DeduplicatedRows& out)
      : rules_(rules),
        pieces_(pieces),
        sequence_(sequence),
        has_sequence_(!sequence.empty()),
        out_(out) {}

  void AddKey(std::span<Candidate> of_key) {
    NoteWritten(of_key);
    keeps_positions_ = rules_.follows_log;
    if (has_sequence_) sequence_.MoveTo(of_key[0].hash_high);
    if (of_key.size() > 1) of_key = PutInOrder(of_key);
    while (!of_key.empty()) {
      size_t count = 1;
      while (count < of_key.size() && of_key[count].instant == of_key[0].instant &&
             rules_.LoadOf(of_key[count]) == rules_.LoadOf(of_key[0]))
        ++count;
      // A snapshot says one thing of a key, so of its rows the latest counts.
      const bool is_outdated = rules_.timed && count < of_key.size() &&
                               rules_.LoadOf(of_key[count]) == rules_.LoadOf(of_key[0]);
      if (!is_outdated)
        count == 1 && !of_key[0].partial ? State(of_key[0]) : StateOneOf(of_key.first(count));
      of_key = of_key.subspan(count);
    }
  }

 private:
  void NoteWritten(std::span<const Candidate> of_key) {
    const int64_t first = std::ssize(out_.written);
    for (const Candidate& candidate : of_key) {
      if (!candidate.written) continue;
      const Instant start =
          rules_.timed ? rules_.timed->LikelyStart(candidate.instant) : candidate.instant;
      out_.written.push_back({candidate.row, rules_.time_model.Floor(start), kOpenEnd});
    }
    const size_t count = out_.written.size() - first;
    if (count > 1) std::sort(out_.written.begin() + first, out_.written.end());
    if (count > 0) out_.writers.push_back({of_key[0].key(), count});
  }

  const RowSequence& SequenceOf(const Candidate& candidate) const {
    return sequence_.Of(candidate)[0];
  }

  // Gives the rows that count.
  std::span<Candidate> PutInOrder(std::span<Candidate> of_key) {
    pieces_.MoveTo(of_key[0].hash_high);
    if (sequence_.empty()) {
      std::ranges::sort(of_key, {}, [&](const Candidate& c) {
        return std::tuple(rules_.timed ? 0 : c.instant, rules_.LoadOf(c), c.instant, c.row);
      });
      return of_key;
    }
    if (rules_.follows_log) {
      FollowLog(of_key);
    } else {
      std::ranges::sort(of_key, {}, [&](const Candidate& c) {
        return std::tuple(SequenceOf(c).utc, SequenceOf(c).position.offset, c.row);
      });
    }
    of_key = WithoutOthersDeletions(of_key);
    for (size_t i = 1; i < of_key.size(); ++i)
      of_key[i].instant = std::max(of_key[i].instant, of_key[i - 1].instant);
    return of_key;
  }

  void FollowLog(std::span<Candidate> of_key) {
    by_line_.assign(of_key.begin(), of_key.end());
    std::ranges::sort(by_line_, {}, &Candidate::row);
    events_.clear();
    for (const Candidate& candidate : by_line_) {
      const RowSequence& sequence = SequenceOf(candidate);
      events_.push_back({sequence.position, sequence.utc, std::ssize(events_)});
    }
    OrderEvents(events_);
    const auto doubtful = std::ranges::find_if(events_, &LoggedEvent::may_be_of_old_log);
    if (doubtful != events_.end() && rules_.lines_decide) {
      keeps_positions_ = false;
      for (LoggedEvent& event : events_)
        event = {{}, SequenceOf(by_line_[event.line]).utc, event.line};
      OrderEvents(events_);
    } else if (doubtful != events_.end()) {
      out_.conflict.Include(by_line_[doubtful->line].row, by_line_[doubtful[-1].line].row,
                            RowConflict::Kind::kOldLog);
    }
    for (size_t i = 0; i < of_key.size(); ++i) of_key[i] = by_line_[events_[i].line];

    // What a log says last at some time must agree with what the others say last.
    for (size_t i = of_key.size() - 1, last = i; !rules_.lines_decide && i-- > 0;) {
      if (events_[i].time != events_[last].time) last = i;
      if (i == last || !Differ(of_key[i], of_key[last])) continue;
      const LogPosition& position = events_[i].position;
      if (events_[i].log != events_[i + 1].log) {
        out_.conflict.Include(of_key[i].row, of_key[last].row, RowConflict::Kind::kTwoLogs);
      } else if (position.kind == LogPosition::Kind::kVersion &&
                 position.offset == events_[last].position.offset) {
        out_.conflict.Include(of_key[i].row, of_key[last].row, RowConflict::Kind::kTie);
      }
    }
  }

  // A deferred constraint lets two rows have one key for a while. So a deletion may be of the row
  // that had the key before, and not of the one that its transaction has just put there.
  std::span<Candidate> WithoutOthersDeletions(std::span<Candidate> of_key) {
    size_t kept = 0;
    size_t settled = 0;  // these have taken the place of a row that left, so nothing undoes them
    const RowSequence* undone = nullptr;
    for (const Candidate& candidate : of_key) {
      const RowSequence& sequence = SequenceOf(candidate);
      const RowTrace& own = sequence.trace;
      // Either event may have been sent twice.
      if (undone != nullptr && undone->position.offset == sequence.position.offset) continue;
      const size_t all = kept;
      while (kept > settled && own.Undoes(SequenceOf(of_key[kept - 1]).trace) &&
             SequenceOf(of_key[kept - 1]).position.offset ==
                 SequenceOf(of_key[all - 1]).position.offset)
        --kept;
      if (kept < all) {
        undone = &sequence;
        continue;
      }
      if (kept == 0) {
        of_key[kept++] = candidate;
        continue;
      }
      const Candidate& before = of_key[kept - 1];
      const RowTrace& there = SequenceOf(before).trace;
      if (own.move == RowTrace::Move::kArrives && !before.deletes && own.table != there.table)
        out_.conflict.Include(before.row, candidate.row, RowConflict::Kind::kShards);
      if (own.MayDeleteAnotherThan(there)) {
        if (own.is_sure) {
          settled = kept;
          continue;
        }
        if (!rules_.lines_decide)
          out_.conflict.Include(before.row, candidate.row, RowConflict::Kind::kDeletion);
      }
      of_key[kept++] = candidate;
    }
    return of_key.first(kept);
  }

  static bool Differ(const Candidate& a, const Candidate& b) {
    return a.deletes != b.deletes || a.content != b.content || a.tags != b.tags;
  }

  // Of two rows at one instant.
  std::strong_ordering Compare(const Candidate& a, const Candidate& b) const {
    if (!rules_.follows_log && !sequence_.empty()) {
      if (const auto by_time = sequence_.Of(a)[0].utc <=> sequence_.Of(b)[0].utc;
          std::is_neq(by_time))
        return by_time;
    }
    const auto first = pieces_.Of(a);
    const auto second = pieces_.Of(b);
    return std::lexicographical_compare_three_way(
        first.begin(), first.end(), second.begin(), second.end(),
        [](const OrderPiece& x, const OrderPiece& y) { return x.bytes <=> y.bytes; });
  }

  void StateOneOf(std::span<Candidate> rivals) {
    if (!pieces_.empty())
      std::ranges::stable_sort(rivals, [&](const Candidate& a, const Candidate& b) {
        return std::is_lt(Compare(a, b));
      });
    // From the greatest down, as far as the first rows that leave nothing to those before them.
    std::vector<std::span<Candidate>> ties;
    for (bool is_open = true; is_open && !rivals.empty();) {
      size_t count = 1;
      while (!rules_.last_wins && count < rivals.size() &&
             std::is_eq(Compare(rivals[rivals.size() - 1 - count], rivals.back())))
        ++count;
      ties.push_back(WithoutRepeats(rivals.last(count)));
      rivals = rivals.first(rivals.size() - count);
      is_open = ties.back()[0].partial;
    }
    if (ties.size() == 1 && ties[0].size() == 1 && !ties[0][0].partial) return State(ties[0][0]);

    Candidate merged = ties[0].back();
    for (auto tie = ties.rbegin(); tie != ties.rend(); ++tie) {
      uint64_t sum = 0;
      for (const Candidate& fragment : *tie) {
        const auto kind = fragment.partial   ? RowFragment::Kind::kPartial
                          : fragment.deletes ? RowFragment::Kind::kDeletion
                                             : RowFragment::Kind::kWhole;
        RowFragment& added = out_.fragments.emplace_back(
            RowFragment{fragment.As(rules_.load), kind, &fragment != tie->data()});
        added.said.partial = false;
        sum += fragment.partial ? fragment.content : added.said.content();
      }
      merged.content = tie == ties.rbegin() ? sum : Combine(merged.content, sum);
    }
    State(merged);
  }

  // Leaves the last whole row or deletion, if there is one, and then each partial row that says
  // something of its own. Whether those differ, only their values can tell.
  std::span<Candidate> WithoutRepeats(std::span<Candidate> tie) {
    if (tie.size() == 1) return tie;
    const std::span partial =
        std::ranges::stable_partition(tie, [](const Candidate& c) { return !c.partial; });
    const size_t whole = tie.size() - partial.size();
    for (size_t i = 1; whole > 0 && i < tie.size(); ++i) {
      if (tie[i].partial ? !tie[0].deletes : !Differ(tie[i], tie[0])) continue;
      out_.conflict.Include(tie[0].row, tie[i].row, RowConflict::Kind::kTie);
    }
    std::ranges::sort(partial, {}, [](const Candidate& c) { return std::pair(c.content, -c.row); });
    const size_t repeats = std::ranges::unique(partial, {}, &Candidate::content).size();
    return tie.first(tie.size() - repeats).subspan(whole == 0 ? 0 : whole - 1);
  }

  void State(const Candidate& winner) {
    Statement& statement = out_.statements.emplace_back(winner.As(rules_.LoadOf(winner)));
    if (winner.deletes) statement.row = kNoRow;
    if (has_sequence_) {
      const LogPosition& position = SequenceOf(winner).position;
      if (keeps_positions_ || position.kind == LogPosition::Kind::kNone)
        statement.timing = position.Stored();
    }
    uint64_t digest = DigestOf(statement, rules_.snapshot,
                               winner.partial ? std::optional(winner.content) : std::nullopt);
    if (rules_.timed) {
      statement.instant = rules_.timed->instant;
      if (!winner.deletes && winner.instant < statement.instant) {
        statement.timing = {winner.instant, Timing::kRowTime};
        digest += Combine(statement.hash_high, winner.instant);
      }
    }
    out_.said[statement.tags.part].AddStatement(digest, winner.uncompared);
  }

  const DeduplicationRules& rules_;
  OfKey<OrderPiece> pieces_;
  OfKey<RowSequence> sequence_;
  bool has_sequence_;
  DeduplicatedRows& out_;
  bool keeps_positions_ = false;    // in the statements of the key at hand
  std::vector<Candidate> by_line_;  // these two keep their buffers from key to key
  std::vector<LoggedEvent> events_;
};

}  // namespace

DeduplicatedRows Deduplicate(std::span<Candidate> candidates, std::span<OrderPiece> pieces,
                             std::span<RowSequence> sequence, const DeduplicationRules& rules) {
  DebugCheckSorted(candidates, &Candidate::key);
  DebugCheckSorted(pieces, &OrderPiece::hash_high);
  DebugCheckSorted(sequence, &RowSequence::hash_high);
  Invariant(sequence.empty() || sequence.size() == candidates.size(),
            "every row of a load has its place in the sequence, or none has");
  for (Candidate& candidate : rules.part_numbers.empty() ? std::span<Candidate>() : candidates) {
    candidate.tags.part =
        std::prev(rules.part_numbers.upper_bound(candidate.row))->second[candidate.tags.part];
  }
  DeduplicatedRows deduplicated;
  deduplicated.statements.reserve(candidates.size());
  deduplicated.written.reserve(
      std::ranges::count_if(candidates, [](const Candidate& c) { return c.written; }));
  Deduplicator deduplicator(rules, pieces, sequence, deduplicated);
  while (!candidates.empty()) deduplicator.AddKey(TakeKey(candidates, candidates[0].key()));
  return deduplicated;
}

}  // namespace zipchain
