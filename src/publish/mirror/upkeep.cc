#include "publish/mirror/upkeep.h"

#include <algorithm>
#include <bit>
#include <map>

namespace zipchain {
namespace {

// Small files are folded with others of their kind and about their size, so a row moves few times.
std::map<std::pair<int, bool>, std::vector<size_t>> SmallFilesByTier(std::span<const FileUse> files,
                                                                     const Tuning& tuning) {
  constexpr int64_t kSmallBytes = int64_t{64} << 20;
  constexpr int kBitsOfTier = 4;
  std::map<std::pair<int, bool>, std::vector<size_t>> tiers;
  for (size_t i = 0; i < files.size(); ++i) {
    const FileUse& file = files[i];
    if (file.live == 0 || file.live * 2 > tuning.published_rows || file.bytes > kSmallBytes)
      continue;
    tiers[{static_cast<int>(std::bit_width(static_cast<uint64_t>(file.rows))) / kBitsOfTier,
           file.open}]
        .push_back(i);
  }
  return tiers;
}

}  // namespace

std::set<size_t> PickRewrites(std::span<const FileUse> files, int64_t changed,
                              const Tuning& tuning) {
  std::set<size_t> picked;
  int64_t budget = std::max(tuning.published_rows, tuning.published_folds * changed);
  const auto pick = [&](size_t i) {
    if (files[i].live <= budget && picked.insert(i).second) budget -= files[i].live;
  };

  std::vector<size_t> wasteful;
  for (size_t i = 0; i < files.size(); ++i) {
    if (files[i].live * 3 <= files[i].rows * 2) wasteful.push_back(i);
  }
  std::ranges::stable_sort(wasteful, [&](size_t a, size_t b) {
    return files[a].live * files[b].rows < files[b].live * files[a].rows;
  });
  std::ranges::for_each(wasteful, pick);

  for (const auto& [tier, members] : SmallFilesByTier(files, tuning)) {
    const bool is_due = std::ssize(members) >= tuning.published_folds;
    if (!is_due || files[members[0]].live + files[members[1]].live > budget) continue;
    std::ranges::for_each(members, pick);
    break;  // the open and the closed files fall due together, and one of them can wait a night
  }
  return picked;
}

}  // namespace zipchain
