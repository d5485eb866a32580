// When files of runs, of ends, of rows or of the ledger are merged. A pure function of their sizes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace zipchain {

struct RowsFile;
struct Tuning;

// How many of the newest of these sizes, oldest first, to merge into one: 0, or `fewest` and more.
// The work is capped by the last, which the present commit wrote.
size_t PickMerge(std::span<const int64_t> sizes, size_t fewest = 4);

// A file of the ledger has at most this many lines, since a merge holds them all in memory.
inline constexpr int64_t kMostListLines = 1 << 16;
// How many of the newest files with these numbers of lines to write again with the new lines.
int64_t PickListMerge(std::vector<int64_t> lines, int64_t new_lines);

// Whether opening the file costs a reader about as much as decoding it. Loads merge only such
// files.
bool IsSmallRowsFile(const RowsFile& file, const Tuning& tuning);

}  // namespace zipchain
