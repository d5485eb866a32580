// A Hive Metastore, in which a parameter of the table points to its newest metadata file.
#include "base/error.h"
#include "publish/iceberg/ownership.h"
#include "remote/catalogs.h"
#include "remote/http.h"
#include "remote/metastore_lock.h"
#include "storage/staged_files.h"

namespace zipchain {
namespace {

// The numbers of fields in hive_metastore.thrift.
constexpr int16_t kTableName = 1;
constexpr int16_t kTableDatabase = 2;
constexpr int16_t kTableOwner = 3;
constexpr int16_t kTableStorage = 7;
constexpr int16_t kTablePartitionKeys = 8;
constexpr int16_t kTableParameters = 9;
constexpr int16_t kTableType = 12;
constexpr int16_t kStorageColumns = 1;
constexpr int16_t kStorageLocation = 2;
constexpr int16_t kStorageInputFormat = 3;
constexpr int16_t kStorageOutputFormat = 4;
constexpr int16_t kStorageSerde = 7;
constexpr int16_t kSerdeClass = 2;
constexpr int16_t kSerdeParameters = 3;
constexpr int16_t kColumnType = 2;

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
std::vector<Thrift> HiveColumns(const Json& metadata) {
  std::vector<Thrift> columns;
  for (const Json& schema : metadata.at("schemas")) {
    if (schema.at("schema-id") != metadata.at("current-schema-id")) continue;
    for (const Json& field : schema.at("fields")) {
      std::string type = HiveType(field.at("type"));
      if (type.starts_with("decimal")) std::erase(type, ' ');
      columns.push_back(Thrift::Struct(
          {{1, Thrift::String(field.at("name"))}, {kColumnType, Thrift::String(type)}}));
    }
  }
  return columns;
}

Thrift WithColumns(Thrift table, std::vector<Thrift> columns) {
  Thrift storage = table[kTableStorage];
  storage.Set(kStorageColumns, Thrift::Structs(std::move(columns)));
  table.Set(kTableStorage, std::move(storage));
  return table;
}

std::string PointerOf(const Thrift& table) { return table[kTableParameters].ToTexts()[kPointer]; }

// As Iceberg's own library describes a table that Hive is to read, or one that it is not.
Thrift Pointed(Thrift table, const Json& metadata, const std::string& file) {
  const bool for_hive = SameName(metadata.at("properties").value(kHiveEnabled, ""), "true");
  const auto choose = [&](const char* icebergs, const char* plain) {
    return Thrift::String(for_hive ? Cat("org.apache.iceberg.mr.hive.HiveIceberg", icebergs)
                                   : Cat("org.apache.hadoop.", plain));
  };
  Thrift::Texts parameters = table[kTableParameters].ToTexts();
  if (parameters.contains(kPointer))
    parameters["previous_metadata_location"] = parameters[kPointer];
  parameters[kPointer] = file;
  parameters["uuid"] = metadata.at("table-uuid");
  parameters["storage_handler"] = choose("StorageHandler", "").bytes;
  if (!for_hive) parameters.erase("storage_handler");
  table.Set(kTableParameters, Thrift::Map(parameters));

  Thrift storage = table[kTableStorage];
  storage.Set(kStorageLocation, Thrift::String(metadata.at("location")));
  storage.Set(kStorageInputFormat, choose("InputFormat", "mapred.FileInputFormat"));
  storage.Set(kStorageOutputFormat, choose("OutputFormat", "mapred.FileOutputFormat"));
  storage.Set(kStorageSerde,
              Thrift::Struct({{kSerdeClass, choose("SerDe", "hive.serde2.lazy.LazySimpleSerDe")},
                              {kSerdeParameters, Thrift::Map({})}}));
  table.Set(kTableStorage, std::move(storage));
  return WithColumns(std::move(table), HiveColumns(metadata));
}

class Metastore final : public iceberg::Catalog {
 public:
  Metastore(std::vector<std::string> addresses, const std::vector<std::string>& name,
            iceberg::TableFolder folder)
      : service_(std::move(addresses)),
        database_(Thrift::String(Lower(name[0]))),
        table_(Thrift::String(Lower(name[1]))),
        folder_(std::move(folder)) {}

  iceberg::TableMetadata Load() override {
    const Thrift table = Get();
    if (!table) {
      if (!service_.Call("get_database", Thrift::Struct({{1, database_}}))[0])
        Refuse("the metastore has no database ", Quoted(database_.bytes), "; create it first");
      return {};
    }
    const std::string file = PointerOf(table);
    const std::string name = Child("metadata", file.substr(file.rfind('/') + 1));
    if (!file.empty() && folder_.files->Stat(name)) return folder_.ReadMetadata(name, file);
    if (file == folder_.Uri(name)) return {.file = file, .is_damaged = true};
    Refuse("the metastore's table ", Quoted(database_.bytes + "." + table_.bytes),
           " is no Iceberg table in ", folder_.location, "; check --name");
  }

