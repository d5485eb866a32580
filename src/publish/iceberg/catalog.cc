#include "publish/iceberg/catalog.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <filesystem>

#include "base/error.h"
#include "base/plugins.h"
#include "input/text/compression.h"
#include "publish/iceberg/folder_catalog.h"

namespace zipchain::iceberg {

void Catalog::CreateEmpty(const std::string& /*location*/) {
  WrongCall("this catalog chooses no location; give DIR");
}

TableMetadata TableFolder::ReadMetadata(const std::string& name, const std::string& uri) const {
  constexpr int64_t kPiece = 1 << 20;
  const ByteSource source = OpenUncompressed(files->Locate(name), files->Open(name, Access::kBulk));
  std::string text;
  const arrow::Status read = Guard([&] {
    for (auto piece = source(kPiece); piece->size() > 0; piece = source(kPiece))
      text += std::string_view(*piece);
  });
  // A compressed file that is cut short is refused, and a store that fails is no damage.
  if (!read.ok() && KindOf(read) != ErrorKind::kRefused) Check(read);
  Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded()) return {.file = uri, .is_damaged = true};
  return TableMetadata::FromJson(std::move(json), uri);
}

std::string LocationUri(std::string location) {
  while (location.ends_with('/')) location.pop_back();
  if (location.find(":/") == std::string::npos)
    location = "file://" + std::filesystem::absolute(location).string();
  // Readers take these for the start of a query, a fragment or an escape.
  if (location.find_first_of("?#%") != std::string::npos || EscapeControls(location) != location) {
    WrongCall("an Iceberg table's path must be UTF-8 and hold no ?, # or %, unlike ",
              Quoted(location));
  }
  return location;
}

std::shared_ptr<Catalog> OpenCatalog(const TableFolder& folder, const CatalogSettings& settings) {
  if (settings.uri.empty()) return OpenFolderCatalog(folder);
  using OpenRemote = void(const TableFolder&, const CatalogSettings&, std::shared_ptr<Catalog>&);
  std::shared_ptr<Catalog> catalog;
  reinterpret_cast<OpenRemote*>(PluginFunction("remote", "zipchain_open_catalog"))(folder, settings,
                                                                                   catalog);
  return catalog;
}

}  // namespace zipchain::iceberg
