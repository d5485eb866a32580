// Writes position deletes, and reads them back.
//
// A file has one row group for each data file, in the order of their paths, and positions ascend
// within it. Some readers give wrong rows for any other order.
#pragma once

#include "publish/iceberg/draft.h"

namespace zipchain::iceberg {

// The positions that these stretches of delete files list, ascending.
std::vector<int64_t> ReadDeadPositions(const Draft& draft, std::span<const DeadRows> stretches);

// Notes in each of `files` the positions that `dead` gives for it, of which there must be some.
DeleteFile WriteDeleteFile(Draft& draft, std::vector<DataFile*> files,
                           const std::function<std::vector<int64_t>(const DataFile&)>& dead);

}  // namespace zipchain::iceberg