  bool Commit(const iceberg::TableMetadata& base, const iceberg::TableChange& change) override {
    Json metadata = Applied(base, change);
    // Without the property, Iceberg's writers would take Hive's handler off the table again.
    metadata["properties"].emplace(kHiveEnabled, "true");
    StagedFiles staged(folder_.files, metadata.at("last-sequence-number"), folder_.tag);
    const std::string name = staged.NewName("metadata", ".metadata.json");
    std::optional<MetastoreLock> lock;
    Thrift next;
    bool exists = false;
    SafeToRetry([&] {
      if (!SameName(base.Property("engine.hive.lock-enabled"), "false"))
        lock.emplace(service_, database_, table_);
      const Thrift table = Get();
      if (PointerOf(table) != base.file) return;
      exists = static_cast<bool>(table);
      folder_.files->Write(name, metadata.dump());
      staged.Sync();
      next = Pointed(exists ? table : NewTable(), metadata, folder_.Uri(name));
      if (exists) DropColumnsThatChange(table, next);
      if (lock) lock->Confirm();
    });
    if (!next) return false;

    Thrift reply;
    try {
      reply = exists ? Alter(next, base.file)
                     : service_.Call("create_table", Thrift::Struct({{1, next}}));
    } catch (const Error&) {
      staged.Keep();
      throw;
    }
    if (reply.items.empty()) {
      staged.Keep();
      return true;
    }
    // The exception for a lost race is of the same kind as those for much else.
    const auto pointer = Guard([&] { return PointerOf(Get()); });
    if (pointer.ok() && *pointer == base.file) SafeToRetry([&] { Complain(reply); });
    staged.Keep();
    return Unwrap(pointer) == folder_.Uri(name);
  }

  void Tidy(const iceberg::TableMetadata& newest) override {
    iceberg::SweepOldMetadata(*folder_.files, newest);
  }

 private:
  [[noreturn]] void Complain(const Thrift& reply) const {
    Fail("the metastore at ", service_.address(),
         " answers: ", reply.items.empty() ? "nothing" : EscapeControls(reply.items[0][1].bytes));
  }

  // Absent if there is none. Version 2.1 has only the older call, and version 4 only the newer.
  Thrift Get() {
    constexpr int16_t kNoSuchObject = 2;
    const Thrift name = Thrift::Struct({{1, database_}, {2, table_}});
    Thrift reply;
    try {
      if (!is_old_) reply = service_.Call("get_table_req", Thrift::Struct({{1, name}}));
    } catch (const ThriftException& error) {
      if (!error.lacks_method) throw;
      is_old_ = true;
    }
    if (is_old_) reply = service_.Call("get_table", name);
    if (!reply[0] && !reply[kNoSuchObject]) Complain(reply);
    return is_old_ ? reply[0] : reply[0][1];
  }

  Thrift Alter(const Thrift& table, const std::string& expected_pointer) {
    const Thrift context = Thrift::Map({{"expected_parameter_key", kPointer},
                                        {"expected_parameter_value", expected_pointer},
                                        {"DO_NOT_UPDATE_STATS", "true"}});
    return service_.Call(
        "alter_table_with_environment_context",
        Thrift::Struct(
            {{1, database_}, {2, table_}, {3, table}, {4, Thrift::Struct({{1, context}})}}));
  }

  // The metastore compares the old and the new types by position, as far as both lists go, and
  // refuses what Hive could not read. So the list is first cut off where the two begin to differ.
  void DropColumnsThatChange(const Thrift& table, const Thrift& next) {
    const std::vector<Thrift>& old = table[kTableStorage][kStorageColumns].items;
    const std::vector<Thrift>& wanted = next[kTableStorage][kStorageColumns].items;
    const auto [old_end, wanted_end] =
        std::ranges::mismatch(old, wanted, [](const Thrift& a, const Thrift& b) {
          return SameName(a[kColumnType].bytes, b[kColumnType].bytes);
        });
    // If this fails, so does the commit that follows, and its reply tells why.
    if (old_end != old.end() && wanted_end != wanted.end())
      Alter(WithColumns(table, {old.begin(), old_end}), PointerOf(table));
  }

  Thrift NewTable() const {
    return Thrift::Struct(
        {{kTableName, table_},
         {kTableDatabase, database_},
         {kTableOwner, Thrift::String(GetEnv({"HADOOP_USER_NAME", "USER"}))},
         {kTableStorage, Thrift::Struct({})},
         {kTablePartitionKeys, Thrift::Structs({})},
         {kTableParameters, Thrift::Map({{"EXTERNAL", "TRUE"}, {"table_type", "ICEBERG"}})},
         {kTableType, Thrift::String("EXTERNAL_TABLE")}});
  }

  ThriftService service_;
  Thrift database_;
  Thrift table_;
  iceberg::TableFolder folder_;
  bool is_old_ = false;
};

}  // namespace

std::shared_ptr<iceberg::Catalog> OpenMetastore(const std::vector<Uri>& uris,
                                                const std::vector<std::string>& name,
                                                const iceberg::TableFolder& folder) {
  if (name.size() != 2) WrongCall("in a Hive Metastore, --name is DATABASE.TABLE");
  std::vector<std::string> addresses;
  addresses.reserve(uris.size());
  for (const Uri& uri : uris)
    addresses.push_back(uri.authority +
                        (uri.authority.find(':') == std::string::npos ? ":9083" : ""));
  return std::make_shared<Metastore>(std::move(addresses), name, folder);
}

}  // namespace zipchain
