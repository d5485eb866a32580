// A table's files on S3, reached with the credentials that its REST catalog lends.
#pragma once

#include "base/fields.h"
#include "remote/remote.h"

namespace zipchain {

// `load_table` gives the catalog's answer to a load, and is called again before what that lent
// expires. Where nothing is lent, zipchain's own credentials are used.
std::shared_ptr<FileTree> OpenLentFiles(const std::string& location,
                                        std::function<Json()> load_table);

}  // namespace zipchain
