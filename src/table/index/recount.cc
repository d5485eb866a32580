// A load keeps the count and the digest of the statements that its input made, by which a rerun is
// known. Both are sums over keys. So a rewrite takes away each changed key's old share, and adds
// its new one.
//
// A load of changes stores all its statements, so its share is plain. A snapshot also holds rows
// that it did not store, and one row may be in thousands of snapshots. So a row is credited to the
// first snapshot that holds it and debited to the first that does not, and Apply takes the running
// sum.
//
// Say S1 to S4 are snapshots, and an erased key had the row A from S1 on and B from S3 on:
//
//   snapshot      S1  S2  S3     S4
//   gain          -A      +A -B
//   running sum   -A  -A  -B     -B

#include "table/index/recount.h"

#include <algorithm>

#include "base/check.h"

namespace zipchain {
namespace {

void Credit(LoadRecount::Gain& gain, int64_t statements, uint64_t digest) {
  gain.statements += statements;
  gain.digest += digest;
}

}  // namespace

LoadRecount::LoadRecount(const TableState& state, const std::vector<Load>& loads)
    : places_(state.next_load), snapshots_(kMostParts + 1) {
  DebugCheckSorted(loads, &Load::rank);
  for (uint32_t rank = 0; const Load& load : loads) {
    places_[load.id] = {++rank, load.snapshot};
    if (!load.snapshot) continue;
    snapshots_[load.of_part ? state.definition.PartNamed(load.name) : kNoPart].push_back(
        {{load.instant(state.time_model()), rank}, load.id});
  }
  for (std::vector<Snapshot>& of_part : snapshots_)
    std::ranges::sort(of_part, {}, &Snapshot::position);
}

void LoadRecount::Turn(const Statement& row, const Statement& at, int sign, Gains& gains) const {
  const auto turn = [&](const std::vector<Snapshot>& snapshots) {
    const auto first = std::ranges::lower_bound(
        snapshots, Position(at.instant, places_[at.load].rank), {}, &Snapshot::position);
    if (first != snapshots.end()) Credit(gains[first->load], sign, sign * DigestOf(row, true));
  };
  if (row.deletes()) return;
  turn(snapshots_[kNoPart]);
  if (row.tags.part != kNoPart) turn(snapshots_[row.tags.part]);
}

void LoadRecount::Count(std::span<const Statement> of_key, int sign, Gains& gains) const {
  Statement last;
  for (const Statement& statement : of_key) {
    if (!places_[statement.load].snapshot)
      Credit(gains[statement.load], sign, sign * DigestOf(statement));
    if (!statement.TakesEffectAfter(last)) continue;
    Turn(last, statement, -sign, gains);
    Turn(statement, statement, sign, gains);
    last = statement;
  }
}

void LoadRecount::Add(const Gains& some, Gains& all) {
  for (const auto& [load, gain] : some) Credit(all[load], gain.statements, gain.digest);
}

void LoadRecount::Apply(const Gains& gains, std::vector<Load>& loads) {
  std::map<std::pair<bool, std::string>, Gain> running;
  for (Load& load : loads) {
    Gain own;
    Gain& gain = load.snapshot ? running[{load.of_part, load.name}] : own;
    if (const auto found = gains.find(load.id); found != gains.end())
      Credit(gain, found->second.statements, found->second.digest);
    load.statements += gain.statements;
    load.digest += gain.digest;
  }
}

}  // namespace zipchain
