#include "table/log/merge_policy.h"

#include <algorithm>

namespace zipchain {

size_t PickMerge(std::span<const int64_t> sizes) {
  if (sizes.empty()) return 0;
  constexpr size_t kFewest = 4;
  const int64_t most_work = std::max(int64_t{1} << 20, 256 * sizes.back());
  size_t picked = 0;
  int64_t newer = 0;
  for (size_t count = 1; count <= sizes.size(); ++count) {
    const int64_t oldest = sizes[sizes.size() - count];
    if (newer + oldest > most_work) break;
    // A file is merged only into one of three times its size, so it is rewritten few times.
    if (count >= kFewest && 2 * oldest <= newer) picked = count;
    newer += oldest;
  }
  return picked;
}

}  // namespace zipchain
