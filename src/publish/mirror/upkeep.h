// Which data files a publish writes again, so that readers stay fast. A pure function of sizes.
#pragma once

#include <set>
#include <span>
#include <vector>

#include "base/context.h"

namespace zipchain {

struct FileUse {
  bool open = false;
  int64_t bytes = 0;
  int64_t rows = 0;
  int64_t live = 0;  // after this publish's deletes
};

// Indices into `files`, which come oldest first. Their live rows add up to about one full file at
// most, or to Tuning::published_folds times the rows that `changed` if that is more.
std::set<size_t> PickRewrites(std::span<const FileUse> files, int64_t changed,
                              const Tuning& tuning);

}  // namespace zipchain
