#include "load/candidates.h"

#include <arrow/array.h>

#include <algorithm>
#include <functional>

#include "base/error.h"
#include "hashing/hashing.h"
#include "table/state.h"

namespace zipchain {
namespace {

// Settles the candidates of one key after another.
class Settlement {
 public:
  Settlement(const SettlementRules& rules, std::span<OrderPiece> pieces, Settled& out)
      : rules_(rules), rest_(pieces), out_(out) {}

  void Settle(std::span<Candidate> of_key) {
    NoteWritten(of_key);
    if (of_key.size() > 1) {
      std::ranges::sort(of_key, {}, [](const Candidate& c) { return std::pair(c.instant, c.row); });
      FindPieces(of_key[0].hash_high);
    }
    while (!of_key.empty()) {
      size_t count = 1;
      while (count < of_key.size() && of_key[count].instant == of_key[0].instant) ++count;
      State(Winner(of_key.first(count)));
      of_key = of_key.subspan(count);
    }
  }

 private:
  void NoteWritten(std::span<const Candidate> of_key) {
    const int64_t first = std::ssize(out_.written);
    for (const Candidate& candidate : of_key) {
      if (candidate.written)
        out_.written.push_back({candidate.row, rules_.timeline.Floor(candidate.instant), kForever});
    }
    const size_t count = out_.written.size() - first;
    if (count > 1) std::sort(out_.written.begin() + first, out_.written.end());
    if (count > 0) out_.writers.push_back({of_key[0].key(), count});
  }

  void FindPieces(uint64_t hash_high) {
    pieces_ = std::ranges::equal_range(rest_, hash_high, {}, &OrderPiece::hash_high);
    rest_ = {pieces_.begin(), rest_.end()};
    std::ranges::sort(pieces_, {},
                      [](const OrderPiece& piece) { return std::pair(piece.row, piece.number); });
  }

  std::strong_ordering CompareOrder(RowId a, RowId b) const {
    const auto first = std::ranges::equal_range(pieces_, a, {}, &OrderPiece::row);
    const auto second = std::ranges::equal_range(pieces_, b, {}, &OrderPiece::row);
    return std::lexicographical_compare_three_way(
        first.begin(), first.end(), second.begin(), second.end(),
        [](const OrderPiece& x, const OrderPiece& y) { return x.bytes <=> y.bytes; });
  }

  const Candidate& Winner(std::span<const Candidate> rivals) {
    const Candidate* winner = rivals.data();
    std::vector<RowId> conflict;
    for (const Candidate& rival : rivals.subspan(1)) {
      const auto order = CompareOrder(rival.row, winner->row);
      if (std::is_lt(order)) continue;
      const bool differs =
          rival.fingerprint != winner->fingerprint || rival.deletes != winner->deletes;
      if (std::is_gt(order)) {
        conflict.clear();
      } else if (differs && !rules_.last_wins && conflict.empty()) {
        conflict = {winner->row, rival.row};
      }
      winner = &rival;
    }
    if (!conflict.empty() && (out_.conflict.empty() || conflict < out_.conflict))
      out_.conflict = conflict;
    return *winner;
  }

  void State(const Candidate& winner) {
    const Statement& statement = out_.statements.emplace_back(
        Statement{winner.hash_high, winner.hash_low, rules_.load, winner.instant,
                  winner.fingerprint, winner.deletes ? kNoRow : winner.row});
    const uint64_t digest = DigestOf(statement, rules_.snapshot);
    out_.digest += digest;
    if (winner.uncompared != 0) out_.uncompared_digest += Combine(digest, winner.uncompared);
  }

  const SettlementRules& rules_;
  std::span<OrderPiece> rest_;
  std::span<OrderPiece> pieces_;  // of the key at hand
  Settled& out_;
};

}  // namespace

void SpilledCandidates::Add(const SpilledCandidates& other) {
  Append(rows, other.rows);
  Append(order, other.order);
}

std::vector<SpillFile> SpilledCandidates::Files() const {
  std::vector<SpillFile> files = rows;
  Append(files, order);
  return files;
}

void RequireRoomForKey(const Context& context, int64_t statements) {
  // A statement, its version, and its span as written and as mended.
  constexpr int64_t kBytesEach = sizeof(Statement) + sizeof(Version) + (2 * sizeof(Span));
  const int64_t most = context.memory().one_key() / kBytesEach;
  if (statements <= most) return;
  Refuse("one key has more than the ", Grouped(most),
         " rows that fit in memory together; check that --key names the "
         "whole key, or raise --memory-limit by ",
         2 * kBytesEach, " bytes for each further row");
}

Candidates::Candidates(const Context& context, StagedFiles* scratch,
                       const SpilledCandidates& spilled)
    : context_(context),
      rows_(context, context.memory().main_sort(), scratch, spilled.rows),
      order_(context, context.memory().side_sort(), scratch, spilled.order) {}

void Candidates::Add(int worker, const StatedRows& rows, RowId first,
                     std::span<const int32_t> written) {
  std::vector<Candidate> candidates;
  candidates.reserve(rows.statements.size());
  for (const Statement& said : rows.statements) {
    candidates.push_back({.hash_high = said.hash_high,
                          .hash_low = said.hash_low,
                          .deletes = said.deletes(),
                          .instant = said.instant,
                          .fingerprint = said.fingerprint,
                          .row = first++});
  }
  for (const int32_t row : written) candidates[row].written = 1;
  for (size_t row = 0; row < rows.uncompared.size(); ++row)
    candidates[row].uncompared = rows.uncompared[row] >> 34;
  rows_.Add(worker, candidates);

  std::vector<OrderPiece> pieces;
  for (int64_t row = 0; rows.order && row < rows.order->length(); ++row) {
    std::string_view key = static_cast<const arrow::BinaryArray&>(*rows.order).GetView(row);
    for (uint32_t number = 0; !key.empty(); ++number) {
      OrderPiece piece{
          .hash_high = candidates[row].hash_high, .row = candidates[row].row, .number = number};
      key.remove_prefix(key.copy(reinterpret_cast<char*>(piece.bytes.data()), piece.bytes.size()));
      pieces.push_back(piece);
    }
  }
  order_.Add(worker, pieces);
}

void Candidates::Seal() {
  rows_.Seal();
  order_.Seal();
}

Settled Candidates::Settle(PlaceRange range, const SettlementRules& rules) const {
  const auto check = std::bind_front(RequireRoomForKey, std::cref(context_));
  std::vector<Candidate> candidates = rows_.Slice(range, check);
  std::vector<OrderPiece> pieces = order_.Slice(range, check);
  Settled settled;
  settled.statements.reserve(candidates.size());
  settled.written.reserve(
      std::ranges::count_if(candidates, [](const Candidate& c) { return c.written; }));
  Settlement settlement(rules, pieces, settled);
  for (std::span rest = candidates; !rest.empty();) settlement.Settle(TakeKey(rest, rest[0].key()));
  return settled;
}

}  // namespace zipchain
