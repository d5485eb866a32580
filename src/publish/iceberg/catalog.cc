#include "publish/iceberg/catalog.h"

#include <filesystem>

#include "base/error.h"
#include "storage/staged_files.h"

namespace zipchain::iceberg {
namespace {

// The commit is the creation of metadata/vN.metadata.json. Some readers list those, and others
// trust the hint.
class FolderCatalog final : public Catalog {
 public:
  explicit FolderCatalog(TableFolder folder) : folder_(std::move(folder)), files_(*folder_.files) {}

  TableMetadata Load() override {
    const int64_t version = *Versions().rbegin();
    return version == 0
               ? TableMetadata()
               : TableMetadata::Parse(files_.Read(NameOf(version)), folder_.Uri(NameOf(version)));
  }

  void Commit(const TableMetadata& base, const TableChange& change) override {
    const int64_t version = VersionIn(base.file.substr(base.file.rfind('/') + 1));
    // The name after a very old version is free again, so its creation alone would prove nothing.
    bool is_newest = false;
    BeforeAttempt([&] { is_newest = *Versions().rbegin() == version; });
    if (is_newest) files_.CreateIfAbsent(NameOf(version + 1), Applied(base, change));
  }

  void Tidy(const TableMetadata& newest) override {
    constexpr const char* kHint = "metadata/version-hint.text";
    std::set<int64_t> versions = Versions();
    // Another publish may commit and write its hint before this one's lands.
    for (; !files_.Stat(kHint) || files_.Read(kHint) != Cat(*versions.rbegin());
         versions = Versions())
      folder_.Replace(kHint, Cat(*versions.rbegin()), newest.last_sequence);
    for (const int64_t version : versions) {
      if (version > 0 && version + kKeptMetadataFiles < *versions.rbegin())
        files_.Remove(NameOf(version));
    }
  }

 private:
  static constexpr std::string_view kEnding = ".metadata.json";

  static std::string NameOf(int64_t version) { return Cat("metadata/v", version, kEnding); }

  static int64_t VersionIn(std::string_view name) {
    if (!name.starts_with('v') || !name.ends_with(kEnding)) return 0;
    return ParseInteger(name.substr(1, name.size() - 1 - kEnding.size())).value_or(0);
  }

  // And 0, which stands for none.
  std::set<int64_t> Versions() const {
    std::set<int64_t> versions = {0};
    for (const std::string& name : files_.List("metadata")) versions.insert(VersionIn(name));
    return versions;
  }

  TableFolder folder_;
  FileTree& files_;
};

}  // namespace

TableFolder TableFolder::Of(std::shared_ptr<FileTree> files, const std::string& location) {
  std::string uri = location.empty() ? files->Locate("") : location;
  while (uri.ends_with('/')) uri.pop_back();
  if (uri.find(":/") == std::string::npos)
    uri = "file://" + std::filesystem::absolute(uri).string();
  // Readers take these for the start of a query, a fragment or an escape.
  if (uri.find_first_of("?#%") != std::string::npos || EscapeControls(uri) != uri)
    WrongCall("an Iceberg table's path must be UTF-8 and hold no ?, # or %, unlike ", Quoted(uri));
  return {std::move(files), uri};
}

void TableFolder::Replace(const std::string& name, std::string_view content,
                          int64_t sequence) const {
  StagedFiles staged(files, sequence + 1);
  const std::string draft = staged.NewName(kOwnFolder, ".draft");
  files->Write(draft, content);
  files->Rename(draft, name);
  staged.Keep();
  files->SyncFolder(Parent(name));
}

std::shared_ptr<Catalog> OpenCatalog(const TableFolder& folder, const IcebergSettings& settings) {
  if (settings.catalog.empty() != settings.name.empty())
    WrongCall("--catalog and --name go together");
  if (settings.catalog.empty()) return std::make_shared<FolderCatalog>(folder);
  using OpenRemote = void(const TableFolder&, const IcebergSettings&, std::shared_ptr<Catalog>&);
  std::shared_ptr<Catalog> catalog;
  reinterpret_cast<OpenRemote*>(RemoteFunction("zipchain_open_catalog"))(folder, settings, catalog);
  return catalog;
}

}  // namespace zipchain::iceberg
