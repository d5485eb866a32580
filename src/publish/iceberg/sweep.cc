#include "publish/iceberg/sweep.h"

namespace zipchain::iceberg {
namespace {

bool IsOwnName(std::string_view name) {
  const size_t ending = CommitAsName(0).size() + 1 + Hex(0).size();
  return CommitInName(name) && name.find('.') == ending && !name.ends_with(".metadata.json");
}

}  // namespace

OwnFiles ListOwnFiles(FileTree& folder) {
  OwnFiles files;
  for (const std::string& part :
       std::vector<std::string>{"data", "metadata", kOwnFolder, Child(kOwnFolder, "rows")}) {
    for (const std::string& name : folder.List(part)) {
      if (IsOwnName(name)) files[Child(part, name)] = CommitInName(name).value_or(0);
    }
  }
  return files;
}

std::map<std::string, int64_t> Retired(const OwnFiles& files, const SnapshotRecord& record,
                                       int64_t sequence,
                                       const std::map<std::string, int64_t>& before) {
  const std::map<std::string, int64_t> live = record.Files();
  std::map<std::string, int64_t> retired;
  for (const auto& [name, first] : files) {
    if (first < sequence && !live.contains(name))
      retired[name] = before.contains(name) ? before.at(name) : sequence;
  }
  return retired;
}

void Sweep(FileTree& folder, const TableMetadata& table, SnapshotId snapshot,
           const SnapshotRecord& record) {
  const std::map<std::string, int64_t> live = record.Files();
  for (const auto& [name, first] : ListOwnFiles(folder)) {
    if (first > snapshot.sequence || live.contains(name) || name == RecordName(snapshot)) continue;
    const int64_t end = record.retired.contains(name) ? record.retired.at(name) : first;
    // Another writer's branch may have forked off at any earlier snapshot.
    const auto needs_it = [from = first, end](const SnapshotInfo& kept) {
      return kept.sequence >= from && (kept.sequence < end || kept.branches);
    };
    if (std::ranges::none_of(table.snapshots, needs_it)) folder.Remove(name);
  }
}

}  // namespace zipchain::iceberg
