// Tables that are published by their names alone, so that a catalog gives their folders.
#pragma once

#include "publish/catalog_settings.h"
#include "publish/publish.h"

namespace zipchain {

// The folder of a zipchain table that has the records of such tables.
inline constexpr const char* kRecordsInTable = "published";

[[noreturn]] void RefuseAsGone(const CatalogSettings& settings);

// These two are in hive/, and serve any format.
PublishedFolder FolderInMetastore(const CatalogSettings& settings);
PublishResult PublishInMetastore(const TableHandle& table, const CatalogSettings& settings,
                                 PublishOptions options);
// This is in iceberg/. It completes the options.
PublishedFolder FolderInRestCatalog(const TableHandle& table, const CatalogSettings& settings,
                                    PublishOptions& options, bool creates);

}  // namespace zipchain
