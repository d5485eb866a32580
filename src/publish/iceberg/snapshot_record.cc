#include "publish/iceberg/snapshot_record.h"

#include "base/error.h"
#include "base/parallel.h"
#include "publish/mirror/files_json.h"
#include "publish/shape_json.h"
#include "storage/staged_files.h"

namespace zipchain::iceberg {
namespace {

constexpr int kSnapshotRecordVersion = 1;

}  // namespace

using zipchain::from_json;
using zipchain::to_json;

void Fields(auto& io, Is<TimeMark> auto& mark) {
  io("snapshot", mark.id);
  io("sequence", mark.sequence);
  io("time", mark.time);
}

void Fields(auto& io, Is<SnapshotRecord> auto& record) {
  io("table", record.table);
  io("commit", record.commit);
  io("shape", record.shape);
  io("schema", record.schema);
  io("data", record.data);
  io("deletes", record.deletes);
  io("manifests", record.manifests);
  io.Optional("marks", record.marks);
  io.Optional("clean_from", record.clean_from);
  io.Optional("settings", record.settings);
  io.Optional("forgot", record.forgot);
  io.Optional("revision", record.revision);
  io.Rest(record.unknown);
}

std::map<std::string, int64_t> SnapshotRecord::Files() const {
  std::map<std::string, int64_t> files = manifests;
  for (const DeleteFile& file : deletes) files[file.name] = file.bytes;
  for (const DataFile& file : data) {
    files[file.name] = file.bytes;
    for (const RowsFile& part : file.positions) files[Child(kOwnFolder, part.name)] = part.bytes;
  }
  return files;
}

std::string EncodeClaim(const SnapshotRecord& record) {
  return Json{{"table", record.table},
              {"forgot", record.forgot},
              {"revision", record.revision},
              {"current", record.shape.current},
              {"narrowed", !record.shape.asked.empty()}}
      .dump();
}

std::optional<SnapshotClaim> DecodeClaim(const std::string& text) try {
  const Json json = Json::parse(text);
  return SnapshotClaim{json.at("table"), json.at("forgot"), json.at("revision"), json.at("current"),
                       json.at("narrowed")};
} catch (const Json::exception&) {
  return std::nullopt;
}

std::string DamagedFileOf(const Context& context, FileTree& folder, const SnapshotRecord& record) {
  const std::map<std::string, int64_t> sizes = record.Files();
  const std::vector<std::pair<std::string, int64_t>> files(sizes.begin(), sizes.end());
  std::atomic<int64_t> damaged = -1;
  ForEachParallel(context, Counter(std::ssize(files)), [&](int /*worker*/, int64_t i) {
    if (folder.Stat(files[i].first).value_or(FileInfo()).bytes != files[i].second) damaged = i;
  });
  return damaged < 0 ? "" : files[damaged].first;
}

std::string RecordName(SnapshotId snapshot) {
  return Child(kOwnFolder, Cat(CommitAsName(snapshot.sequence), "-", Hex(snapshot.id), ".json"));
}

std::optional<SnapshotRecord> ReadSnapshotRecord(FileTree& folder, SnapshotId snapshot) {
  const std::string name = RecordName(snapshot);
  if (!folder.Stat(name)) return std::nullopt;
  try {
    Json json = Json::parse(folder.Read(name));
    if (json.at("version") > kSnapshotRecordVersion)
      Fail(folder.Locate(name), " is of a later version; upgrade zipchain");
    json.erase("version");
    // Release 2 listed the files of all older snapshots, which their own records tell.
    json.erase("retired");
    return json.get<SnapshotRecord>();
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

const SnapshotRecord* SnapshotRecords::Find(SnapshotId snapshot) {
  if (!known_.contains(snapshot.id)) {
    std::optional<SnapshotRecord> record = ReadSnapshotRecord(folder_, snapshot);
    if (!record) return nullptr;
    Add(snapshot, *std::move(record));
  }
  return &known_.at(snapshot.id);
}

std::string EncodeSnapshotRecord(const SnapshotRecord& record) {
  Json json = record;
  json["version"] = kSnapshotRecordVersion;
  return json.dump() + "\n";
}

}  // namespace zipchain::iceberg
