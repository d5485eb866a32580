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
#include "storage/staged_files.h"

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

// Where a table of a metastore was last published, and what it was allowed to show. Once its name
// is gone from the metastore, nothing else would tell that it is no new table.
class Whereabouts {
 public:
  // Its database's location tells the metastore, however its URI is spelled.
  Whereabouts(FileTree& table, const std::string& database, const std::string& name)
      : table_(table),
        folder_(Child(kRecordsInTable, Hex(HashBytes(Cat(database, "/", Lower(name)))))),
        names_(table.List(folder_)) {
    std::erase_if(names_, [](const std::string& each) { return !each.ends_with(".json"); });
  }

  // Gives null if the table was never published under this name.
  Json Read() const {
    return names_.empty() ? Json() : Json::parse(table_.Read(Child(folder_, names_.back())));
  }

  void Write(const PublishedFolder& destination) {
    const FolderShape shape = ReadRecord(*destination.parent, destination.name).value().shape;
    const Json now = {{"folder", destination.parent->Locate(destination.name)},
                      {"format", shape.format},
                      {"columns", shape.asked},
                      {"current", shape.current}};
    if (now != Read())
      table_.CreateIfAbsent(Child(folder_, CommitAsName(std::ssize(names_)) + ".json"), now.dump());
  }

 private:
  FileTree& table_;
  std::string folder_;
  std::vector<std::string> names_;
};

[[noreturn]] void RefuseAsGone(const CatalogSettings& settings) {
  Refuse(
      "the catalog no longer has the table ", Quoted(settings.name),
      ". If it was renamed, give its new --name. If it was dropped, --adopt creates it again, in "
      "the place of any files that it left");
}

PublishResult PublishInMetastore(const TableHandle& table, const CatalogSettings& settings,
                                 PublishOptions options) {
  if (!settings.location.empty()) WrongCall("with a metastore, --location needs DIR");
  const std::shared_ptr<Metastore> metastore = OpenMetastore(settings.metastore());
  const std::optional<HiveTable> known = metastore->Table();
  if (known && known->storage.location.empty())
    Refuse(Quoted(settings.name), " is a view, or has no location; publish under another --name");
  const std::string database = metastore->DatabaseLocation();
  Whereabouts whereabouts(*table.storage, database, settings.name);
  std::string location =
      known ? FolderOfHiveTable(*known) : Child(database, Lower(Split(settings.name, ".").back()));
  if (const Json last = known ? Json() : whereabouts.Read(); !last.is_null()) {
    if (!options.adopt) RefuseAsGone(settings);
    // Hive deletes or moves the folder of a managed table, and the record with it.
    location = last.at("folder");
    if (options.format.empty()) options.format = last.at("format");
    if (options.columns.empty()) last.at("columns").get_to(options.columns);
    options.current |= last.at("current").get<bool>();
  }
  const PublishedFolder destination = PublishedFolder::At(location);
  PublishResult result = Publish(table, destination, options);
  whereabouts.Write(destination);
  return result;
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

}  // namespace

PublishResult PublishTo(const TableHandle& table, const std::string& location,
                        PublishOptions options) {
  if (!location.empty() || options.catalog.empty())
    return Publish(table, PublishedFolder::At(location), options);
  CatalogSettings settings;
  settings.Take(options);
  if (IsMetastoreUri(settings.uri)) return PublishInMetastore(table, settings, options);
  const PublishedFolder folder = FolderInRestCatalog(table, settings, options);
  return Publish(table, folder, options);
}

}  // namespace zipchain
