// Finds the folder of a table that is published by its name alone.
//
// A metastore only tells where the folder is. A REST catalog may own the place: it may lend the
// only credentials, and a table bucket takes no files but Iceberg's own. So there the folder is
// split:
//
//   s3://bucket/chosen-by-the-catalog/data/, metadata/      what engines read
//   TABLE/published/3f9a…/_zipchain/                        zipchain's records
#include "base/error.h"
#include "hashing/hashing.h"
#include "publish/hive/registration.h"
#include "publish/iceberg/catalog.h"
#include "publish/iceberg/schema.h"
#include "publish/publish.h"

namespace zipchain {
namespace {

constexpr const char* kRecordsInTable = "published";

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

PublishedFolder FolderInMetastore(const CatalogSettings& settings) {
  if (!settings.location.empty()) WrongCall("with a metastore, --location needs DIR");
  const std::shared_ptr<Metastore> metastore = OpenMetastore(settings.metastore());
  const std::optional<HiveTable> table = metastore->Table();
  if (table && table->storage.location.empty())
    Refuse(Quoted(settings.name), " is a view, or has no location; publish under another --name");
  return PublishedFolder::At(
      table ? FolderOfHiveTable(*table)
            : Child(metastore->DatabaseLocation(), Lower(Split(settings.name, ".").back())));
}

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

PublishedFolder FolderInRestCatalog(const TableHandle& table, const CatalogSettings& settings,
                                    PublishOptions& options) {
  if (!options.format.empty() && options.format != iceberg::kFormatName)
    WrongCall("a REST catalog is for --format iceberg; Hive's formats take thrift://");
  options.format = iceberg::kFormatName;
  const std::shared_ptr<iceberg::Catalog> catalog = iceberg::OpenCatalog({}, settings);
  iceberg::TableMetadata known = catalog->Load();
  KeptRecord kept = FindRecord(*table.storage, settings, known.location);
  if (!known.exists()) {
    if (kept.record && kept.record->has_table && !options.adopt) {
      Refuse("the catalog no longer has the table ", Quoted(settings.name),
             ". If it was renamed, give its new --name. If it was dropped, --adopt begins anew");
    }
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

}  // namespace

PublishResult PublishTo(const TableHandle& table, const std::string& location,
                        PublishOptions options) {
  if (!location.empty() || options.catalog.empty())
    return Publish(table, PublishedFolder::At(location), options);
  CatalogSettings settings;
  settings.Take(options);
  const PublishedFolder folder = IsMetastoreUri(settings.uri)
                                     ? FolderInMetastore(settings)
                                     : FolderInRestCatalog(table, settings, options);
  return Publish(table, folder, options);
}

}  // namespace zipchain
