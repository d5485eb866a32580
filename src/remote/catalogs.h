// The Iceberg catalogs that are servers. `name` has a table's namespaces, and then its own name.
#pragma once

#include "publish/iceberg/catalog.h"
#include "remote/remote.h"

namespace zipchain {

std::shared_ptr<iceberg::Catalog> OpenRestCatalog(const Uri& uri,
                                                  const std::vector<std::string>& name);
// `uris` are the servers of one metastore, of which the first that can be reached is used.
std::shared_ptr<iceberg::Catalog> OpenMetastore(const std::vector<Uri>& uris,
                                                const std::vector<std::string>& name,
                                                const iceberg::TableFolder& folder);

}  // namespace zipchain
