#include "load/candidates.h"

#include <arrow/array/array_binary.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace zipchain {
namespace {

constexpr LoadId kStored = 1;
constexpr LoadId kDeletes = 2;
// A row's sort key follows it as more records, each with 16 bytes in `instant` and `fingerprint`.
// They count up from this.
constexpr LoadId kFirstPiece = 4;

bool IsRow(const Statement& record) { return record.load < kFirstPiece; }

std::strong_ordering CompareOrder(std::span<const Statement> pieces, RowId a, RowId b) {
  const auto first = std::ranges::equal_range(pieces, a, {}, &Statement::row);
  const auto second = std::ranges::equal_range(pieces, b, {}, &Statement::row);
  return std::lexicographical_compare_three_way(
      first.begin(), first.end(), second.begin(), second.end(),
      [](const Statement& x, const Statement& y) {
        return std::pair(static_cast<uint64_t>(x.instant), x.fingerprint) <=>
               std::pair(static_cast<uint64_t>(y.instant), y.fingerprint);
      });
}

}  // namespace

std::vector<Statement> AsCandidates(const StatedRows& rows, RowId first,
                                    std::span<const int32_t> stored) {
  std::vector<Statement> records = rows.statements;
  for (Statement& record : records) {
    record.load = record.deletes() ? kDeletes : 0;
    record.row = first++;
  }
  for (const int32_t row : stored) records[row].load = kStored;
  for (int64_t row = 0; rows.order && row < rows.order->length(); ++row) {
    std::string_view key = static_cast<const arrow::BinaryArray&>(*rows.order).GetView(row);
    for (LoadId number = kFirstPiece; !key.empty(); ++number) {
      std::array<uint64_t, 2> words{};
      key.remove_prefix(key.copy(reinterpret_cast<char*>(words.data()), sizeof words));
      Statement piece = records[row];
      piece.load = number;
      piece.instant = static_cast<Instant>(__builtin_bswap64(words[0]));
      piece.fingerprint = __builtin_bswap64(words[1]);
      records.push_back(piece);
    }
  }
  return records;
}

void Settlement::Settle(std::span<Statement> of_key) {
  statements_.clear();
  stored_.clear();
  std::span<const Statement> pieces;
  if (of_key.size() > 1) {
    const std::span rest(std::partition(of_key.begin(), of_key.end(), IsRow), of_key.end());
    of_key = of_key.first(of_key.size() - rest.size());
    std::ranges::sort(of_key, {}, [](const Statement& s) { return std::pair(s.instant, s.row); });
    std::ranges::sort(rest, {}, [](const Statement& s) { return std::pair(s.row, s.load); });
    pieces = rest;
  }
  for (const Statement& candidate : of_key) {
    if (candidate.load == kStored) stored_.push_back(candidate);
  }
  if (stored_.size() > 1) std::ranges::sort(stored_, {}, &Statement::row);
  while (!of_key.empty()) {
    size_t count = 1;
    while (count < of_key.size() && of_key[count].instant == of_key[0].instant) ++count;
    Choose(of_key.first(count), pieces);
    of_key = of_key.subspan(count);
  }
}

void Settlement::Choose(std::span<const Statement> rivals, std::span<const Statement> pieces) {
  Statement winner = rivals[0];
  std::vector<RowId> conflict;
  for (const Statement& rival : rivals.subspan(1)) {
    const auto order = CompareOrder(pieces, rival.row, winner.row);
    if (std::is_lt(order)) continue;
    const bool differs = rival.fingerprint != winner.fingerprint ||
                         (rival.load == kDeletes) != (winner.load == kDeletes);
    if (std::is_gt(order)) {
      conflict.clear();
    } else if (differs && !last_wins_ && conflict.empty()) {
      conflict = {winner.row, rival.row};
    }
    winner = rival;
  }
  if (!conflict.empty() && (conflict_.empty() || conflict < conflict_)) conflict_ = conflict;
  if (winner.load == kDeletes) winner.row = kNoRow;
  winner.load = load_;
  statements_.push_back(winner);
}

}  // namespace zipchain
