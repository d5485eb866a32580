// Keeps a table in a Hive Metastore equal to a published folder's record.
//
// A night closes some versions: they leave dt=9999-12-31 and make a new dt=D. Were those two steps,
// a query between them would find a version twice or not at all. So where partitions are switched,
//
//   1. dt=D is added, at a folder that is empty;
//   2. one transaction moves dt=D and dt=9999-12-31 to their new folders, and moves each partition
//      that is to go to the empty one;
//   3. those are dropped.
//
// Each step compares before it changes, so the next publish finishes what a killed one has left.
#pragma once

#include "publish/record.h"

namespace zipchain {

inline constexpr const char* kEmptyFolder = "_zipchain/empty";

// Gives the published folder of a table, whose own location may be one of its versions.
std::string FolderOfHiveTable(const HiveTable& table);

class Registration {
 public:
  // Reads the table and its partitions. `folder` is the published one, as zipchain reaches it.
  Registration(std::shared_ptr<Metastore> metastore, const CatalogSettings& settings,
               const std::string& folder);

  const std::string& name() const { return name_; }
  const std::optional<HiveTable>& table() const { return table_; }
  const std::vector<HivePartition>& partitions() const { return partitions_; }
  // Whether the table shows files that zipchain has switched it to.
  bool ShowsVersions() const;

  // Refuses what someone else has done to the table, or to its partitions. --adopt overrules it.
  void RequireOwn(const FolderRecord& old, const FolderShape& shape) const;
  // Refuses a table that could not read the folder, even after --adopt.
  void RequireFit(const FolderShape& shape) const;
  // Fails if the table lacks one of the record's partitions, or has it at another place.
  void RequirePartitionsOf(const FolderRecord& record) const;
  // `before_change` may throw to stop it.
  void Update(const FolderRecord& record, bool adopts, const std::function<void()>& before_change);

 private:
  bool IsAt(const std::string& location, const std::string& place) const;
  bool IsInOwnFolder(const std::string& location) const;
  bool HasFormatOf(const FolderShape& shape) const;
  HiveTable WantedTable(const FolderRecord& record, bool adopts) const;
  HivePartition Moved(HivePartition partition, const std::string& place,
                      const PublishedPartition& content) const;
  void UpdatePartitions(const FolderRecord& record, const std::function<void()>& before_change);

  std::shared_ptr<Metastore> metastore_;
  std::string name_;
  std::string root_;  // the folder, as the engines name it
  std::optional<HiveTable> table_;
  std::vector<HivePartition> partitions_;
};

}  // namespace zipchain
