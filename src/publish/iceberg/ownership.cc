#include "publish/iceberg/ownership.h"

#include <algorithm>

#include "publish/iceberg/folder_catalog.h"
#include "storage/staged_files.h"

namespace zipchain::iceberg {
namespace {

constexpr size_t kTagDigits = 8;
constexpr std::string_view kMetadataEnding = ".metadata.json";

const std::vector<std::string>& OwnFolders() {
  static const std::vector<std::string> folders = {kDataFolder, "metadata", kOwnFolder,
                                                   Child(kOwnFolder, "rows")};
  return folders;
}

struct OwnName {
  int64_t sequence = 0;
  std::string_view tag;
  std::string_view ending;
};

// It ends the UUID in the name of a manifest, and spells "zipc".
constexpr std::string_view kManifestMark = "7a697063-m";
constexpr std::string_view kManifestEnding = ".avro";

std::optional<OwnName> ParseManifestName(std::string_view name) {
  constexpr size_t kMarkAt = 28;
  if (!name.ends_with(kManifestEnding) || name.find(kManifestMark, kMarkAt) != kMarkAt)
    return std::nullopt;
  name.remove_suffix(kManifestEnding.size());
  const auto sequence = ParseInteger(name.substr(kMarkAt + kManifestMark.size()));
  if (!sequence) return std::nullopt;
  return OwnName{*sequence, name.substr(0, kTagDigits), kManifestEnding};
}

std::optional<OwnName> ParseOwnName(std::string_view path) {
  std::string_view rest = path.substr(path.rfind('/') + 1);
  if (const auto manifest = ParseManifestName(rest)) return manifest;
  const auto sequence = CommitInName(rest);
  if (!sequence || !rest.starts_with(CommitAsName(*sequence) + "-")) return std::nullopt;
  rest.remove_prefix(rest.find('-') + 1);
  OwnName name{*sequence};
  if (StartsWithHex(rest, kTagDigits, '-')) {
    name.tag = rest.substr(0, kTagDigits);
    rest.remove_prefix(kTagDigits + 1);
  }
  if (!StartsWithHex(rest, kHexDigits, '.')) return std::nullopt;
  name.ending = rest.substr(kHexDigits);
  constexpr std::array<std::string_view, 6> kEndings = {
      ".parquet", ".deletes.parquet", ".avro", ".json", ".draft", kMetadataEnding};
  if (std::ranges::count(kEndings, name.ending) == 0) return std::nullopt;
  return name;
}

// Nothing unless the record says that zipchain wrote it.
std::optional<OwnName> RecordedName(const FolderRecord& record, const std::string& path) {
  const auto name = ParseOwnName(path);
  const bool is_own =
      name && !Parent(path).empty() &&
      (path.starts_with(kOwnFolder) || name->tag == record.tag || record.inherited.contains(path));
  return is_own ? name : std::nullopt;
}

}  // namespace

std::string NewTag() { return Hex(RandomBits()).substr(0, kTagDigits); }

std::string NewManifestName(const std::string& tag, int64_t sequence) {
  std::string name = tag + Hex(RandomBits());
  for (const size_t place : {20, 16, 12, 8}) name.insert(place, "-");
  return Cat("metadata/", name, kManifestMark, sequence, kManifestEnding);
}

bool HasMetadataFiles(FileTree& folder) {
  return std::ranges::any_of(folder.List("metadata"), [](const std::string& name) {
    return name.ends_with(kMetadataEnding);
  });
}

bool LooksLikeTable(FileTree& folder) {
  return HasMetadataFiles(folder) || !Inventory(folder).NamedAsOwn().empty();
}

bool IsRecorded(FileTree& folder, const FolderRecord& record, const std::string& name) {
  return name == kRecordName || name == kRecordDraft || name == kVersionHint ||
         RecordedName(record, name) || IsOwnMetadataVersion(folder, name);
}

Inventory::Inventory(FileTree& folder, bool with_data)
    : with_data_(with_data), paths_(folder.List("")) {
  const std::vector<std::string> top = paths_;
  for (const std::string& part : OwnFolders()) {
    if (std::ranges::count(top, part.substr(0, part.find('/'))) == 0) continue;
    std::erase(paths_, part);
    if (part == kDataFolder && !with_data) continue;
    for (const std::string& name : folder.List(part)) paths_.push_back(Child(part, name));
  }
}

int64_t Inventory::LastSequence(const FolderRecord& record) const {
  int64_t last = 0;
  for (const std::string& path : paths_) {
    const auto name = RecordedName(record, path);
    if (name && name->ending != ".draft") last = std::max(last, name->sequence);
  }
  return last;
}

std::set<std::string> Inventory::NamedAsOwn() const {
  std::set<std::string> names;
  for (const std::string& path : paths_) {
    const auto name = ParseOwnName(path);
    if (name && name->ending != ".draft" && !Parent(path).empty()) names.insert(path);
  }
  return names;
}

std::vector<SnapshotId> Inventory::RecordedSnapshots() const {
  std::vector<SnapshotId> snapshots;
  for (const std::string& path : paths_) {
    const auto name = ParseOwnName(path);
    if (!name || name->ending != ".json" || Parent(path) != kOwnFolder) continue;
    const std::string digits = path.substr(path.rfind('-') + 1, kHexDigits);
    snapshots.push_back({static_cast<int64_t>(std::stoull(digits, nullptr, 16)), name->sequence});
  }
  std::ranges::sort(snapshots, std::greater(), &SnapshotId::sequence);
  return snapshots;
}

std::vector<std::string> Inventory::Foreign(const FolderRecord& record) const {
  std::vector<std::string> foreign;
  for (const std::string& path : paths_) {
    const bool is_data = Parent(path) == kDataFolder;
    if ((is_data || Parent(path).empty()) && !IsHidden(path.substr(path.rfind('/') + 1)) &&
        !RecordedName(record, path))
      foreign.push_back(path);
  }
  return foreign;
}

void SweepOldMetadata(OwnedFiles& folder, const TableMetadata& table) {
  folder.Sweep("metadata", [&](const std::string& path) {
    const auto name = ParseOwnName(path);
    return !name || name->ending != kMetadataEnding ||
           name->sequence + kKeptMetadataFiles >= table.last_sequence;
  });
}

void SweepUnneeded(OwnedFiles& folder, const NeededFiles& needed, bool with_data) {
  const auto is_needed = [&](const std::string& path) {
    const auto name = ParseOwnName(path);
    // The catalog looks after the metadata files.
    return !name || name->ending == kMetadataEnding || needed.Has(path, name->sequence);
  };
  for (const std::string& part : OwnFolders()) {
    if (with_data || part != kDataFolder) folder.Sweep(part, is_needed);
  }
}

}  // namespace zipchain::iceberg
