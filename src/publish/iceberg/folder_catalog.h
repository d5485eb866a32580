// An Iceberg table that is in no catalog, and is found by its folder alone.
#pragma once

#include "publish/iceberg/catalog.h"

namespace zipchain::iceberg {

std::shared_ptr<Catalog> OpenFolderCatalog(const TableFolder& folder);

// Gives the name of the newest file in metadata/, or nothing.
std::string NewestMetadataName(FileTree& folder);
// Whether zipchain wrote this numbered metadata file. It reads the file.
bool IsOwnMetadataVersion(FileTree& folder, const std::string& name);

inline constexpr const char* kVersionHint = "metadata/version-hint.text";

}  // namespace zipchain::iceberg
