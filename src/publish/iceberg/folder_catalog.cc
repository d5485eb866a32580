#include "publish/iceberg/folder_catalog.h"

#include <arrow/io/interfaces.h>

#include "base/error.h"
#include "storage/staged_files.h"

namespace zipchain::iceberg {
namespace {

// Another engine carries this property into its own files unchanged. So it equals a file's number
// only if zipchain wrote that file.
constexpr const char* kVersionProperty = "zipchain.metadata-version";

std::string NameOf(int64_t version) { return Cat("metadata/v", version, ".metadata.json"); }

// Of a path or a URI; 0 if it is no numbered metadata file. Engines may compress theirs.
int64_t VersionIn(std::string_view name) {
  name.remove_prefix(name.rfind('/') + 1);
  const size_t dot = std::min(name.find('.'), name.size());
  const std::string_view ending = name.substr(dot);
  const bool is_metadata =
      ending == ".metadata.json" || ending == ".gz.metadata.json" || ending == ".metadata.json.gz";
  return name.starts_with('v') && is_metadata ? ParseInteger(name.substr(1, dot - 1)).value_or(0)
                                              : 0;
}

// The commit is the creation of metadata/vN.metadata.json. Some readers list those, and others
// trust the hint.
class FolderCatalog final : public Catalog {
 public:
  explicit FolderCatalog(TableFolder folder) : folder_(std::move(folder)), files_(*folder_.files) {}

  TableMetadata Load() override {
    const std::string name = Child("metadata", NewestMetadataName(files_));
    return VersionIn(name) == 0 ? TableMetadata() : folder_.ReadMetadata(name, folder_.Uri(name));
  }

  bool Commit(const TableMetadata& base, const TableChange& change) override {
    const int64_t version = VersionIn(base.file);
    // The name after a very old version is free again, so its creation alone would prove nothing.
    bool is_newest = false;
    SafeToRetry([&] { is_newest = NewestVersion() == version; });
    Json next = Applied(base, change);
    next["properties"][kVersionProperty] = Cat(version + 1);
    return is_newest && files_.CreateIfAbsent(NameOf(version + 1), next.dump());
  }

  void Tidy(const TableMetadata& newest) override {
    int64_t version = NewestVersion();
    // Another publish may commit and write its hint before this one's lands.
    for (; !files_.Stat(kVersionHint) || files_.Read(kVersionHint) != Cat(version);
         version = NewestVersion()) {
      StagedFiles drafts(folder_.files, newest.last_sequence + 1);
      files_.Replace(kVersionHint, drafts.NewName(kOwnFolder, ".draft"),
                     [&](const OutputBytes& out) { Check(out->Write(Cat(version))); });
      drafts.Keep();
      files_.SyncFolder("metadata");
    }
    // Other writers' files stay for good, so only those that have just grown old are looked into.
    files_.Sweep("metadata", [&](const std::string& name) {
      const int64_t age = version - VersionIn(name);
      return VersionIn(name) == 0 || age <= kKeptMetadataFiles || age > 2 * kKeptMetadataFiles;
    });
  }

 private:
  int64_t NewestVersion() const { return VersionIn(NewestMetadataName(files_)); }

  TableFolder folder_;
  OwnedFiles& files_;
};

}  // namespace

std::shared_ptr<Catalog> OpenFolderCatalog(const TableFolder& folder) {
  return std::make_shared<FolderCatalog>(folder);
}

std::string NewestMetadataName(FileTree& folder) {
  std::string newest;
  for (const std::string& name : folder.List("metadata")) {
    if (VersionIn(name) > VersionIn(newest)) newest = name;
  }
  return newest;
}

bool IsOwnMetadataVersion(FileTree& folder, const std::string& name) {
  if (name != NameOf(VersionIn(name))) return false;
  // Another publish may just have removed it.
  return Guard([&] {
           return Json::parse(folder.Read(name)).at("properties").at(kVersionProperty) ==
                  Cat(VersionIn(name));
         })
      .ValueOr(false);
}

}  // namespace zipchain::iceberg
