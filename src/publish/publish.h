// Keeps a folder that other engines read equal to a table, in the format that it was first given.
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
