// Finds the folder that a REST catalog has for a name.
//
// The catalog may own the place: it may lend the only credentials, and a table bucket takes no
// files but Iceberg's own. So the folder is split:
//
//   s3://bucket/chosen-by-the-catalog/data/, metadata/      what engines read
//   TABLE/published/3f9a…/_zipchain/                        zipchain's records
#include "publish/by_name.h"

#include "base/error.h"
#include "hashing/hashing.h"
#include "publish/iceberg/catalog.h"
#include "publish/iceberg/schema.h"

namespace zipchain {
namespace {

class SplitFolder final : public Subtree {
 public:
  SplitFolder(std::shared_ptr<FileTree> files, std::shared_ptr<FileTree> records)
      : Subtree(std::move(files), ""), records_(std::move(records)) {}

  std::vector<std::string> List(const std::string& folder) override {
    std::vector<std::string> names = Subtree::List(folder);
    if (folder.empty()) Append(names, records_->List(""));
    SortUnique(names);
    return names;
  }

 private:
  std::shared_ptr<FileTree> TreeOf(const std::string& name) const override {
    return name.starts_with(kOwnFolder) ? records_ : Subtree::TreeOf(name);
  }

  std::shared_ptr<FileTree> records_;
};

struct KeptRecord {
  std::string folder;  // in the table
  std::optional<FolderRecord> record;
};

// A table that was renamed keeps its location, and one that was dropped and made again its name.
KeptRecord FindRecord(FileTree& table, const CatalogSettings& settings,
                      const std::string& location) {
  KeptRecord found;
  for (const std::string& entry : table.List(kRecordsInTable)) {
    const std::string folder = Child(kRecordsInTable, entry);
    const std::optional<FolderRecord> record = ReadRecord(table, folder, /*adopt=*/true);
    if (!record) continue;
    const auto identity = [](const CatalogSettings& of) {
      return std::tuple(of.uri, of.name, of.Option("warehouse"), of.Option("prefix"));
    };
    if (!location.empty() && record->catalog.location == location) return {folder, record};
    if (identity(record->catalog) == identity(settings)) found = {folder, record};
  }
  return found;
}

}  // namespace

PublishedFolder FolderInRestCatalog(const TableHandle& table, const CatalogSettings& settings,
                                    PublishOptions& options, bool creates) {
  if (!options.format.empty() && options.format != iceberg::kFormatName)
    WrongCall("a REST catalog is for --format iceberg; Hive's formats take thrift://");
  options.format = iceberg::kFormatName;
  const std::shared_ptr<iceberg::Catalog> catalog = iceberg::OpenCatalog({}, settings);
  iceberg::TableMetadata known = catalog->Load();
  KeptRecord kept = FindRecord(*table.storage, settings, known.location);
  if (!known.exists()) {
    if (!creates) Fail("the catalog has no such table");
    if (kept.record && kept.record->has_table && !options.adopt) RefuseAsGone(settings);
    // A wrong call must not leave an empty table behind.
    const TableState state = table.log().Head();
    ShapeFor(state.definition.OrDeclared(), options, std::nullopt);
    catalog->CreateEmpty(options.location);
    known = catalog->Load();
    if (!known.exists()) Fail("the catalog does not show the table that it made; publish again");
  }
  // Two first publishes at once must meet in one folder.
  if (!kept.record) kept.folder = Child(kRecordsInTable, Hex(HashBytes(known.location)));
  options.location = known.location;
  const std::shared_ptr<FileTree> files = catalog->OpenFiles(known.location);
  // A table that was first published with its DIR has its records there. A table bucket denies the
  // look.
  if (!kept.record && Guard([&] { return files->Stat(kRecordName).has_value(); }).ValueOr(false))
    return {files};
  return {
      std::make_shared<SplitFolder>(files, std::make_shared<Subtree>(table.storage, kept.folder))};
}

}  // namespace zipchain
