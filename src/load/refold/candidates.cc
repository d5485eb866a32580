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
                     std::span<const int32_t> picks, std::span<const int32_t> written) {
  std::vector<Candidate> candidates;
  std::vector<OrderPiece> pieces;
  std::vector<RowSequence> sequence;
  candidates.reserve(picks.size());
  for (const int32_t row : picks) {
    const Statement& said = rows.statements[row];
    Candidate& candidate = candidates.emplace_back();
    candidate.hash_high = said.hash_high;
    candidate.hash_low = said.hash_low;
    candidate.written = !written.empty() && written[0] == row;
    candidate.deletes = said.deletes();
    candidate.partial = said.partial;
    candidate.uncompared = rows.ShortUncompared(row);
    candidate.instant = said.instant;
    candidate.content = said.partial ? rows.said_hashes[row] : said.fingerprint;
    candidate.tags = said.tags;
    candidate.row = first + row;
    written = written.subspan(candidate.written);

    if (rows.order) {
      std::string_view key = static_cast<const arrow::BinaryArray&>(*rows.order).GetView(row);
      for (uint32_t number = 0; !key.empty(); ++number) {
        OrderPiece& piece = pieces.emplace_back(
            OrderPiece{.hash_high = said.hash_high, .row = candidate.row, .number = number});
        key.remove_prefix(
            key.copy(reinterpret_cast<char*>(piece.bytes.data()), piece.bytes.size()));
      }
    }
    if (!rows.sequence.empty()) {
      const FeedNote& note = rows.sequence[row];
      sequence.push_back({said.hash_high, candidate.row, note.utc, note.position, note.trace});
    }
  }
  rows_.Add(worker, candidates);
  order_.Add(worker, pieces);
  sequence_.Add(worker, sequence);
}

void Candidates::Reopen() {
  rows_.Reopen();
  order_.Reopen();
  sequence_.Reopen();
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
