// When files of runs, of ends or of the ledger are merged. A pure function of their sizes.
#pragma once

#include <cstdint>
#include <span>

namespace zipchain {

// How many of the newest of these sizes, oldest first, to merge into one; 0 for none. The work is
// capped by the last, which the present commit wrote.
size_t PickMerge(std::span<const int64_t> sizes);

}  // namespace zipchain
