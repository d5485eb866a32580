#include "table/index/recount.h"

#include <algorithm>

namespace zipchain {
namespace {

void Credit(LoadRecount::Gain& gain, int64_t statements, uint64_t digest) {
  gain.statements += statements;
  gain.digest += digest;
}

}  // namespace

LoadRecount::LoadRecount(const TableState& state, const std::vector<Load>& loads)
    : places_(state.next_load), snapshots_(kMostParts + 1) {
  for (uint32_t rank = 0; const Load& load : loads) {
    places_[load.id] = {++rank, load.snapshot};
    if (!load.snapshot) continue;
    snapshots_[load.of_part ? state.definition.PartNamed(load.name) : kNoPart].push_back(
        {{state.time_model().InstantOfDate(load.date), rank}, load.id});
  }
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
