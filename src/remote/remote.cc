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
  // A list is the usual form of hive.metastore.uris.
  const bool is_list = Lower(settings.catalog).starts_with("thrift://");
  std::vector<Uri> uris;
  for (const std::string_view each : Split(settings.catalog, is_list ? "," : "\n"))
    uris.push_back(each.find("://") == std::string::npos ? Uri() : Parse(std::string(Trim(each))));
  const std::vector<std::string_view> parts = Split(settings.name, ".");
  const std::vector<std::string> name(parts.begin(), parts.end());
  if (name.size() < 2 || std::ranges::count(name, "") > 0 ||
      EscapeControls(settings.name) != settings.name)
    WrongCall("--name is DATABASE.TABLE, not ", Quoted(settings.name));
  if (uris.size() == 1 && (uris[0].scheme == "http" || uris[0].scheme == "https")) {
    catalog = OpenRestCatalog(uris[0], name);
  } else if (std::ranges::count(uris, "thrift", &Uri::scheme) == std::ssize(uris)) {
    catalog = OpenMetastore(uris, name, folder);
  } else {
    WrongCall("--catalog is an http:// or https:// URI, or thrift:// URIs with commas between");
  }
}

}  // namespace zipchain
