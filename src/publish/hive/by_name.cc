// Publishes to the folder that a metastore has for a name.
#include "publish/by_name.h"

#include "base/error.h"
#include "base/fields.h"
#include "hashing/hashing.h"
#include "publish/hive/registration.h"
#include "publish/lag.h"
#include "storage/staged_files.h"

namespace zipchain {
namespace {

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

}  // namespace

PublishedFolder FolderInMetastore(const CatalogSettings& settings) {
  const std::optional<HiveTable> known = OpenMetastore(settings.metastore())->Table();
  if (!known) Fail("the metastore has no such table");
  return PublishedFolder::At(FolderOfHiveTable(*known));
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
  PublishResult result = PublishWithReceipt(table, destination, options);
  whereabouts.Write(destination);
  return result;
}

}  // namespace zipchain
