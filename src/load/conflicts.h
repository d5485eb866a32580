// What a user is told of two rows that refuse a load.
#pragma once

#include "load/refold/deduplicator.h"
#include "zipchain/options.h"

namespace zipchain {

// Gives the rest of a sentence about their key. `tables` are those of the source that they are of.
std::string WhyInConflict(RowConflict::Kind kind, const LoadOptions& options,
                          const std::vector<std::string>& tables);

}  // namespace zipchain
