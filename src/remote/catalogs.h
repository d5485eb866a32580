// The Iceberg catalogs that are servers. To add one, write a file that defines such a function, and
// name it in the table in remote.cc.
#pragma once

#include "publish/iceberg/catalog.h"
#include "remote/remote.h"

namespace zipchain {

using OpenCatalogServer = std::shared_ptr<iceberg::Catalog>(const CatalogSettings& settings,
                                                            const iceberg::TableFolder& folder);

OpenCatalogServer OpenRestCatalog, OpenMetastoreCatalog;

// Gives a table's namespaces, and then its own name. Throws a wrong call.
std::vector<std::string> NameInCatalog(const std::string& name);

}  // namespace zipchain
