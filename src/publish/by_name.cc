#include "publish/by_name.h"

#include "base/error.h"
#include "publish/lag.h"

namespace zipchain {

void RefuseAsGone(const CatalogSettings& settings) {
  Refuse(
      "the catalog no longer has the table ", Quoted(settings.name),
      ". If it was renamed, give its new --name. If it was dropped, --adopt creates it again, in "
      "the place of any files that it left");
}

PublishResult PublishTo(const TableHandle& table, const std::string& location,
                        const PublishOptions& options) {
  if (!location.empty() || options.catalog.empty())
    return PublishWithReceipt(table, PublishedFolder::At(location), options);
  CatalogSettings settings;
  settings.Take(options);
  if (IsMetastoreUri(settings.uri)) return PublishInMetastore(table, settings, options);
  PublishOptions completed = options;
  const PublishedFolder folder = FolderInRestCatalog(table, settings, completed, /*creates=*/true);
  return PublishWithReceipt(table, folder, completed);
}

PublishedFolder FindPublished(const TableHandle& table, const std::string& location,
                              PublishOptions& options) {
  if (!location.empty() || options.catalog.empty()) return PublishedFolder::At(location);
  CatalogSettings settings;
  settings.Take(options);
  return IsMetastoreUri(settings.uri)
             ? FolderInMetastore(settings)
             : FolderInRestCatalog(table, settings, options, /*creates=*/false);
}

}  // namespace zipchain
