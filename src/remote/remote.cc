#include "remote/remote.h"

#include "base/error.h"
#include "remote/catalogs.h"
#include "remote/metastore_client.h"

namespace zipchain {
namespace {

struct StoreScheme {
  std::string_view scheme;
  std::shared_ptr<FileTree> (*open)(const Uri& uri);
};

constexpr std::array kStores = {
    StoreScheme{"s3", OpenS3},         StoreScheme{"s3a", OpenS3},
    StoreScheme{"hdfs", OpenHdfs},     StoreScheme{"webhdfs", OpenHdfs},
    StoreScheme{"swebhdfs", OpenHdfs},
};

struct CatalogScheme {
  std::string_view scheme;
  OpenCatalogServer* open;
};

constexpr std::array kCatalogs = {
    CatalogScheme{"http", OpenRestCatalog},
    CatalogScheme{"https", OpenRestCatalog},
    CatalogScheme{"thrift", OpenMetastoreCatalog},
};

// Gives the row of the table whose scheme the location has. `what` begins the refusal.
const auto& RowFor(const auto& table, const std::string& location, std::string_view what) {
  std::vector<std::string> schemes;
  for (const auto& row : table) {
    if (Lower(location).starts_with(schemes.emplace_back(Cat(row.scheme, "://")))) return row;
  }
  const size_t end = location.find("://");
  WrongCall(what, " begins with ", OneOf(schemes),
            end == std::string::npos ? "" : ", not " + Quoted(location.substr(0, end + 3)));
}

}  // namespace

Uri Uri::Parse(const std::string& location) {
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

std::vector<std::string> NameInCatalog(const std::string& name) {
  const std::vector<std::string_view> parts = Split(name, ".");
  if (parts.size() < 2 || std::ranges::count(parts, "") > 0 || EscapeControls(name) != name)
    WrongCall("a table in a catalog is named as DATABASE.TABLE, not ", Quoted(name));
  return {parts.begin(), parts.end()};
}

extern "C" ZIPCHAIN_API void zipchain_open_remote(const std::string& location,
                                                  std::shared_ptr<FileTree>& storage) {
  storage =
      RowFor(kStores, location, "a location is a path, or a URI that").open(Uri::Parse(location));
}

extern "C" ZIPCHAIN_API void zipchain_open_catalog(const iceberg::TableFolder& folder,
                                                   const CatalogSettings& settings,
                                                   std::shared_ptr<iceberg::Catalog>& catalog) {
  catalog = RowFor(kCatalogs, settings.uri, "--catalog").open(settings, folder);
}

extern "C" ZIPCHAIN_API void zipchain_open_metastore(const MetastoreAddress& address,
                                                     std::shared_ptr<Metastore>& metastore) {
  metastore = std::make_shared<MetastoreClient>(address);
}

}  // namespace zipchain
