// Works out what a plan does to the keys in a range of key hash. It reads the index and no stored
// row. A new day, a correction and a rollback are all this one step:
//
//   candidates --deduplicate--> the load's statements --revise--> each key's, before and after
//                                                       --fold--> new statements, ends and counts
#pragma once

#include "load/plan.h"
#include "load/refold/candidates.h"
#include "load/refold/deferred.h"
#include "load/refold/key_changes.h"
#include "load/scan/checklist.h"
#include "table/log/log.h"

namespace zipchain {

// What a refold leaves to the later steps.
struct PendingWork {
  explicit PendingWork(const Context& context, StagedFiles* scratch = nullptr)
      : unwritten(context, context.memory().side_sort(), scratch, {}),
        deferred(context, context.memory().side_sort(), scratch, {}) {}

  RecordSorter<UnwrittenRow> unwritten;
  RecordSorter<DeferredRecord> deferred;
};

// Nothing, where loads are only dropped.
struct ScannedInput {
  const Candidates* candidates = nullptr;
  std::map<RowId, std::vector<PartId>> part_numbers;  // as in DeduplicationRules
  Checklist* checklist = nullptr;  // if rows were ticked off it, and so are no candidates
};

// With no staging it only counts.
Refolded Refold(const TableHandle& table, const TableState& base, const LoadPlan& plan,
                const ScannedInput& input, SortKeyRange range, PendingWork& pending,
                StagedFiles* staging);

}  // namespace zipchain
