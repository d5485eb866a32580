// Storage on S3 and HDFS, and Iceberg's catalogs.
// This folder is a library of its own, loaded at the first URI.
#pragma once

#include "storage/file_tree.h"

namespace zipchain {

// scheme://authority/path, in which the path is not escaped, as Hadoop and the AWS tools write it.
struct Uri {
  std::string scheme;
  std::string authority;
  std::string path;  // with no slash at either end

  std::string ToString() const {
    return Child(scheme + "://" + (authority.empty() ? "/" : authority), path);
  }
};

std::shared_ptr<FileTree> OpenS3(const Uri& uri);
// Over WebHDFS, but for an hdfs:// that Hadoop's configuration does not know.
std::shared_ptr<FileTree> OpenHdfs(const Uri& uri);
std::shared_ptr<FileTree> OpenLibHdfs(const Uri& uri);

// Reads a file that never changes from a local copy, which only Access::kScattered makes. The least
// recently used copies make room.
InputBytes OpenCached(FileTree& storage, const std::string& name, Access access);

}  // namespace zipchain
