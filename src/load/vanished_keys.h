// What --find-deleted adds to a load of changes: a comparison of the source's keys with the
// table's.
#pragma once

#include "input/opened_input.h"
#include "table/index/key_set.h"
#include "table/log/log.h"

namespace zipchain {

struct KeyDifference {
  InputUnit deletions;
  // Whether the source has a key that neither the table nor the load has, as when a row comes back
  // from a backup with its old cursor.
  bool has_unseen = false;
};

// Adds the keys of the input to the set, and seals it.
void CollectKeys(const TableDefinition& definition, const OpenedInput& input, KeySet& keys);

// `present` has all the keys of the source. The deletions are of the others that are current, or
// would be without the loads that are `replaced`; as many are refused as would be of a snapshot.
// `loaded` has the keys of the load, or is null if no unseen key is to be looked for.
KeyDifference CompareKeys(const TableHandle& table, const TableState& state,
                          const OpenedInput& present, const KeySet* loaded,
                          std::span<const Load> replaced, const LoadOptions& options);

}  // namespace zipchain
