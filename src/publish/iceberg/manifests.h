// Writes a snapshot's manifests and their list, from its record.
//
// Each snapshot has one manifest of data files and at most one of delete files, so there are never
// many to merge. A file that is carried over keeps its first sequence number, by which readers tell
// the deletes that apply to it.
#pragma once

#include "publish/iceberg/metadata.h"
#include "publish/mirror/draft.h"

namespace zipchain::iceberg {

// Notes the files in `after`, and returns the snapshot as the table's metadata lists it.
Json WriteManifests(Draft& draft, const TableMetadata& base, const Json& schema,
                    const SnapshotRecord& before, SnapshotRecord& after);

}  // namespace zipchain::iceberg
