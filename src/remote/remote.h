// Storage on S3 and HDFS, Iceberg's catalogs and Hive's metastore.
// This folder is a library of its own, loaded at the first URI.
#pragma once

#include <functional>

#include "storage/file_tree.h"

namespace zipchain {

// scheme://authority/path, in which the path is not escaped, as Hadoop and the AWS tools write it.
struct Uri {
  // Throws a wrong call if it holds a credential.
  static Uri Parse(const std::string& location);

  std::string scheme;
  std::string authority;
  std::string path;  // with no slash at either end

  std::string ToString() const {
    return Child(scheme + "://" + (authority.empty() ? "/" : authority), path);
  }
};

struct AwsKeys {
  std::string access_key;
  std::string secret_key;
  std::string session_token;
};

// What a catalog lends for one table's files. An empty setting is left to the environment.
struct LentAccess {
  AwsKeys keys;
  std::string endpoint;
  std::string region;
  std::string addressing;  // "virtual" or "path"
};

std::shared_ptr<FileTree> OpenS3(const Uri& uri);
std::shared_ptr<FileTree> OpenS3With(const Uri& uri, const LentAccess& lent);
// Each call of the result gives the keys of the AWS SDK's chain, which renews those that expire.
std::function<AwsKeys()> OwnAwsKeys();
// Over WebHDFS, but for an hdfs:// that Hadoop's configuration does not know.
std::shared_ptr<FileTree> OpenHdfs(const Uri& uri);
std::shared_ptr<FileTree> OpenLibHdfs(const Uri& uri);

// Reads a file that never changes from a local copy, which only Access::kScattered makes. The least
// recently used copies make room.
InputBytes OpenCached(FileTree& storage, const std::string& name, Access access);

}  // namespace zipchain
