// What follows a publish, even one with nothing new: old snapshots expire, and the files that none
// needs are removed. Files go only after a fresh load has shown that their snapshots are gone.
#pragma once

#include "base/context.h"
#include "publish/iceberg/catalog.h"

namespace zipchain::iceberg {

// Loads the table until it has reached this sequence number, a few times at most, since a catalog
// may lag behind its own commit. Gives the last that it saw.
TableMetadata AwaitSequence(const Context& context, Catalog& catalog, int64_t sequence);

// `table` has just been loaded. Gives a warning for each thing of others that still holds forgotten
// values, or nothing if another writer has changed the table meanwhile.
std::optional<std::vector<std::string>> CleanUp(const Context& context, const TableFolder& folder,
                                                const FolderRecord& record, Catalog& catalog,
                                                SnapshotRecords& records, TableMetadata table);

}  // namespace zipchain::iceberg
