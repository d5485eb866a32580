#include "load/refold/candidates.h"

#include <arrow/array.h>

#include <algorithm>
#include <functional>

#include "base/error.h"

namespace zipchain {

void SpilledCandidates::Add(const SpilledCandidates& other) {
  Append(rows, other.rows);
  Append(order, other.order);
  Append(sequence, other.sequence);
}

std::vector<SpillFile> SpilledCandidates::Files() const {
  std::vector<SpillFile> files = rows;
  Append(files, order);
  Append(files, sequence);
  return files;
}

void RequireRoomForKey(const Context& context, int64_t statements) {
  // A statement, its version, and its interval as written and as mended.
  constexpr int64_t kBytesEach = sizeof(Statement) + sizeof(Version) + (2 * sizeof(RowInterval));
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
      order_(context, context.memory().side_sort(), scratch, spilled.order),
      sequence_(context, context.memory().side_sort(), scratch, spilled.sequence) {}

void Candidates::Add(int worker, const StatedRows& rows, RowId first,
                     std::span<const int32_t> written) {
  std::vector<Candidate> candidates;
  candidates.reserve(rows.statements.size());
  for (const Statement& said : rows.statements) {
    Candidate& candidate = candidates.emplace_back();
    candidate.hash_high = said.hash_high;
    candidate.hash_low = said.hash_low;
    candidate.deletes = said.deletes();
    candidate.partial = said.partial;
    candidate.instant = said.instant;
    candidate.content = said.partial ? rows.said_hashes[candidates.size() - 1] : said.fingerprint;
    candidate.tags = said.tags;
    candidate.row = first++;
  }
  for (const int32_t row : written) candidates[row].written = 1;
  for (size_t row = 0; row < rows.uncompared.size(); ++row)
    candidates[row].uncompared = rows.uncompared[row] >> 35;

  std::vector<OrderPiece> pieces;
  for (int64_t row = 0; rows.order && row < rows.order->length(); ++row) {
    std::string_view key = static_cast<const arrow::BinaryArray&>(*rows.order).GetView(row);
    for (uint32_t number = 0; !rows.skipped[row] && !key.empty(); ++number) {
      OrderPiece piece{
          .hash_high = candidates[row].hash_high, .row = candidates[row].row, .number = number};
      key.remove_prefix(key.copy(reinterpret_cast<char*>(piece.bytes.data()), piece.bytes.size()));
      pieces.push_back(piece);
    }
  }
  order_.Add(worker, pieces);

  std::vector<RowSequence> sequence;
  for (size_t row = 0; row < rows.sequence.size(); ++row) {
    if (!rows.skipped[row])
      sequence.push_back({candidates[row].hash_high, candidates[row].row, rows.sequence[row].utc,
                          rows.sequence[row].position, rows.sequence[row].trace});
  }
  sequence_.Add(worker, sequence);
  const RowId first_row = first - std::ssize(candidates);
  if (std::find(rows.skipped.begin(), rows.skipped.end(), true) != rows.skipped.end()) {
    std::erase_if(candidates, [&](const Candidate& candidate) {
      return rows.skipped[candidate.row - first_row];
    });
  }
  rows_.Add(worker, candidates);
}

void Candidates::Seal() {
  rows_.Seal();
  order_.Seal();
  sequence_.Seal();
}

DeduplicatedRows Candidates::Deduplicate(SortKeyRange range,
                                         const DeduplicationRules& rules) const {
  const auto check = std::bind_front(RequireRoomForKey, std::cref(context_));
  std::vector<Candidate> candidates = rows_.Slice(range, check);
  std::vector<OrderPiece> pieces = order_.Slice(range, check);
  std::vector<RowSequence> sequence = sequence_.Slice(range, check);
  return zipchain::Deduplicate(candidates, pieces, sequence, rules);
}

}  // namespace zipchain
