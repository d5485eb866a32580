// Which rows a publish moves into new data files, so that readers stay fast. A pure function of
// sizes.
//
// No night may be much slower than the others, so each moves about twice its own changes at most.
// With 50,000 rows written or deleted that is 100,000. Five files of 20,000 rows then become one,
// and a file with 600,000 live rows of a million is emptied in six nights with nothing to fold.
#pragma once

#include <map>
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

// Gives indices into `files`, which come oldest first, each with the number of its live rows that
// move. A file goes when that is all of them.
std::map<size_t, int64_t> PickMoves(std::span<const FileUse> files, int64_t changed,
                                    const Tuning& tuning);

}  // namespace zipchain
