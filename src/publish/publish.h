// Keeps a folder in Hive's layout equal to a table.
//
// All output is staged first. The record then marks the partitions that are about to be swapped,
// so that after a kill at any point the next run writes just those again.
#pragma once

#include "table/log.h"

namespace zipchain {

// The published folder, as a name in its parent: a flat one is swapped whole.
struct PublishedFolder {
  std::shared_ptr<FileTree> parent;
  std::string name;

  static PublishedFolder At(const std::string& location);
};

PublishResult Publish(const TableHandle& table, const PublishedFolder& destination,
                      const PublishOptions& options);

}  // namespace zipchain
