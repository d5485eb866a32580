// The calls of hive_metastore.thrift about one table, for versions 2.1 to 4.
#pragma once

#include "input/servers/metastore.h"
#include "remote/thrift_service.h"

namespace zipchain {

class MetastoreClient final : public Metastore {
 public:
  explicit MetastoreClient(const MetastoreAddress& address);

  std::string DatabaseLocation() override;
  std::optional<HiveTable> Table() override;
  std::vector<std::string> PartitionNames() override;
  std::vector<HivePartition> Partitions(const std::vector<std::string>& names) override;
  void CreateTable(const HiveTable& table) override;
  void AlterTable(const HiveTable& table) override;
  void AddPartitions(const std::vector<HivePartition>& partitions) override;
  void AlterPartitions(const std::vector<HivePartition>& partitions) override;
  void DropPartition(const std::vector<std::string>& values) override;

  // These two give the metastore's objection, or nothing if it has made the change. `context` may
  // hold a condition. TryAlter changes the table as Table() last gave it.
  std::optional<std::string> TryCreate(const HiveTable& table);
  std::optional<std::string> TryAlter(const HiveTable& table, const HiveParameters& context = {});
  // The metastore compares the old and the new types by position, as far as both lists go, and
  // refuses what Hive could not read. This gets past that: it cuts the table's list off where it
  // begins to differ from `wanted`, and tells whether there was such a place.
  bool CutColumnsThatChange(const std::vector<HiveColumn>& wanted,
                            const HiveParameters& context = {});

  ThriftService& service() { return service_; }
  const Thrift& database() const { return database_; }
  const Thrift& name() const { return name_; }

 private:
  std::optional<std::string> ObjectionIn(const Thrift& reply) const;
  // Gives the result, and throws the metastore's objection.
  Thrift Ask(const std::string& method, const std::map<int16_t, Thrift>& arguments);
  Thrift Encode(const std::vector<HivePartition>& partitions) const;

  ThriftService service_;
  Thrift database_;
  Thrift name_;
  bool is_old_ = false;
  // These are as the metastore last gave them, with the fields that our structs lack.
  Thrift table_;
  std::map<std::vector<std::string>, Thrift> partitions_;
};

}  // namespace zipchain
