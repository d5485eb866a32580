#include "publish/mirror/upkeep.h"

#include <algorithm>
#include <bit>

namespace zipchain {
namespace {

// No file grows beyond this many rows by folding. So it grows with the table too, which keeps the
// number of files in bounds.
int64_t MostMovedRows(std::span<const FileUse> files, int64_t changed, const Tuning& tuning) {
  constexpr int64_t kFoldedFiles = 128;
  int64_t rows = 0;
  for (const FileUse& file : files) rows += file.live;
  return std::max({2 * changed, tuning.published_rows / 16,
                   std::min(rows / kFoldedFiles, tuning.published_rows)});
}

// Small files are folded with others of their kind and about their size, so a row moves few times.
// The smallest are all of one size, since moving their rows costs less than listing their files.
std::map<std::pair<int, bool>, std::vector<size_t>> SmallFilesByTier(std::span<const FileUse> files,
                                                                     int64_t folded_rows,
                                                                     int64_t few_rows) {
  constexpr int64_t kSmallBytes = int64_t{64} << 20;
  constexpr int kBitsOfTier = 4;
  std::map<std::pair<int, bool>, std::vector<size_t>> tiers;
  for (size_t i = 0; i < files.size(); ++i) {
    const FileUse& file = files[i];
    if (file.live == 0 || file.live * 2 > folded_rows || file.bytes > kSmallBytes) continue;
    const auto size = static_cast<uint64_t>(std::max(file.rows, few_rows));
    tiers[{static_cast<int>(std::bit_width(size)) / kBitsOfTier, file.open}].push_back(i);
  }
  return tiers;
}

// A tier is due when it has many files, or more rows than a night can move. One is folded a night.
std::vector<size_t> PickFold(std::span<const FileUse> files, int64_t budget, const Tuning& tuning) {
  for (auto& [tier, members] : SmallFilesByTier(files, std::min(budget, tuning.published_rows),
                                                tuning.published_rows / 1024)) {
    size_t fitting = 0;
    for (int64_t rows = 0;
         fitting < members.size() && rows + files[members[fitting]].live <= budget;)
      rows += files[members[fitting++]].live;
    if (fitting == members.size() && std::ssize(members) < tuning.published_folds) continue;
    members.resize(fitting);
    return std::move(members);
  }
  return {};
}

}  // namespace

std::map<size_t, int64_t> PickMoves(std::span<const FileUse> files, int64_t changed,
                                    const Tuning& tuning) {
  int64_t budget = MostMovedRows(files, changed, tuning);
  std::map<size_t, int64_t> moves;
  for (const size_t i : PickFold(files, budget, tuning)) budget -= moves[i] = files[i].live;
  const bool folds = !moves.empty();

  std::vector<size_t> wasteful;
  for (size_t i = 0; i < files.size(); ++i) {
    if (files[i].live * 3 <= files[i].rows * 2 && !moves.contains(i)) wasteful.push_back(i);
  }
  std::ranges::stable_sort(wasteful, [&](size_t a, size_t b) {
    return files[a].live * files[b].rows < files[b].live * files[a].rows;
  });
  for (const size_t i : wasteful) {
    if (files[i].live <= budget || (!folds && budget > 0))
      budget -= moves[i] = std::min(files[i].live, budget);
  }
  return moves;
}

}  // namespace zipchain
