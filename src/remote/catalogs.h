// The Iceberg catalogs that are servers. `name` has a table's namespaces, and then its own name.
#pragma once

#include "publish/iceberg/catalog.h"
#include "remote/remote.h"

namespace zipchain {

std::shared_ptr<iceberg::Catalog> OpenRestCatalog(const Uri& uri, std::vector<std::string> name);
std::shared_ptr<iceberg::Catalog> OpenMetastore(const Uri& uri,
                                                const std::vector<std::string>& name,
                                                const iceberg::TableFolder& folder);

}  // namespace zipchain
