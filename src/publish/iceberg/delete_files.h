// Writes position deletes, and reads them back.
//
// A file has one row group for each data file, in the order of their paths, and positions ascend
// within it. Some readers give wrong rows for any other order.
#pragma once

#include "publish/mirror/draft.h"

namespace zipchain::iceberg {

// Both serve as the functions of a MirrorFormat.
std::vector<int64_t> ReadDeadPositions(const Draft& draft, std::span<const DeadRows> stretches);
void WriteDeletes(Draft& draft, const Removals& removals, MirroredFiles& files);

}  // namespace zipchain::iceberg
