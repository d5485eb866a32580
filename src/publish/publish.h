// Keeps a folder that other engines read equal to a table, in the format that it was first given.
#pragma once

#include "table/log/log.h"

namespace zipchain {

struct IcebergSettings;
namespace iceberg {
class Catalog;
struct TableFolder;
using CatalogOpener =
    std::function<std::shared_ptr<Catalog>(const TableFolder&, const IcebergSettings&)>;
}  // namespace iceberg

// The published folder, as a name in its parent: a flat one is swapped whole.
struct PublishedFolder {
  std::shared_ptr<FileTree> parent;
  std::string name;
  // Tests put a catalog of their own in the place of the one that --catalog names.
  iceberg::CatalogOpener open_catalog;

  static PublishedFolder At(const std::string& location);
};

PublishResult Publish(const TableHandle& table, const PublishedFolder& destination,
                      const PublishOptions& options);

// Whether the folder remembers the options of an earlier publish.
bool IsPublished(const PublishedFolder& destination);

// Up to three names, for a message.
std::string SomeNames(const std::vector<std::string>& names);

}  // namespace zipchain
