// Keeps an Iceberg table equal to a zipchain table, at the cost of the changes.
//
//   data/                 Parquet: open versions, closed versions, position deletes
//   metadata/             manifests, their lists, and the table's metadata
//   _zipchain/            the folder's settings, and a record of each snapshot
//   _zipchain/rows/       the position of each version in a data file
//
// A publish makes every file durable, and then commits one snapshot. So a kill, a race or a lost
// reply leaves the old snapshot or the new, and the next run removes what was written in vain.
#pragma once

#include "table/log.h"
#include "zipchain/options.h"

namespace zipchain {

PublishResult PublishIceberg(const TableHandle& table, const std::shared_ptr<FileTree>& folder,
                             const PublishOptions& options);

}  // namespace zipchain
