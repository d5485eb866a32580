// Keeps an Iceberg table equal to a zipchain table, at the cost of the changes.
//
//   data/                 Parquet: open versions, closed versions, position deletes
//   metadata/             manifests, their lists, and the table's metadata
//   _zipchain/            the folder's settings, and a record of each snapshot
//   _zipchain/rows/       the position of each version in a data file
//
// A publish makes every file durable, and then commits one snapshot. So a kill, a race or a lost
// reply leaves the old snapshot or the new. Once the commit has been sent, its files stay whatever
// the answer: only a later snapshot shows that it can no longer land.
#pragma once

#include "publish/publish.h"

namespace zipchain {

// Gives nothing if another writer was first.
std::optional<PublishResult> TryPublishIceberg(const TableHandle& table,
                                               const PublishedFolder& destination,
                                               const PublishOptions& options);

}  // namespace zipchain
