// Ends the refold of the deferred keys: reads the rows that their partial rows build on, and writes
// those whole. It is the only step of the refold that reads stored rows, and only such keys reach
// it.
#pragma once

#include "load/refold/deferred.h"
#include "load/staged_load.h"

namespace zipchain {

// `staged.provisional` are files of `scratch`. With no staging it only counts.
void CompleteDeferred(const TableHandle& table, const TableState& base, const LoadPlan& plan,
                      const RecordSorter<DeferredRecord>& deferred, StagedFiles& scratch,
                      StagedFiles* staging, StagedLoad& staged);

}  // namespace zipchain
