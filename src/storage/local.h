// Storage on a POSIX file system.
#pragma once

#include "storage/file_tree.h"

namespace zipchain {

enum class Durability : uint8_t { kSynced, kTemporary };

std::shared_ptr<FileTree> OpenLocal(const std::string& path,
                                    Durability durability = Durability::kSynced);

// A new folder in `parent`, or in the system's temporary folder, that goes with the last pointer to
// it. Also removes the folders that killed processes left there.
std::shared_ptr<FileTree> OpenScratch(const std::string& parent);

}  // namespace zipchain
