// What lies in a folder of Hive's layout, and whose it is. It only reads, and so needs no lease.
#pragma once

#include "publish/publish.h"
#include "publish/record.h"

namespace zipchain {

inline constexpr std::string_view kPartPrefix = "part-";

// Whether zipchain gives its data files such names.
bool IsPartFileName(std::string_view name);

// All names are relative to the folder.
class HiveListing {
 public:
  explicit HiveListing(const PublishedFolder& folder)
      : parent_(folder.parent), folder_(folder.name) {}

  // Of the folder or of a partition, without the hidden ones.
  std::vector<std::string> Entries(const std::string& partition = "") const;
  // Whether an entry is a folder such as dt=2022-01-02.
  bool IsPartition(const std::string& entry) const;
  // With their sizes.
  std::map<std::string, int64_t> FilesIn(const std::string& partition) const;

  // Gives the data files that zipchain wrote.
  std::set<std::string> RecordedIn(const FolderRecord& record) const;
  // Gives the files and folders that an engine would read, and that are not `recorded`. It does not
  // look into the partitions of `skipped`. A new folder has no `record`.
  std::vector<std::string> Strays(const HiveLayout& layout, const FolderRecord* record,
                                  const std::set<std::string>& recorded,
                                  const std::set<std::string>& skipped = {}) const;

 private:
  bool IsLink(const std::string& name) const;

  std::shared_ptr<FileTree> parent_;
  std::string folder_;
};

}  // namespace zipchain
