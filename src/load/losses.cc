#include "load/losses.h"

#include "base/error.h"
#include "history/fold.h"
#include "table/index.h"
#include "table/ledger.h"

namespace zipchain {
namespace {

bool LosesTooMany(int64_t lost, int64_t of, const LoadOptions& options) {
  constexpr int64_t kAlwaysAllowed = 100;
  return lost > kAlwaysAllowed &&
         100 * static_cast<double>(lost) > options.max_delete * static_cast<double>(of);
}

std::string InPart(const TableState& state, size_t part) {
  return part == kNoPart ? "" : " in the part " + Quoted(state.definition.parts[part - 1]);
}

// As `held`.
PartTallies CountInForce(const TableHandle& table, const TableState& state, Instant instant) {
  std::vector<PartTallies> counts(table.context.threads());
  std::vector<std::vector<Version>> buffers(table.context.threads());
  StatementIndex(table, state, instant)
      .ForEachKey("counting keys", [&](int worker, std::span<const Statement> of_key) {
        Fold(of_key, state.timeline(), buffers[worker]);
        if (const Version* version = InForceAt(buffers[worker], instant))
          ++counts[worker][version->marks.part].held;
      });
  for (size_t i = 1; i < counts.size(); ++i) counts[0].Add(counts[i]);
  return counts[0];
}

// A bound from the log, which mostly spares counting the keys.
int64_t FewestInForce(const TableHandle& table, const TableState& state, Instant instant) {
  if (!state.definition.parts.empty()) return 0;
  int64_t fewest = state.open_versions;
  for (const Load& load : ReadLedger(*table.storage, state).loads) {
    if (load.instants.most > instant) fewest -= load.statements;
  }
  return fewest;
}

}  // namespace

void CheckLosses(const TableHandle& table, const TableState& state, const LoadPlan& plan,
                 const LoadOptions& options, const PartTallies& tallies, const std::string& input) {
  const Instant instant = plan.own_instant(state.timeline());
  std::optional<PartTallies> in_force;
  for (size_t part = 0; part < tallies.by_part.size(); ++part) {
    const PartTally& tally = tallies.by_part[part];
    if (part != kNoPart && tally.held > 0 && tally.statements == 0 && options.max_delete < 100) {
      Refuse(input, " has no row", InPart(state, part), ", which has ", tally.held,
             " in force; load the parts that have come with --parts-present, or if that one is "
             "gone, add --max-delete 100");
    }
    if (LosesTooMany(tally.deleted, tally.held, options)) {
      Refuse(input, " would delete ", tally.deleted, " of the ", tally.held, " keys in force",
             InPart(state, part), ", more than ", options.max_delete,
             "%; if the snapshot is complete, raise --max-delete, and if it is a day's changes, "
             "use --changes");
    }
    if (plan.removed.empty() || !LosesTooMany(tally.lost, tally.lost, options) ||
        !LosesTooMany(tally.lost, FewestInForce(table, state, instant), options))
      continue;
    if (!in_force) in_force = CountInForce(table, state, instant);
    const int64_t held = in_force->Of(part).held;
    if (!LosesTooMany(tally.lost, held, options)) continue;
    Refuse(input, " would leave ", held - tally.lost, " of the ", held, " keys in force",
           InPart(state, part), " on ", state.timeline().Format(plan.added.at(0).date),
           "; to add changes to that day's load, use --amend, and if the loss is meant, raise "
           "--max-delete");
  }
}

}  // namespace zipchain
