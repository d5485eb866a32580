// The service that tells which versions differ between two commits, at the cost of their number.
//
// Files never change, so a version can differ only if its row is in a file of rows or of ends that
// one commit has and the next has not. Those rows' versions are then compared at both commits.
// Compaction moves every row and changes no version, so its commits are passed over.
#pragma once

#include "table/log/log.h"
#include "table/rows/hidden_columns.h"

namespace zipchain {

class RowStore;

// The operation of a commit that rewrote files and changed no version.
inline constexpr const char* kCompaction = "compact";

// Tells a commit from every other, even from one of its number in a folder put back from a backup.
struct CommitId {
  int64_t number = -1;
  std::string writer;

  static CommitId Of(const TableState& state) { return {state.commit(), state.writer}; }
  bool operator==(const CommitId&) const = default;
};

// Whether `state` is that commit, or came after it.
bool Descends(FileTree& storage, const TableState& state, const CommitId& from);

// The version of one row and start. It is added if `before` is empty, and gone if `after` is;
// otherwise it has ended, ends at another time, or is open again.
struct VersionChange {
  RowInterval before;
  RowInterval after;
};

// Between two sorted lists of versions.
std::vector<VersionChange> Differences(std::span<const RowInterval> before,
                                       std::span<const RowInterval> after);

// Gives the changes in order of row, some at a time. `to` descends from the commit `from`. Returns
// false, having given none, if vacuum has taken that commit. A caller that goes on to read rows may
// give its `store` of the table, so that no file is opened twice.
bool ForEachChange(const TableHandle& table, int64_t from, const TableState& to,
                   const std::function<void(std::span<const VersionChange>)>& visit,
                   const RowStore* store = nullptr);
// The same between a commit and the state that a load on it would give, which is in no log.
void ForEachChangeOfLoad(const TableHandle& table, const TableState& before,
                         const TableState& after,
                         const std::function<void(std::span<const VersionChange>)>& visit);

}  // namespace zipchain
