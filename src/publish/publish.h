// Keeps a folder that other engines read equal to a table, in the format that it was first given.
#pragma once

#include "table/log/log.h"

namespace zipchain {

class Metastore;
struct CatalogSettings;
namespace iceberg {
class Catalog;
struct TableFolder;
using CatalogOpener =
    std::function<std::shared_ptr<Catalog>(const TableFolder&, const CatalogSettings&)>;
}  // namespace iceberg

// The published folder, as a name in its parent: a flat one is swapped whole.
struct PublishedFolder {
  std::shared_ptr<FileTree> parent;
  std::string name;
  // Tests put a catalog of their own in the place of the one that --catalog names.
  iceberg::CatalogOpener open_catalog;
  std::shared_ptr<Metastore> metastore;

  static PublishedFolder At(const std::string& location);
};

PublishResult Publish(const TableHandle& table, const PublishedFolder& destination,
                      const PublishOptions& options);

// The same for a location. If that is empty, the catalog of the options gives the place.
PublishResult PublishTo(const TableHandle& table, const std::string& location,
                        const PublishOptions& options);

// Gives the folder that PublishTo would write, and creates nothing. Throws if a catalog lacks it.
PublishedFolder FindPublished(const TableHandle& table, const std::string& location,
                              PublishOptions& options);

inline bool HasChanged(const PublishResult& done) {
  return !done.written.empty() || !done.removed.empty() || done.deleted > 0;
}

// Whether the folder remembers the options of an earlier publish.
bool IsPublished(const PublishedFolder& destination);

// Up to three names, for a message.
std::string SomeNames(std::vector<std::string> names);

}  // namespace zipchain
