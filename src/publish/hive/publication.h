// Keeps a folder in Hive's layout equal to a table.
//
// All output is staged first. The record then marks the partitions that are about to be swapped,
// so that after a kill at any point the next run writes just those again.
#pragma once

#include "publish/publish.h"

namespace zipchain {

PublishResult PublishHive(const TableHandle& table, const PublishedFolder& destination,
                          const PublishOptions& options);

}  // namespace zipchain
