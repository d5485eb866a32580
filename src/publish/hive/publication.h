// Keeps a folder in Hive's layout equal to a table: it works out which partitions have changed, and
// HiveFolder puts the new ones in their place.
#pragma once

#include "publish/publish.h"

namespace zipchain {

class Target;
const Target* HiveTarget();

// Gives nothing if another publish has overtaken this one.
std::optional<PublishResult> TryPublishHive(const TableHandle& table,
                                            const PublishedFolder& destination,
                                            const PublishOptions& options);

}  // namespace zipchain
