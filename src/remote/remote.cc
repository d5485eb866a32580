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
  bool takes_list = false;  // of servers, with commas between them
};

constexpr std::array kCatalogs = {
    CatalogScheme{"http", OpenRestCatalog},
    CatalogScheme{"https", OpenRestCatalog},
    CatalogScheme{"thrift", OpenMetastore, true},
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

extern "C" ZIPCHAIN_API void zipchain_open_remote(const std::string& location,
                                                  std::shared_ptr<FileTree>& storage) {
  storage = RowFor(kStores, location, "a location is a path, or a URI that").open(Parse(location));
}

extern "C" ZIPCHAIN_API void zipchain_open_catalog(const iceberg::TableFolder& folder,
                                                   const IcebergSettings& settings,
                                                   std::shared_ptr<iceberg::Catalog>& catalog) {
  const CatalogScheme& kind = RowFor(kCatalogs, settings.catalog, "--catalog");
  std::vector<Uri> uris;
  for (const std::string_view each : kind.takes_list
                                         ? Split(settings.catalog, ",")
                                         : std::vector<std::string_view>{settings.catalog}) {
    if (!Lower(Trim(each)).starts_with(Cat(kind.scheme, "://")))
      WrongCall("each URI of --catalog must begin with ", kind.scheme, "://");
    uris.push_back(Parse(std::string(Trim(each))));
  }
  const std::vector<std::string_view> parts = Split(settings.name, ".");
  const std::vector<std::string> name(parts.begin(), parts.end());
  if (name.size() < 2 || std::ranges::count(name, "") > 0 ||
      EscapeControls(settings.name) != settings.name)
    WrongCall("--name is DATABASE.TABLE, not ", Quoted(settings.name));
  catalog = kind.open(uris, name, folder);
}

}  // namespace zipchain
