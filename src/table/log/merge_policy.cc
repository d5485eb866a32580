#include "table/log/merge_policy.h"

#include <algorithm>
#include <numeric>

#include "base/context.h"
#include "table/log/state.h"

namespace zipchain {

size_t PickMerge(std::span<const int64_t> sizes, size_t fewest) {
  if (sizes.empty()) return 0;
  const int64_t most_work = std::max(int64_t{1} << 20, 256 * sizes.back());
  size_t picked = 0;
  int64_t newer = 0;
  for (size_t count = 1; count <= sizes.size(); ++count) {
    const int64_t oldest = sizes[sizes.size() - count];
    if (newer + oldest > most_work) break;
    // A file is merged only into one of `fewest` - 1 times its size, so it is rewritten few times.
    if (count >= fewest && (static_cast<int64_t>(fewest) - 2) * oldest <= newer) picked = count;
    newer += oldest;
  }
  return picked;
}

int64_t PickListMerge(std::vector<int64_t> lines, int64_t new_lines) {
  lines.push_back(new_lines);
  std::span<const int64_t> newest = lines;
  while (std::reduce(newest.begin(), newest.end()) > kMostListLines) newest = newest.subspan(1);
  return std::max<int64_t>(static_cast<int64_t>(PickMerge(newest)) - 1, 0);
}

bool IsSmallRowsFile(const RowsFile& file, const Tuning& tuning) {
  constexpr int64_t kSmallBytes = int64_t{1} << 20;
  return file.count <= std::max<int64_t>(tuning.row_group_rows / 8, 2) && file.bytes <= kSmallBytes;
}

}  // namespace zipchain
