// Which entries of the log are there: the boundary below which vacuum removes them, and the newest.
//
// Creating an entry if it is absent is the commit, so the name of a removed entry is a trap. Say a
// writer reads commit 5 and stalls, others commit 6 to 9, and vacuum removes the entries below 9.
// The writer then creates entry 6 with no error. So vacuum makes the boundary 9 durable before it
// removes an entry, and a writer looks at the boundary after it has created one. An entry below the
// boundary counts for nothing. Readers too look at the boundary after they have read an entry.
// This is the protocol of SlateDB's RFC 26, but the boundary is the greatest name in a folder: so
// it never goes back, even on a store that has no compare-and-swap.
//
// The newest entry is found from a hint, which each eighth commit overwrites with its number. With
// the hint 16, the names 25 down to 16 are tried, and the first that is there is the newest. But if
// that is 25 or 24 the hint is stale, and if none is there it is wrong; then the log is listed. So
// neither a bad hint nor an entry that was lost from the middle can show an older commit. A stale
// hint and the loss of both of those names can, so a command that destroys lists the log first.
#pragma once

#include <atomic>

#include "storage/file_tree.h"

namespace zipchain {

inline constexpr const char* kBoundaryFolder = "log/boundary";
inline constexpr const char* kHintName = "log/hint";

std::string LogEntryName(int64_t commit);
// Gives the commit whose entry has this path, if it is one.
std::optional<int64_t> CommitOfEntry(const std::string& path);

// Gives the least commit whose entry counts, which is 0 until vacuum has removed one.
int64_t ReadBoundary(FileTree& storage);
// Makes the boundary durable at `commit` or above. Gives the files of earlier boundaries that can
// go.
std::vector<std::string> RaiseBoundary(FileTree& storage, int64_t commit);

// Both give the greatest entry, which the caller must still compare with the boundary. The first
// lists nothing, and gives nothing where it is not sure. `last_seen` is a commit, or -1.
std::optional<int64_t> ProbeNewestEntry(FileTree& storage, int64_t last_seen);
std::optional<int64_t> ListNewestEntry(FileTree& storage);

// Lists the log, and mends a hint or a `last_seen` that would hide its newest entry.
void CorrectHint(FileTree& storage, std::atomic<int64_t>& last_seen);

// Is called after each commit, and never throws.
void UpdateHint(FileTree& storage, int64_t commit);

}  // namespace zipchain
