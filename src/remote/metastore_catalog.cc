// Iceberg in a Hive Metastore, where a parameter of the table points to its newest metadata file.
#include "base/error.h"
#include "publish/iceberg/ownership.h"
#include "remote/catalogs.h"
#include "remote/metastore_client.h"
#include "remote/metastore_lock.h"
#include "storage/staged_files.h"

namespace zipchain {
namespace {

constexpr const char* kPointer = "metadata_location";
constexpr const char* kHiveEnabled = "engine.hive.enabled";

std::string HiveType(const Json& type) {
  if (type == "long") return "bigint";
  if (type == "timestamptz") return "timestamp";
  if (type.is_string()) return type;
  if (type.at("type") == "list") return Cat("array<", HiveType(type.at("element")), ">");
  if (type.at("type") == "map")
    return Cat("map<", HiveType(type.at("key")), ",", HiveType(type.at("value")), ">");
  std::vector<std::string> fields;
  for (const Json& field : type.at("fields"))
    fields.push_back(field.at("name").get<std::string>() + ":" + HiveType(field.at("type")));
  return "struct<" + Join(fields, ",") + ">";
}

// Only for those who browse the metastore: readers take the schema from the metadata.
std::vector<HiveColumn> HiveColumns(const Json& metadata) {
  std::vector<HiveColumn> columns;
  for (const Json& schema : metadata.at("schemas")) {
    if (schema.at("schema-id") != metadata.at("current-schema-id")) continue;
    for (const Json& field : schema.at("fields")) {
      std::string type = HiveType(field.at("type"));
      if (type.starts_with("decimal")) std::erase(type, ' ');
      columns.push_back({field.at("name"), type});
    }
  }
  return columns;
}

std::string PointerOf(std::optional<HiveTable> table) {
  return table ? table->parameters[kPointer] : "";
}

// As Iceberg's own library describes a table that Hive is to read, or one that it is not.
HiveTable Pointed(HiveTable table, const Json& metadata, const std::string& file) {
  const bool for_hive = SameName(metadata.at("properties").value(kHiveEnabled, ""), "true");
  const auto choose = [&](const char* icebergs, const char* plain) {
    return for_hive ? Cat("org.apache.iceberg.mr.hive.HiveIceberg", icebergs)
                    : Cat("org.apache.hadoop.", plain);
  };
  HiveParameters& parameters = table.parameters;
  if (parameters.contains(kPointer))
    parameters["previous_metadata_location"] = parameters[kPointer];
  parameters[kPointer] = file;
  parameters["uuid"] = metadata.at("table-uuid");
  parameters["storage_handler"] = choose("StorageHandler", "");
  if (!for_hive) parameters.erase("storage_handler");
  table.storage = {.location = metadata.at("location"),
                   .columns = HiveColumns(metadata),
                   .input_format = choose("InputFormat", "mapred.FileInputFormat"),
                   .output_format = choose("OutputFormat", "mapred.FileOutputFormat"),
                   .serde = choose("SerDe", "hive.serde2.lazy.LazySimpleSerDe")};
  return table;
}

class MetastoreCatalog final : public iceberg::Catalog {
 public:
  MetastoreCatalog(const MetastoreAddress& address, iceberg::TableFolder folder)
      : client_(address), name_(address.table), folder_(std::move(folder)) {}

  iceberg::TableMetadata Load() override {
    const std::optional<HiveTable> table = client_.Table();
    if (!table) {
      client_.DatabaseLocation();
      return {};
    }
    const std::string file = PointerOf(table);
    const std::string name = Child("metadata", file.substr(file.rfind('/') + 1));
    if (!file.empty() && folder_.files->Stat(name)) return folder_.ReadMetadata(name, file);
    if (file == folder_.Uri(name)) return {.file = file, .is_damaged = true};
    Refuse("the metastore's table ", Quoted(name_), " is no Iceberg table in ", folder_.location,
           "; check --name");
  }

  bool Commit(const iceberg::TableMetadata& base, const iceberg::TableChange& change) override {
    Json metadata = Applied(base, change);
    // Without the property, Iceberg's writers would take Hive's handler off the table again.
    metadata["properties"].emplace(kHiveEnabled, "true");
    StagedFiles staged(folder_.files, metadata.at("last-sequence-number"), folder_.tag);
    const std::string name = staged.NewName("metadata", ".metadata.json");
    const HiveParameters condition = {{"expected_parameter_key", kPointer},
                                      {"expected_parameter_value", base.file}};
    std::optional<MetastoreLock> lock;
    std::optional<HiveTable> next;
    bool exists = false;
    SafeToRetry([&] {
      if (!SameName(base.Property("engine.hive.lock-enabled"), "false"))
        lock.emplace(client_.service(), client_.database(), client_.name());
      const std::optional<HiveTable> table = client_.Table();
      if (PointerOf(table) != base.file) return;
      exists = table.has_value();
      folder_.files->Write(name, metadata.dump());
      staged.Sync();
      const HiveTable fresh{.type = "EXTERNAL_TABLE",
                            .parameters = {{"EXTERNAL", "TRUE"}, {"table_type", "ICEBERG"}}};
      next = Pointed(table.value_or(fresh), metadata, folder_.Uri(name));
      // A rival may have found the lock abandoned, so it is confirmed before each change.
      if (lock) lock->Confirm();
      if (exists) client_.CutColumnsThatChange(next->storage.columns, condition);
      if (lock) lock->Confirm();
    });
    if (!next) return false;

    std::optional<std::string> objection;
    try {
      objection = exists ? client_.TryAlter(*next, condition) : client_.TryCreate(*next);
    } catch (const Error&) {
      staged.Keep();
      throw;
    }
    if (!objection) {
      staged.Keep();
      return true;
    }
    // The exception for a lost race is of the same kind as those for much else.
    const auto pointer = Guard([&] { return PointerOf(client_.Table()); });
    if (pointer.ok() && *pointer == base.file) throw NotAttempted(*objection);
    staged.Keep();
    return Unwrap(pointer) == folder_.Uri(name);
  }

  void Tidy(const iceberg::TableMetadata& newest) override {
    iceberg::SweepOldMetadata(*folder_.files, newest);
  }

 private:
  MetastoreClient client_;
  std::string name_;
  iceberg::TableFolder folder_;
};

}  // namespace

std::shared_ptr<iceberg::Catalog> OpenMetastoreCatalog(const CatalogSettings& settings,
                                                       const iceberg::TableFolder& folder) {
  return std::make_shared<MetastoreCatalog>(settings.metastore(), folder);
}

}  // namespace zipchain
