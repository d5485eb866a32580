// Nearly every row of a snapshot repeats the row in force. Such a row changes nothing, so it need
// not be written, sorted or compared with the index; it only has to be counted.
//
// Each row in force has a checksum of 64 bits, of its key and its values, and 32 of those bits are
// its tag in a table. A row of the snapshot that finds its tag ticks it off and is done. The refold
// then reads the index only near the tags that were left, and near the rows that found none.
//
// A tag is too short to be trusted, and a snapshot may have a key twice. So the keys are cut into
// slices, and each slice must balance: the checksums of the rows that ticked must add up to those
// of the keys that the refold left out. Say a slice has the keys a, b and c in force:
//
//   the snapshot has     rows that ticked   keys left out   the slice
//   a, b, c              a + b + c          a + b + c       balances
//   a, a new b, no c     a                  a               balances; b and c are refolded
//   a, b, c, c           a + b + c + c      a + b + c       is in doubt
//   a, b, c, a new c     a + b + c          a + b           is in doubt
//   a, b, x with c's tag a + b + x          a + b + c       is in doubt
//
// The input is then read again for the rows that ticked in the slices in doubt, and those rows are
// sorted and refolded like any others.

#include "load/scan/checklist.h"

#include "hashing/hashing.h"
#include "table/index/index.h"

