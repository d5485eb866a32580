#include "publish/publish.h"

#include <filesystem>

#include "base/error.h"
#include "publish/hive/publication.h"
#include "publish/iceberg/publication.h"
#include "publish/record.h"

namespace zipchain {

PublishedFolder PublishedFolder::At(const std::string& location) {
  std::string path = OpenFileTree(location)->Locate("");
  const size_t scheme = path.find("://");
  // A link is followed, so that its target is swapped and not the link.
  if (scheme == std::string::npos) path = std::filesystem::weakly_canonical(path).string();
  while (path.ends_with('/')) path.pop_back();
  const size_t slash = path.rfind('/');
  if (slash == std::string::npos || (scheme != std::string::npos && slash < scheme + 3)) {
    WrongCall("publish needs a folder of its own, not ", Quoted(location));
  }
  return {OpenFileTree(path.substr(0, slash + 1)), path.substr(slash + 1)};
}

PublishResult Publish(const TableHandle& table, const PublishedFolder& destination,
                      const PublishOptions& options) {
  const std::string folder = destination.parent->Locate(destination.name) + "/";
  std::string own = table.storage->Locate("");
  if (own.starts_with('/')) own = std::filesystem::weakly_canonical(own).string();
  if (Child(own, "x").starts_with(folder))
    WrongCall("the published folder must not be the table's, or hold it");
  const auto info = destination.parent->Stat(destination.name);
  if (info && !info->is_folder)
    WrongCall(destination.parent->Locate(destination.name), " is a file; name a folder");

  const auto record = ReadRecord(*destination.parent, Child(destination.name, kRecordName));
  if (record ? !record->shape.is_iceberg() : options.format != "iceberg")
    return PublishHive(table, destination, options);
  return PublishIceberg(table, OpenSubtree(destination.parent, destination.name), options);
}

}  // namespace zipchain
