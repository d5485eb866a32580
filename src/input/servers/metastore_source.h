// The rows of a Hive table that is given by its name.
#pragma once

#include "input/servers/metastore.h"
#include "input/source.h"

namespace zipchain {

class HiveSourceTable {
 public:
  // Asks the metastore in `input.paths`. Refuses a table that it lacks, or that cannot be read.
  explicit HiveSourceTable(const Input& input);

  const HiveTable& table() const { return table_; }
  // Gives the name of the partition key whose values are days, or nothing. That is the one of
  // --partition-name, or dt, or else the only one that has nothing but dates.
  const std::string& day_key() const { return day_key_; }
  // Gives the values of that key.
  std::vector<std::string> Days() const;
  // Gives the partitions of one day, or all if `day` is empty or there is no key of days. A day
  // that has none is input that has not come.
  std::vector<HivePartition> PartitionsOf(const std::string& day) const;

 private:
  std::vector<std::string> ValuesOf(const std::string& key) const;
  std::string FindDayKey(const Input& input) const;
  std::string SpellingOf(const std::string& day) const;

  std::string name_;
  std::shared_ptr<Metastore> metastore_;
  HiveTable table_;
  std::vector<std::string> partition_names_;
  std::string day_key_;
};

bool NamesMetastore(const Input& input);
std::unique_ptr<Source> OpenMetastoreSource(const Context& context, const Input& input);

}  // namespace zipchain
