// A table in a Hive Metastore. The library of src/remote only carries the calls; every rule is here
// in the core, where tests can put a metastore of their own behind this interface.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace zipchain {

using HiveParameters = std::map<std::string, std::string>;

struct HiveColumn {
  std::string name;
  std::string type;
  std::string comment;

  bool operator==(const HiveColumn&) const = default;
};

// Where the files of a table or of a partition are, and how they are read.
struct HiveStorage {
  std::string location;
  std::vector<HiveColumn> columns;
  std::string input_format;  // these three are Java classes
  std::string output_format;
  std::string serde;
  HiveParameters serde_parameters;

  bool operator==(const HiveStorage&) const = default;
};

struct HivePartition {
  std::vector<std::string> values;  // one for each partition key
  HiveStorage storage;
  HiveParameters parameters;

  bool operator==(const HivePartition&) const = default;
};

struct HiveTable {
  std::string type;  // such as EXTERNAL_TABLE
  HiveStorage storage;
  std::vector<HiveColumn> partition_keys;
  HiveParameters parameters;
  bool is_bucketed = false;

  bool operator==(const HiveTable&) const = default;
};

// All calls are about one table. After an error, a change may or may not have been made.
class Metastore {
 public:
  virtual ~Metastore() = default;

  // Refuses a database that is not there.
  virtual std::string DatabaseLocation() = 0;
  virtual std::optional<HiveTable> Table() = 0;
  // Gives names such as dt=2022-01-02/region=north, with Hive's %-escapes.
  virtual std::vector<std::string> PartitionNames() = 0;
  virtual std::vector<HivePartition> Partitions(const std::vector<std::string>& names) = 0;

  // Each of these is one transaction. What the structs cannot say, such as the owner, stays.
  virtual void CreateTable(const HiveTable& table) = 0;
  virtual void AlterTable(const HiveTable& table) = 0;
  virtual void AddPartitions(const std::vector<HivePartition>& partitions) = 0;
  virtual void AlterPartitions(const std::vector<HivePartition>& partitions) = 0;
  // Leaves the files.
  virtual void DropPartition(const std::vector<std::string>& values) = 0;
};

struct MetastoreAddress {
  std::string uris;       // with commas between them
  std::string table;      // DATABASE.TABLE
  std::string principal;  // of the server under Kerberos, if hive-site.xml does not give it
};

bool IsMetastoreUri(std::string_view location);

using MetastoreConnector = void(const MetastoreAddress&, std::shared_ptr<Metastore>&);
// Checks the address, and asks no server anything yet.
std::shared_ptr<Metastore> OpenMetastore(const MetastoreAddress& address);

}  // namespace zipchain
