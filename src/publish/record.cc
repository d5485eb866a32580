#include "publish/record.h"

#include "base/error.h"
#include "table/json_fields.h"

namespace zipchain {

void Fields(auto& io, Is<PublishedColumn> auto& column) {
  io("name", column.name);
  io("type", column.type);
  io("fixed", column.fixed);
  io.Optional("id", column.id);
  io.Rest(column.unknown);
}

void Fields(auto& io, Is<LeftOutColumn> auto& column) {
  io("names", column.names);
  io.Optional("id", column.id);
  io.Rest(column.unknown);
}

void Fields(auto& io, Is<FolderShape> auto& shape) {
  io("layout", shape.layout);
  io("format", shape.format);
  io("delimiter", shape.delimiter);
  io("typed_dates", shape.typed_dates);
  io("columns", shape.columns);
  io("asked", shape.asked);
  io("left_out", shape.left_out);
  io.Rest(shape.unknown);
}

void Fields(auto& io, Is<CommitId> auto& commit) {
  io("number", commit.number);
  io("writer", commit.writer);
}

void Fields(auto& io, Is<PublishedPartition> auto& partition) {
  io("digest", partition.digest);
  io("files", partition.files);
  io.Rest(partition.unknown);
}

void Fields(auto& io, Is<FolderRecord> auto& record) {
  io("table", record.table);
  io("commit", record.commit);
  io("shape", record.shape);
  io("partitions", record.partitions);
  io("retired", record.retired);
  io("adopting", record.adopting);
  io("due", record.due);
  io.Rest(record.unknown);
}

namespace {

// Version 1 knew columns by name alone, and nothing of the table, the commit or the files.
void UpgradeVersion1(Json& record) {
  record.update({{"table", ""}, {"commit", CommitId()}});
  for (Json& column : record.at("shape").at("left_out"))
    column = LeftOutColumn{.names = {column.get<std::string>()}};
  for (Json& partition : record.at("partitions")) partition = PublishedPartition();
}

}  // namespace

std::optional<FolderRecord> ReadRecord(FileTree& storage, const std::string& name) {
  if (!storage.Stat(name)) return std::nullopt;
  const std::string text = storage.Read(name);
  const auto damaged = [&](const std::string& how) {
    Fail(storage.Locate(name), " is damaged: ", how, "; remove it, and publish with --adopt");
  };
  FolderRecord record;
  try {
    Json json = Json::parse(text);
    const int version = json.value("version", 1);
    if (version > kRecordVersion) {
      Fail(storage.Locate(name), " is of version ", version,
           ", and this zipchain knows versions up to ", kRecordVersion, "; upgrade zipchain");
    }
    if (version == 1) UpgradeVersion1(json);
    json.erase("version");
    record = json;
  } catch (const Json::exception& error) {
    damaged(EscapeControls(error.what()));
  }
  // Days become paths and SQL.
  std::set<std::string> days = record.retired;
  for (const auto& [day, partition] : record.partitions) days.insert(day);
  for (const std::string& day : days) {
    if (day.find_first_not_of("0123456789-") != std::string::npos)
      damaged("a partition is not a day");
  }
  return record;
}

void WriteRecord(FileTree& storage, const std::string& name, const FolderRecord& record) {
  Json json = record;
  json["version"] = kRecordVersion;
  storage.Write(name + ".new", json.dump() + "\n");
  storage.Rename(name + ".new", name);
  storage.SyncFolder(Parent(name));
}

}  // namespace zipchain
