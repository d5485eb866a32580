// Removes the files that no snapshot needs.
//
// A file is needed from the sequence number in its name until the one at which it was retired. One
// that was written for a number that another snapshot took can never be committed. Files of other
// writers, and those of a publish that may still commit, are left alone.
#pragma once

#include "publish/iceberg/draft.h"

namespace zipchain::iceberg {

// The files that zipchain wrote, but for the catalog's, each with its sequence number.
using OwnFiles = std::map<std::string, int64_t>;
OwnFiles ListOwnFiles(FileTree& folder);

// SnapshotRecord::retired for `record`, the snapshot of `sequence`, from its parent's.
std::map<std::string, int64_t> Retired(const OwnFiles& files, const SnapshotRecord& record,
                                       int64_t sequence,
                                       const std::map<std::string, int64_t>& before);

// `record` is that of `snapshot`, which has been committed.
void Sweep(FileTree& folder, const TableMetadata& table, SnapshotId snapshot,
           const SnapshotRecord& record);

}  // namespace zipchain::iceberg
