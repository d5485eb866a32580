#include "publish/by_name.h"

#include "base/error.h"

namespace zipchain {

void RefuseAsGone(const CatalogSettings& settings) {
  Refuse(
      "the catalog no longer has the table ", Quoted(settings.name),
      ". If it was renamed, give its new --name. If it was dropped, --adopt creates it again, in "
      "the place of any files that it left");
}

PublishResult PublishTo(const TableHandle& table, const std::string& location,
                        PublishOptions options) {
  if (!location.empty() || options.catalog.empty())
    return Publish(table, PublishedFolder::At(location), options);
  CatalogSettings settings;
  settings.Take(options);
  if (IsMetastoreUri(settings.uri)) return PublishInMetastore(table, settings, options);
  const PublishedFolder folder = FolderInRestCatalog(table, settings, options);
  return Publish(table, folder, options);
}

}  // namespace zipchain