namespace zipchain {
namespace {

// The digest is what the load's own is the sum of, so a row needs to be hashed only once.
uint64_t ChecksumOf(const Statement& statement, uint64_t digest) {
  return digest + statement.tags.part;
}

uint64_t ChecksumOf(const Statement& statement) {
  return ChecksumOf(statement, DigestOf(statement, true));
}

bool IsWholeRow(const Statement& statement) { return !statement.deletes() && !statement.partial; }

void CountRepeat(const StatedRows& rows, int32_t row, uint64_t digest, PartTally& tally) {
  ++tally.held;
  tally.AddStatement(digest, rows.ShortUncompared(row));
}

// No more keys than this are in force at the instant.
int64_t MostKeysAt(const TableState& state, Instant instant) {
  const IndexRun files = IndexFilesOf(state);
  const auto is_later = [&](const RunFile& file) { return file.instants.most > instant; };
  return std::ranges::any_of(files, is_later) ? std::min(CountOf(files), state.versions)
                                              : state.open_versions;
}

}  // namespace

std::unique_ptr<Checklist> Checklist::Of(const TableHandle& table, const TableState& state,
                                         const ChecklistScope& scope) {
  const Context& context = table.context;
  const StatementIndex index(table, state, scope.instant);
  const int64_t keys = std::min(index.count(), MostKeysAt(state, scope.instant));
  if (TagTable::BytesFor(keys) > context.memory().known_rows()) return nullptr;
  auto list = std::make_unique<Checklist>(context, keys, scope.ticks_before);
  const int64_t sections = list->tags_.sections();
  // A section has few keys, but those may have very many statements.
  const int64_t steps = (index.count() / sections / context.tuning().slice_statements) + 1;
  ForEachParallel(context, Counter(sections), [&](int worker, int64_t section) {
    context.Report("reading the index", section, sections);
    const SortKeyRange hashes = list->tags_.Clear(section);
    for (int64_t step = 0; step < steps; ++step) {
      const SortKeyRange range = SubRange(hashes, step, steps);
      const std::vector<Statement> statements =
          scope.parts ? index.ScanParts(range, *scope.parts) : index.Scan(range);
      for (std::span rest = statements; !rest.empty();)
        list->List(worker, TakeKey(rest, rest[0].key()), scope.instant);
    }
  });
  return list;
}

Checklist::Checklist(const Context& context, int64_t keys, Instant ticks_before)
    : tags_(keys),
      tag_mask_(UINT32_MAX >> (32 - context.tuning().tag_bits)),
      ticks_before_(ticks_before),
      workers_(context.threads()) {}

uint32_t Checklist::TagOf(uint64_t checksum) const {
  return std::max(static_cast<uint32_t>(checksum) & tag_mask_, 1U);
}

// A repeat of such a key's last row is one that StatementReviser::OnlyRepeats passes over.
bool Checklist::CanBeTicked(std::span<const Statement> of_key) const {
  return of_key.back().instant < ticks_before_ && !of_key.back().deletes();
}

void Checklist::List(int worker, std::span<const Statement> of_key, Instant instant) {
  static constexpr Statement kNothing;
  const Statement* last = &kNothing;
  for (const Statement& statement : of_key) {
    if (statement.instant <= instant && statement.TakesEffectAfter(*last)) last = &statement;
  }
  const uint64_t hash = of_key[0].hash_high;
  if (last->deletes()) {
    // It has no tag to be left unticked, and its later statements may need the refold.
    if (of_key.back().instant >= ticks_before_) tags_.Flag({hash, hash});
    return;
  }
  const uint64_t checksum = ChecksumOf(*last);
  const bool can_be_ticked = CanBeTicked(of_key);
  tags_.Insert(hash, TagOf(checksum), can_be_ticked);
  if (can_be_ticked) workers_[worker].listed[SliceOf(*last)] += checksum;
}

CheckedRows Checklist::Check(int worker, const StatedRows& rows) {
  // The lines of tags are fetched from memory for so many rows at once, so that the processor can
  // look their pages up side by side. The digests are worked out while it does.
  constexpr int32_t kAtOnce = 64;
  Worker& own = workers_[worker];
  const std::span statements = rows.statements;
  const auto count = static_cast<int32_t>(statements.size());
  std::array<uint64_t, kAtOnce> digests{};
  CheckedRows checked;
  for (int32_t row = 0; row < count; ++row) {
    if (row % kAtOnce == 0) {
      const std::span next = statements.subspan(row, std::min(kAtOnce, count - row));
      for (const Statement& later : next) tags_.Prefetch(later.hash_high);
      for (size_t i = 0; i < next.size(); ++i) digests[i] = DigestOf(next[i], true);
    }
    const Statement& said = statements[row];
    const uint64_t digest = digests[row % kAtOnce];
    const uint64_t checksum = ChecksumOf(said, digest);
    const auto match =
        IsWholeRow(said) ? tags_.Tick(said.hash_high, TagOf(checksum)) : TagTable::Match::kKnown;
    if (match == TagTable::Match::kTicked) {
      own.ticked[SliceOf(said)] += checksum;
      CountRepeat(rows, row, digest, own.parts[said.tags.part]);
    } else if (!rows.skipped[row]) {
      tags_.Flag({said.hash_high, said.hash_high});
      checked.sorted.push_back(row);
      if (match == TagTable::Match::kNone) checked.written.push_back(row);
    }
  }
  return checked;
}

void Checklist::DropTicked(std::vector<Statement>& stored, std::span<const Statement> incoming) {
  size_t kept = 0;
  for (std::span rest = stored; !rest.empty();) {
    const std::span of_key = TakeKey(rest, rest[0].key());
    const Statement& last = of_key.back();
    if (CanBeTicked(of_key) && !in_doubt_[SliceOf(last)]) {
      while (!incoming.empty() && incoming[0].key() < last.key()) incoming = incoming.subspan(1);
      const bool has_other_row = !incoming.empty() && incoming[0].key() == last.key();
      const uint64_t checksum = ChecksumOf(last);
      if (!has_other_row && tags_.IsTicked(last.hash_high, TagOf(checksum))) continue;
      unticked_[SliceOf(last)].fetch_add(checksum, std::memory_order_relaxed);
    }
    for (const Statement& statement : of_key) stored[kept++] = statement;
  }
  stored.resize(kept);
}

bool Checklist::Confirm() {
  for (int64_t slice = 0; slice < std::ssize(unticked_); ++slice) {
    uint64_t balance = unticked_[slice];
    for (const Worker& worker : workers_) balance += worker.ticked[slice] - worker.listed[slice];
    if (balance == 0) continue;
    in_doubt_.set(slice);
    tags_.Flag(SubRange(kFullRange, slice, std::ssize(unticked_)));
  }
  return in_doubt_.none();
}

std::vector<int32_t> Checklist::Recall(int worker, const StatedRows& rows) {
  std::vector<int32_t> recalled;
  PartTallies taken_back;
  for (int32_t row = 0; row < std::ssize(rows.statements); ++row) {
    const Statement& said = rows.statements[row];
    if (!in_doubt_[SliceOf(said)] || !IsWholeRow(said)) continue;
    const uint64_t digest = DigestOf(said, true);
    const uint64_t checksum = ChecksumOf(said, digest);
    if (!tags_.IsTicked(said.hash_high, TagOf(checksum))) continue;
    workers_[worker].ticked[SliceOf(said)] -= checksum;
    CountRepeat(rows, row, digest, taken_back[said.tags.part]);
    recalled.push_back(row);
  }
  workers_[worker].parts.Add(taken_back, -1);
  return recalled;
}

bool Checklist::RecalledAll() const {
  for (size_t slice = 0; slice < in_doubt_.size(); ++slice) {
    uint64_t left = 0;
    for (const Worker& worker : workers_) left += worker.ticked[slice];
    if (in_doubt_[slice] && left != 0) return false;
  }
  return true;
}

RefoldTally Checklist::Tally() const {
  RefoldTally tally;
  for (const Worker& worker : workers_) tally.parts.Add(worker.parts);
  tally.counts.unchanged = tally.parts.Sum().statements;
  return tally;
}

}  // namespace zipchain
