// Works out what a plan does to the keys in a range of key hash. It reads the index and no stored
// row. A new day, a correction and a rollback are all this one step:
//
//   candidates --settle--> the load's statements --revise--> each key's, before and after
//                                                  --fold--> new statements, ends and counts
#pragma once

#include "load/candidates.h"
#include "load/key_changes.h"
#include "load/plan.h"
#include "table/log.h"

namespace zipchain {

struct Incoming {
  const Candidates* candidates = nullptr;
  RecordSorter<UnwrittenRow>* unwritten = nullptr;  // gets the rows that must be read again
};

// With no staging it only counts.
Refolded Refold(const TableHandle& table, const TableState& base, const LoadPlan& plan,
                const Incoming& incoming, PlaceRange range, StagedFiles* staging);

}  // namespace zipchain
