#include "remote/remote.h"

#include "base/error.h"
#include "remote/catalogs.h"

namespace zipchain {
namespace {

Uri Parse(const std::string& location) {
  const size_t start = location.find("://") + 3;
  const size_t slash = std::min(location.find('/', start), location.size());
  Uri uri{Lower(location.substr(0, start - 3)), location.substr(start, slash - start)};
  // A secret may hold a slash, and then ends within the path.
  const bool has_secret = location.find('@') != std::string::npos &&
                          (uri.authority.find_first_of(":@") != std::string::npos) &&
                          !ParseInteger(uri.authority.substr(uri.authority.rfind(':') + 1));
  if (has_secret || uri.authority.find('@') != std::string::npos ||
      location.find('?') != std::string::npos) {
    WrongCall("a URI must hold no user, password or query; give those in the environment");
  }
  for (const std::string_view part : Split(std::string_view(location).substr(slash), "/")) {
    if (part == "..") WrongCall("a URI must hold no ..");
    if (part != ".") uri.path = Child(uri.path, std::string(part));
  }
  return uri;
}

}  // namespace

extern "C" ZIPCHAIN_API void zipchain_open_remote(const std::string& location,
                                                  std::shared_ptr<FileTree>& storage) {
  const Uri uri = Parse(location);
  if (uri.scheme == "s3" || uri.scheme == "s3a") {
    storage = OpenS3(uri);
  } else if (uri.scheme == "webhdfs" || uri.scheme == "swebhdfs" || uri.scheme == "hdfs") {
    storage = OpenHdfs(uri);
  } else {
    WrongCall("a location is a path or an s3://, webhdfs:// or hdfs:// URI, not ",
              Quoted(uri.scheme + "://"));
  }
}

extern "C" ZIPCHAIN_API void zipchain_open_catalog(const iceberg::TableFolder& folder,
                                                   const IcebergSettings& settings,
                                                   std::shared_ptr<iceberg::Catalog>& catalog) {
  const Uri uri =
      settings.catalog.find("://") == std::string::npos ? Uri() : Parse(settings.catalog);
  const std::vector<std::string_view> parts = Split(settings.name, ".");
  const std::vector<std::string> name(parts.begin(), parts.end());
  if (name.size() < 2 || std::ranges::count(name, "") > 0 ||
      EscapeControls(settings.name) != settings.name)
    WrongCall("--name is DATABASE.TABLE, not ", Quoted(settings.name));
  if (uri.scheme == "http" || uri.scheme == "https") {
    catalog = OpenRestCatalog(uri, name);
  } else if (uri.scheme == "thrift") {
    catalog = OpenMetastore(uri, name, folder);
  } else {
    WrongCall("--catalog starts with http://, https:// or thrift://");
  }
}

}  // namespace zipchain
