// The Iceberg catalogs that are servers. To add one, write a file that defines such a function, and
// name it in the table in remote.cc.
#pragma once

#include "publish/iceberg/catalog.h"
#include "remote/remote.h"

namespace zipchain {

// `uris` are the servers of one catalog, of which the first that can be reached is used. `name` has
// the table's namespaces, and then its own name.
using OpenCatalogServer = std::shared_ptr<iceberg::Catalog>(const std::vector<Uri>& uris,
                                                            const std::vector<std::string>& name,
                                                            const iceberg::TableFolder& folder);

OpenCatalogServer OpenRestCatalog, OpenMetastore;

}  // namespace zipchain
