// What a plan does to the list of loads, in the terms of history/.
#pragma once

#include "history/reviser.h"
#include "load/plan.h"
#include "load/refold/key_changes.h"

namespace zipchain {

// The first instant at which the plan may change a version. That is before any of its statements
// if they can move those of a feed, or if a timed snapshot has rows that reach back.
Instant ReachOf(FileTree& storage, const TableState& base, const LoadPlan& plan);

LoadListEdit EditOf(const TableHandle& table, const TableState& base, const LoadPlan& plan);

FoldRules FoldRulesOf(const TableHandle& table, const TableState& base, const LoadPlan& plan);

// The instant of the last snapshot that is dated before `date`, or kMinInstant.
Instant SnapshotBefore(FileTree& storage, const TableState& state, Instant date);

}  // namespace zipchain
