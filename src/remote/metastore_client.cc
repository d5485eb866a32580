#include "remote/metastore_client.h"

#include "remote/catalogs.h"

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
constexpr int16_t kPartitionValues = 1;
constexpr int16_t kPartitionDatabase = 2;
constexpr int16_t kPartitionTable = 3;
constexpr int16_t kPartitionStorage = 6;
constexpr int16_t kPartitionParameters = 7;
constexpr int16_t kStorageColumns = 1;
constexpr int16_t kStorageLocation = 2;
constexpr int16_t kStorageInputFormat = 3;
constexpr int16_t kStorageOutputFormat = 4;
constexpr int16_t kStorageBuckets = 6;
constexpr int16_t kStorageSerde = 7;
constexpr int16_t kStorageBucketColumns = 8;
constexpr int16_t kStorageSortColumns = 9;
constexpr int16_t kStorageParameters = 10;
constexpr int16_t kSerdeClass = 2;
constexpr int16_t kSerdeParameters = 3;
constexpr int16_t kDatabaseLocation = 3;

// Hive's own client waits as long, since a call may change thousands of partitions.
constexpr std::chrono::seconds kPatience(600);

std::vector<HiveColumn> DecodeColumns(const Thrift& list) {
  std::vector<HiveColumn> columns;
  columns.reserve(list.items.size());
  for (const Thrift& column : list.items)
    columns.push_back({column[1].bytes, column[2].bytes, column[3].bytes});
  return columns;
}

Thrift EncodeColumns(const std::vector<HiveColumn>& columns) {
  Thrift list = Thrift::Structs({});
  for (const HiveColumn& column : columns) {
    list.items.push_back(
        Thrift::Struct({{1, Thrift::String(column.name)}, {2, Thrift::String(column.type)}}));
    if (!column.comment.empty()) list.items.back().Set(3, Thrift::String(column.comment));
  }
  return list;
}

HiveStorage DecodeStorage(const Thrift& storage) {
  return {storage[kStorageLocation].bytes,
          DecodeColumns(storage[kStorageColumns]),
          storage[kStorageInputFormat].bytes,
          storage[kStorageOutputFormat].bytes,
          storage[kStorageSerde][kSerdeClass].bytes,
          storage[kStorageSerde][kSerdeParameters].ToTexts()};
}

// Puts `storage` on top of `old`, which may be absent.
Thrift EncodeStorage(const HiveStorage& storage, const Thrift& old) {
  Thrift encoded = old ? old
                       : Thrift::Struct({{kStorageBuckets, Thrift::Int32(-1)},
                                         {kStorageBucketColumns, Thrift::Strings({})},
                                         {kStorageSortColumns, Thrift::Structs({})},
                                         {kStorageParameters, Thrift::Map({})}});
  encoded.Set(kStorageColumns, EncodeColumns(storage.columns));
  encoded.Set(kStorageLocation, Thrift::String(storage.location));
  encoded.Set(kStorageInputFormat, Thrift::String(storage.input_format));
  encoded.Set(kStorageOutputFormat, Thrift::String(storage.output_format));
  encoded.Set(kStorageSerde,
              Thrift::Struct({{kSerdeClass, Thrift::String(storage.serde)},
                              {kSerdeParameters, Thrift::Map(storage.serde_parameters)}}));
  return encoded;
}

HiveTable DecodeTable(const Thrift& table) {
  return {table[kTableType].bytes, DecodeStorage(table[kTableStorage]),
          DecodeColumns(table[kTablePartitionKeys]), table[kTableParameters].ToTexts(),
          !table[kTableStorage][kStorageBucketColumns].items.empty()};
}

Thrift EncodeTable(const HiveTable& table, Thrift old) {
  old.Set(kTableType, Thrift::String(table.type));
  old.Set(kTableStorage, EncodeStorage(table.storage, old[kTableStorage]));
  old.Set(kTablePartitionKeys, EncodeColumns(table.partition_keys));
  old.Set(kTableParameters, Thrift::Map(table.parameters));
  return old;
}

// Otherwise the metastore would list the files, and forget the counts of rows that it is given.
Thrift KeepingStatistics(HiveParameters context) {
  context["DO_NOT_UPDATE_STATS"] = "true";
  return Thrift::Struct({{1, Thrift::Map(context)}});
}

}  // namespace

MetastoreClient::MetastoreClient(const MetastoreAddress& address)
    : service_(address.uris, address.principal) {
  const std::vector<std::string> name = NameInCatalog(address.table);
  if (name.size() != 2) WrongCall("a table in a Hive Metastore is named as DATABASE.TABLE");
  database_ = Thrift::String(Lower(name[0]));
  name_ = Thrift::String(Lower(name[1]));
}

std::optional<std::string> MetastoreClient::ObjectionIn(const Thrift& reply) const {
  if (reply.items.empty() || reply[0]) return std::nullopt;
  return Cat("the metastore at ", service_.address(),
             " answers: ", EscapeControls(reply.items[0][1].bytes));
}

Thrift MetastoreClient::Ask(const std::string& method, const std::map<int16_t, Thrift>& arguments) {
  const Thrift reply = service_.Call(method, Thrift::Struct(arguments), kPatience);
  if (const auto objection = ObjectionIn(reply)) Fail(*objection);
  return reply[0];
}

std::string MetastoreClient::DatabaseLocation() {
  constexpr int16_t kNoSuchObject = 1;
  const Thrift reply = service_.Call("get_database", Thrift::Struct({{1, database_}}));
  if (reply[kNoSuchObject])
    Refuse("the metastore has no database ", Quoted(database_.bytes), "; create it first");
  if (const auto objection = ObjectionIn(reply)) Fail(*objection);
  return reply[0][kDatabaseLocation].bytes;
}

