// What --find-deleted adds to a load of changes: the deletion of each key that the source has lost.
#pragma once

#include "input/opened_input.h"
#include "table/log/log.h"

namespace zipchain {

// `present` has all the keys of the source. Gives deletions of the others that are current, or
// would be without the loads that are `replaced`, and refuses as many as would be refused of a
// snapshot.
InputUnit VanishedKeys(const TableHandle& table, const TableState& state,
                       const OpenedInput& present, std::span<const Load> replaced,
                       const LoadOptions& options);

}  // namespace zipchain
