#include "publish/hive/listing.h"

#include <filesystem>

#include "base/text.h"

namespace zipchain {

bool IsPartFileName(std::string_view name) {
  if (!name.starts_with(kPartPrefix)) return false;
  name.remove_prefix(kPartPrefix.size());
  if (!StartsWithHex(name, kHexDigits, '.')) return false;
  name.remove_prefix(kHexDigits);
  return name == ".orc" || name == ".parquet" || name == ".txt";
}

std::vector<std::string> HiveListing::Entries(const std::string& partition) const {
  std::vector<std::string> names = parent_->List(Child(folder_, partition));
  std::erase_if(names, IsHidden);
  return names;
}

bool HiveListing::IsPartition(const std::string& entry) const {
  return entry.find('=') != std::string::npos &&
         parent_->Stat(Child(folder_, entry)).value_or(FileInfo()).is_folder;
}

std::map<std::string, int64_t> HiveListing::FilesIn(const std::string& partition) const {
  std::map<std::string, int64_t> sizes;
  for (const std::string& name : Entries(partition))
    sizes[name] = parent_->Stat(Child(Child(folder_, partition), name)).value_or(FileInfo()).bytes;
  return sizes;
}

// Removing a link would leave the rows behind in its target, so a link is never zipchain's.
bool HiveListing::IsLink(const std::string& name) const {
  std::error_code absent;
  return std::filesystem::is_symlink(parent_->Locate(Child(folder_, name)), absent);
}

std::set<std::string> HiveListing::RecordedIn(const FolderRecord& record) const {
  std::set<std::string> recorded = record.swapping;
  for (const auto& [name, since] : record.superseded) recorded.insert(name);
  for (const auto& [day, listed] : record.partitions) {
    const std::string partition = record.PlaceOf(day);
    for (const auto& [name, bytes] : listed.files) recorded.insert(Child(partition, name));
    // Release 1 listed no files, and release 2 none of a partition that it was swapping.
    if (record.version > 2 || !listed.files.empty() || record.adopting) continue;
    for (const std::string& name : Entries(partition)) {
      if (IsPartFileName(name)) recorded.insert(Child(partition, name));
    }
  }
  return recorded;
}

std::vector<std::string> HiveListing::Strays(const HiveLayout& layout, const FolderRecord* record,
                                             const std::set<std::string>& recorded,
                                             const std::set<std::string>& skipped) const {
  const auto is_own = [&](const std::string& name) {
    return recorded.contains(name) && !IsLink(name);
  };
  std::vector<std::string> strays;
  for (const std::string& entry : Entries()) {
    if (skipped.contains(entry)) continue;
    if (!layout.partitioned() || !IsPartition(entry) || IsLink(entry)) {
      if (!is_own(entry)) strays.push_back(entry);
      continue;
    }
    // A partition with no data does no harm, and engines make such folders when they add one.
    std::vector<std::string> files = Entries(entry);
    for (std::string& name : files) name = Child(entry, name);
    const bool has_own = std::erase_if(files, is_own) > 0;
    Append(strays, has_own || files.empty() ? files : std::vector{entry});
  }
  if (record == nullptr) return strays;
  for (const auto& [day, listed] : record->partitions) {
    const std::string place = record->PlaceOf(day);
    if (listed.version.empty() || skipped.contains(place)) continue;
    for (const std::string& name : Entries(place)) {
      if (!listed.files.contains(name)) strays.push_back(Child(place, name));
    }
  }
  return strays;
}

}  // namespace zipchain