// Version 2.1 has only the older call, and version 4 only the newer.
std::optional<HiveTable> MetastoreClient::Table() {
  constexpr int16_t kNoSuchObject = 2;
  // Unless a client claims to know insert-only tables, it is not even shown that a table is one.
  constexpr int32_t kInsertOnlyTables = 2;
  const Thrift capabilities = Thrift::List(Thrift::Kind::kI32, {Thrift::Int32(kInsertOnlyTables)});
  const Thrift request =
      Thrift::Struct({{1, database_}, {2, name_}, {3, Thrift::Struct({{1, capabilities}})}});
  Thrift reply;
  try {
    if (!is_old_) reply = service_.Call("get_table_req", Thrift::Struct({{1, request}}));
  } catch (const ThriftException& error) {
    if (!error.lacks_method) throw;
    is_old_ = true;
  }
  if (is_old_) reply = service_.Call("get_table", Thrift::Struct({{1, database_}, {2, name_}}));
  if (reply[kNoSuchObject]) return std::nullopt;
  if (!reply[0]) Fail(ObjectionIn(reply).value_or("the metastore gives no table"));
  table_ = is_old_ ? reply[0] : reply[0][1];
  return DecodeTable(table_);
}

std::vector<std::string> MetastoreClient::PartitionNames() {
  return Ask("get_partition_names", {{1, database_}, {2, name_}, {3, Thrift::Int16(-1)}})
      .ToStrings();
}

std::vector<HivePartition> MetastoreClient::Partitions(const std::vector<std::string>& names) {
  // Each has the whole list of columns.
  constexpr ptrdiff_t kInOneCall = 100;
  std::vector<HivePartition> partitions;
  for (auto first = names.begin(); first != names.end();) {
    const auto end = first + std::min(kInOneCall, names.end() - first);
    const Thrift some = Ask("get_partitions_by_names",
                            {{1, database_}, {2, name_}, {3, Thrift::Strings({first, end})}});
    for (Thrift partition : some.items) {
      partitions.push_back({partition[kPartitionValues].ToStrings(),
                            DecodeStorage(partition[kPartitionStorage]),
                            partition[kPartitionParameters].ToTexts()});
      // The columns take most of the memory, and are replaced before it is sent back.
      partition.Set(kPartitionStorage, EncodeStorage({}, partition[kPartitionStorage]));
      partitions_[partitions.back().values] = std::move(partition);
    }
    first = end;
  }
  return partitions;
}

std::optional<std::string> MetastoreClient::TryCreate(const HiveTable& table) {
  const Thrift named = Thrift::Struct({{kTableName, name_},
                                       {kTableDatabase, database_},
                                       {kTableOwner, Thrift::String(service_.user())}});
  return ObjectionIn(
      service_.Call("create_table", Thrift::Struct({{1, EncodeTable(table, named)}})));
}

std::optional<std::string> MetastoreClient::TryAlter(const HiveTable& table,
                                                     const HiveParameters& context) {
  return ObjectionIn(service_.Call("alter_table_with_environment_context",
                                   Thrift::Struct({{1, database_},
                                                   {2, name_},
                                                   {3, EncodeTable(table, table_)},
                                                   {4, KeepingStatistics(context)}})));
}

bool MetastoreClient::CutColumnsThatChange(const std::vector<HiveColumn>& wanted,
                                           const HiveParameters& context) {
  HiveTable table = DecodeTable(table_);
  std::vector<HiveColumn>& old = table.storage.columns;
  const auto [old_end, wanted_end] =
      std::ranges::mismatch(old, wanted, SameName, &HiveColumn::type, &HiveColumn::type);
  if (old_end == old.end() || wanted_end == wanted.end()) return false;
  old.erase(old_end, old.end());
  // If this fails, so does the change that follows, and its reply tells why.
  TryAlter(table, context);
  return true;
}

void MetastoreClient::CreateTable(const HiveTable& table) {
  if (const auto objection = TryCreate(table)) Fail(*objection);
}

void MetastoreClient::AlterTable(const HiveTable& table) {
  std::optional<std::string> objection = TryAlter(table);
  // A query would miss the columns that are cut off, so that is only the last resort.
  if (objection && objection->find("incompatible") != std::string::npos &&
      CutColumnsThatChange(table.storage.columns))
    objection = TryAlter(table);
  if (objection) Fail(*objection);
}

Thrift MetastoreClient::Encode(const std::vector<HivePartition>& partitions) const {
  Thrift list = Thrift::Structs({});
  for (const HivePartition& partition : partitions) {
    const auto known = partitions_.find(partition.values);
    Thrift& encoded = list.items.emplace_back(
        known != partitions_.end()
            ? known->second
            : Thrift::Struct({{kPartitionValues, Thrift::Strings(partition.values)},
                              {kPartitionDatabase, database_},
                              {kPartitionTable, name_}}));
    encoded.Set(kPartitionStorage, EncodeStorage(partition.storage, encoded[kPartitionStorage]));
    encoded.Set(kPartitionParameters, Thrift::Map(partition.parameters));
  }
  return list;
}

void MetastoreClient::AddPartitions(const std::vector<HivePartition>& partitions) {
  Ask("add_partitions", {{1, Encode(partitions)}});
}

void MetastoreClient::AlterPartitions(const std::vector<HivePartition>& partitions) {
  Ask("alter_partitions_with_environment_context",
      {{1, database_}, {2, name_}, {3, Encode(partitions)}, {4, KeepingStatistics({})}});
}

void MetastoreClient::DropPartition(const std::vector<std::string>& values) {
  const Thrift deletes_files = Thrift::Bool(false);
  Ask("drop_partition",
      {{1, database_}, {2, name_}, {3, Thrift::Strings(values)}, {4, deletes_files}});
}

}  // namespace zipchain
