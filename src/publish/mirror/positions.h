// Which version lies where in the data files. Beside each is a small hidden file of its intervals
// with their positions, so a publish finds a version without reading a data file.
//
// A version is written again only when its last copy is deleted. So of equal copies, only the one
// in the newest file can be live.
#pragma once

#include "publish/mirror/draft.h"
#include "sort/record_sorter.h"

namespace zipchain {

// The one column of a file of positions.
std::vector<Column> PositionColumns();

// A row of the data files, as one number that sorts by the file's index and then by position.
struct RowAddress {
  static constexpr int kPositionBits = 40;
  uint64_t bits = 0;

  static RowAddress Of(size_t file, int64_t position) {
    return {(file << kPositionBits) | static_cast<uint64_t>(position)};
  }
  static SortKeyRange AllOf(size_t file) { return {Of(file, 0).bits, Of(file + 1, 0).bits - 1}; }
  int64_t position() const { return static_cast<int64_t>(bits % (uint64_t{1} << kPositionBits)); }
};

// Of the live copy of each of these versions, which are sorted and all published.
std::vector<RowAddress> FindVersions(const Draft& draft, const std::vector<DataFile>& files,
                                     std::span<const RowInterval> versions);

struct PlacedVersion : RowInterval {
  int64_t position = 0;
};

// The versions of a file in its order, but for those at the positions `dead`, which ascend.
std::vector<PlacedVersion> VersionsIn(const Draft& draft, const DataFile& file,
                                      std::span<const int64_t> dead);
std::vector<RowInterval> WithoutPositions(std::span<const PlacedVersion> versions);

}  // namespace zipchain
