// The guard against an extract that went wrong and would take many keys with it.
#pragma once

#include "load/part_tally.h"
#include "load/plan.h"
#include "table/log.h"

namespace zipchain {

// Refuses a load that deletes or loses more of a part's keys than --max-delete allows.
void CheckLosses(const TableHandle& table, const TableState& state, const LoadPlan& plan,
                 const LoadOptions& options, const PartTallies& tallies, const std::string& input);

}  // namespace zipchain
