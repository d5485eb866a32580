#include "publish/record.h"

#include <arrow/io/interfaces.h>
#include <arrow/type.h>

#include <algorithm>

#include "base/error.h"
#include "hashing/hashing.h"
#include "publish/shape_json.h"
#include "publish/target.h"
#include "query/presenter.h"

namespace zipchain {

void Fields(auto& io, Is<PublishedPartition> auto& partition) {
  io("digest", partition.digest);
  io("files", partition.files);
  io.Optional("rows", partition.rows);
  io.Optional("version", partition.version);
  io.Rest(partition.unknown);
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
  io.Optional("forgot", record.forgot);
  io.Optional("swapping", record.swapping);
  io.Optional(TargetOf(record.shape).catalog_field(), record.catalog);
  io.Optional("in_place", record.in_place);
  io.Optional("superseded", record.superseded);
  io.Optional("tag", record.tag);
  io.Optional("inherited", record.inherited);
  io.Optional("revision", record.revision);
  io.Optional("has_table", record.has_table);
  io.Optional("foreign", record.foreign);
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

// Another table keeps the folder's shape if it has all its columns, as one that was built again
// does.
FolderRecord TakenOver(FolderRecord record, const TableDefinition& definition,
                       const PublishOptions& options) {
  const NameIndex shown(ShownNames(definition));
  const bool fits = std::ranges::all_of(record.shape.columns, [&](const PublishedColumn& column) {
    return !column.derived.empty() || definition.Find(column.name) || shown.Has(column.name);
  });
  if (!fits && !record.shape.asked.empty() && options.columns.empty()) {
    Refuse("the folder shows only the columns ", EscapeControls(Join(record.shape.asked)),
           ", and this table lacks some of them; name those that it may publish with --columns");
  }
  if (!fits) {
    // Where columns go by id the folder stays one table, so what it is a table of must stay too.
    const FolderShape kept{.format = record.shape.format, .current = record.shape.current};
    record.shape = TargetOf(kept).finds_columns_by_id() ? kept : FolderShape();
  }
  record.commit = {};
  record.adopting = true;
  return record;
}

// Throws a Json::exception or an invalid_argument if the text is damaged.
FolderRecord DecodeRecord(const std::string& text, const std::string& location) {
  Json json = Json::parse(text);
  const int version = json.value("version", 1);
  if (version > kRecordVersion) {
    Fail(location, " is of version ", version, ", and this zipchain knows versions up to ",
         kRecordVersion, "; upgrade zipchain");
  }
  if (version == 1) UpgradeVersion1(json);
  json.erase("version");
  FolderRecord record = json;
  record.version = version;
  // Version 2 did not note erases, so any commit that the folder has seen may have been one.
  if (version == 2) record.forgot = record.commit;
  // Days become paths and SQL.
  std::set<std::string> days = record.retired;
  for (const auto& [day, partition] : record.partitions) days.insert(day);
  for (const std::string& day : days) {
    if (day.find_first_not_of("0123456789-") != std::string::npos)
      throw std::invalid_argument("a partition is not a day");
  }
  if (!FindName(PublishFormatNames(), record.shape.format))
    throw std::invalid_argument("the format is not one");
  if (!IsPartitionName(record.shape.hive.partition_column()))
    throw std::invalid_argument("the partitions' name is not one");
  std::string digits = record.tag;
  for (const auto& [day, partition] : record.partitions) digits += partition.version;
  if (digits.find_first_not_of("0123456789abcdef") != std::string::npos)
    throw std::invalid_argument("a tag or a version is not one");
  for (const auto& [file, since] : record.superseded) {
    if (file.find("..") != std::string::npos) throw std::invalid_argument("a file is not in it");
  }
  return record;
}

}  // namespace

bool FolderRecord::is_blank() const { return TargetOf(shape).IsBlank(*this); }

std::string FolderRecord::PlaceOf(const std::string& day) const {
  const auto found = partitions.find(day);
  const bool is_in_place = found == partitions.end() || found->second.version.empty();
  return Child(is_in_place ? "" : Child(kVersionsFolder, found->second.version),
               shape.hive.FolderOf(day));
}

std::optional<FolderRecord> ReadRecord(FileTree& storage, const std::string& folder, bool adopt,
                                       const char* name) {
  const std::string path = Child(folder, name);
  // Where a file is replaced in two steps, a kill between them leaves only the draft, whole.
  const bool is_draft = !storage.Stat(path);
  const std::string found = is_draft ? Child(folder, kRecordDraft) : path;
  if (is_draft && !storage.Stat(found)) return std::nullopt;
  const auto read = Guard([&] { return storage.Read(found); });
  // A running publish may just have renamed the draft, or removed the record to replace it.
  if (!read.ok() && !storage.Stat(found)) return ReadRecord(storage, folder, adopt, name);
  const std::string text = Unwrap(read);
  try {
    return DecodeRecord(text, storage.Locate(path));
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    if (adopt || is_draft) return std::nullopt;
    Fail(storage.Locate(path), " is damaged: ", EscapeControls(error.what()),
         "; put back a copy, or publish with --adopt and the flags of the folder's first publish");
  }
}

std::string EncodeRecord(const FolderRecord& record) {
  Json json = record;
  json["version"] = kRecordVersion;
  return json.dump() + "\n";
}

void WriteRecord(OwnedFiles& storage, const std::string& folder, const FolderRecord& record) {
  storage.Replace(Child(folder, kRecordName), Child(folder, kRecordDraft),
                  [&](const OutputBytes& out) { Check(out->Write(EncodeRecord(record))); });
  storage.SyncFolder(Child(folder, kOwnFolder));
}

void PassOverBlank(std::optional<FolderRecord>& record, PublishOptions& options) {
  if (!record || !record->is_blank()) return;
  if (options.columns.empty()) options.columns = record->shape.asked;
  record.reset();
}

std::string IdentityOf(const TableDefinition& definition) { return Hex(Mix(definition.seed)); }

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

FolderRecord Claimed(FolderRecord record, FileTree& table, const TableState& state,
                     const PublishOptions& options, const std::string& location) {
  const bool is_its_table = IsOf(record, state.definition);
  if (options.adopt)
    return is_its_table ? record : TakenOver(std::move(record), state.definition, options);
  if (!is_its_table) {
    Refuse(
        location,
        " was published from another table; check the path, or take it over with --adopt, which ",
        "replaces what it shows");
  }
  if (record.forgot.number >= 0 && !Descends(table, state, record.forgot)) {
    Refuse(location, record.version == 2 ? " may have" : " has",
           " seen an erase, an expire or a removal (commit ", record.forgot.number,
           ") that this table has not, so the table is an older copy and would bring back what was "
           "forgotten; do the same to this table unless you have, and then publish with --adopt");
  }
  return record;
}

CommitId LastErasure(FileTree& table, const TableState& state) {
  if (state.forgotten.empty()) return {};
  return {state.forgotten.commit, CommitLog(table).WriterOf(state, state.forgotten.commit)};
}

std::optional<FolderShape> KnownShape(const std::optional<FolderRecord>& record, FileTree& table,
                                      const TableState& state) {
  if (!record || record->shape.columns.empty()) return std::nullopt;
  return Descends(table, state, record->commit) ? record->shape : record->shape.ByNames();
}

}  // namespace zipchain
