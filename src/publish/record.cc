#include "publish/record.h"

#include <arrow/type.h>

#include <algorithm>

#include "base/error.h"
#include "hashing/hashing.h"
#include "publish/shape_json.h"
#include "query/presenter.h"

namespace zipchain {

void Fields(auto& io, Is<PublishedPartition> auto& partition) {
  io("digest", partition.digest);
  io("files", partition.files);
  io.Rest(partition.unknown);
}

void Fields(auto& io, Is<IcebergSettings> auto& settings) {
  io("catalog", settings.catalog);
  io("name", settings.name);
  io("keep", settings.keep);
  io("location", settings.location);
}

void Fields(auto& io, Is<FolderRecord> auto& record) {
  io("table", record.table);
  io("commit", record.commit);
  io("shape", record.shape);
  // An Iceberg folder has none, and so is not taken for a Hive folder by a program that knows no
  // other.
  io.Optional("partitions", record.partitions);
  io("retired", record.retired);
  io("adopting", record.adopting);
  io("due", record.due);
  io.Optional("iceberg", record.iceberg);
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

bool IsOf(const FolderRecord& record, const TableDefinition& definition) {
  if (!record.table.empty()) return record.table == IdentityOf(definition);
  // A record of version 1 tells only by its columns.
  std::vector<std::string> names = record.shape.schema()->field_names();
  for (const LeftOutColumn& column : record.shape.left_out) Append(names, column.names);
  return std::ranges::all_of(definition.KeyColumns(), [&](size_t key) {
    return std::ranges::any_of(
        names, [&](const std::string& name) { return definition.columns[key].AnswersTo(name); });
  });
}

// Another table keeps the folder's shape if it has all its columns, as one that was built again
// does.
FolderRecord TakenOver(FolderRecord record, const TableDefinition& definition) {
  const NameIndex shown(ShownNames(definition));
  const bool fits = std::ranges::all_of(record.shape.columns, [&](const PublishedColumn& column) {
    return !column.derived.empty() || definition.Find(column.name) || shown.Has(column.name);
  });
  if (!fits) {
    const FolderShape iceberg{.format = "iceberg", .current = record.shape.current};
    record.shape = record.shape.is_iceberg() ? iceberg : FolderShape();
  }
  record.commit = {};
  record.adopting = true;
  return record;
}

}  // namespace

std::optional<FolderRecord> ReadRecord(FileTree& storage, const std::string& name) {
  // Where a file is replaced in two steps, a kill between them leaves only the new one, whole.
  const std::string found = storage.Stat(name) ? name : name + ".new";
  if (found != name && !storage.Stat(found)) return std::nullopt;
  const std::string text = storage.Read(found);
  if (found != name && !Json::accept(text)) return std::nullopt;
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
  if (!IsPartitionName(record.shape.partition_column())) damaged("the partitions' name is not one");
  return record;
}

std::string EncodeRecord(const FolderRecord& record) {
  Json json = record;
  json["version"] = kRecordVersion;
  return json.dump() + "\n";
}

void WriteRecord(FileTree& storage, const std::string& name, const FolderRecord& record) {
  storage.Write(name + ".new", EncodeRecord(record));
  storage.Rename(name + ".new", name);
  storage.SyncFolder(Parent(name));
}

std::string IdentityOf(const TableDefinition& definition) { return Hex(Mix(definition.seed)); }

FolderRecord Claimed(FolderRecord record, const TableDefinition& definition, bool adopt,
                     const std::string& location) {
  if (IsOf(record, definition)) return record;
  if (!adopt) {
    Refuse(
        location,
        " was published from another table; check the path, or take it over with --adopt, which ",
        record.shape.is_iceberg() ? "writes it anew" : "moves its files aside");
  }
  return TakenOver(std::move(record), definition);
}

std::optional<FolderShape> KnownShape(const std::optional<FolderRecord>& record, FileTree& table,
                                      const TableState& state) {
  if (!record || record->shape.columns.empty()) return std::nullopt;
  return Descends(table, state, record->commit) ? record->shape : record->shape.ByNames();
}

}  // namespace zipchain
