// A Hive Metastore, in which a parameter of the table points to its newest metadata file.
#include "base/error.h"
#include "remote/catalogs.h"
#include "remote/http.h"
#include "remote/thrift.h"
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

constexpr const char* kPointer = "metadata_location";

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
Thrift HiveColumns(const Json& schema) {
  std::vector<Thrift> columns;
  for (const Json& field : schema.at("fields"))
    columns.push_back(Thrift::Struct(
        {{1, Thrift::String(field.at("name"))}, {2, Thrift::String(HiveType(field.at("type")))}}));
  return Thrift::Structs(std::move(columns));
}

class Metastore final : public iceberg::Catalog {
 public:
  Metastore(const Uri& uri, const std::vector<std::string>& name, iceberg::TableFolder folder)
      : address_(uri.authority + (uri.authority.find(':') == std::string::npos ? ":9083" : "")),
        database_(Thrift::String(name[0])),
        table_(Thrift::String(name[1])),
        folder_(std::move(folder)) {}

  iceberg::TableMetadata Load() override {
    const Thrift table = Get();
    if (!table) {
      if (!CallThrift(address_, "get_database", Thrift::Struct({{1, database_}}))[0])
        Refuse("the metastore has no database ", Quoted(database_.bytes), "; create it first");
      return {};
    }
    const std::string file = table[kTableParameters].ToTexts()[kPointer];
    const std::string name = Child("metadata", file.substr(file.rfind('/') + 1));
    if (file.empty() || !folder_.files->Stat(name)) {
      Refuse("the metastore's table ", Quoted(database_.bytes + "." + table_.bytes),
             " is no Iceberg table in ", folder_.location, "; check --name");
    }
    return iceberg::TableMetadata::Parse(folder_.files->Read(name), file);
  }

  void Commit(const iceberg::TableMetadata& base, const iceberg::TableChange& change) override {
    StagedFiles staged(folder_.files, change.snapshot.at("sequence-number"));
    const std::string name = staged.NewName("metadata", ".metadata.json");
    Thrift table;
    BeforeAttempt([&] {
      folder_.files->Write(name, Applied(base, change));
      staged.Sync();
      table = Get();
    });
    if (table[kTableParameters].ToTexts()[kPointer] != base.file) return;
    staged.Keep();
    table = Pointed(table ? table : NewTable(), change, folder_.Uri(name));

    const Thrift expected = Thrift::Map({{"expected_parameter_key", kPointer},
                                         {"expected_parameter_value", base.file},
                                         {"DO_NOT_UPDATE_STATS", "true"}});
    const Thrift reply = base.exists()
                             ? CallThrift(address_, "alter_table_with_environment_context",
                                          Thrift::Struct({{1, database_},
                                                          {2, table_},
                                                          {3, table},
                                                          {4, Thrift::Struct({{1, expected}})}}))
                             : CallThrift(address_, "create_table", Thrift::Struct({{1, table}}));
    // The exception for a lost race is of the same kind as those for much else.
    if (!reply.items.empty() && Get()[kTableParameters].ToTexts()[kPointer] == base.file)
      Complain(reply);
  }

  void Tidy(const iceberg::TableMetadata& newest) override {
    for (const std::string& name : folder_.files->List("metadata")) {
      const bool is_old =
          CommitInName(name).value_or(newest.last_sequence) + iceberg::kKeptMetadataFiles <
          newest.last_sequence;
      if (is_old && name.ends_with(".metadata.json"))
        folder_.files->Remove(Child("metadata", name));
    }
  }

 private:
  [[noreturn]] void Complain(const Thrift& reply) const {
    Fail("the metastore at ", address_,
         " answers: ", reply.items.empty() ? "nothing" : EscapeControls(reply.items[0][1].bytes));
  }

  // Absent if there is none.
  Thrift Get() const {
    constexpr int16_t kNoSuchObject = 2;
    const Thrift reply =
        CallThrift(address_, "get_table_req",
                   Thrift::Struct({{1, Thrift::Struct({{1, database_}, {2, table_}})}}));
    if (!reply[0] && !reply[kNoSuchObject]) Complain(reply);
    return reply[0][1];
  }

  // As Iceberg's own library makes it where Hive has no storage handler.
  Thrift NewTable() const {
    const Thrift serde =
        Thrift::Struct({{2, Thrift::String("org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe")},
                        {3, Thrift::Map({})}});
    const Thrift storage = Thrift::Struct(
        {{kStorageInputFormat, Thrift::String("org.apache.hadoop.mapred.FileInputFormat")},
         {kStorageOutputFormat, Thrift::String("org.apache.hadoop.mapred.FileOutputFormat")},
         {kStorageSerde, serde}});
    return Thrift::Struct(
        {{kTableName, table_},
         {kTableDatabase, database_},
         {kTableOwner, Thrift::String(Setting({"HADOOP_USER_NAME", "USER"}))},
         {kTableStorage, storage},
         {kTablePartitionKeys, Thrift::Structs({})},
         {kTableParameters, Thrift::Map({{"EXTERNAL", "TRUE"}, {"table_type", "ICEBERG"}})},
         {kTableType, Thrift::String("EXTERNAL_TABLE")}});
  }

  static Thrift Pointed(Thrift table, const iceberg::TableChange& change, const std::string& file) {
    Thrift::Texts parameters = table[kTableParameters].ToTexts();
    if (parameters.contains(kPointer))
      parameters["previous_metadata_location"] = parameters[kPointer];
    parameters[kPointer] = file;
    table.Set(kTableParameters, Thrift::Map(parameters));
    Thrift storage = table[kTableStorage];
    storage.Set(kStorageLocation, Thrift::String(change.location));
    if (!change.schema.is_null()) storage.Set(kStorageColumns, HiveColumns(change.schema));
    table.Set(kTableStorage, std::move(storage));
    return table;
  }

  std::string address_;
  Thrift database_;
  Thrift table_;
  iceberg::TableFolder folder_;
};

}  // namespace

std::shared_ptr<iceberg::Catalog> OpenMetastore(const Uri& uri,
                                                const std::vector<std::string>& name,
                                                const iceberg::TableFolder& folder) {
  if (name.size() != 2) WrongCall("in a Hive Metastore, --name is DATABASE.TABLE");
  return std::make_shared<Metastore>(uri, name, folder);
}

}  // namespace zipchain
