#include "publish/iceberg/manifests.h"

#include "publish/iceberg/avro.h"
#include "publish/iceberg/ownership.h"

namespace zipchain::iceberg {
namespace {

enum class Content : uint8_t { kData, kDeletes };
enum class Status : uint8_t { kExisting, kAdded, kDeleted };

Json Required(int id, const char* name, const Json& type) {
  return {{"name", name}, {"type", type}, {"field-id", id}};
}

Json Nullable(int id, const char* name, const Json& type) {
  return {{"name", name},
          {"type", Json::array({"null", type})},
          {"default", nullptr},
          {"field-id", id}};
}

Json RecordOf(const std::string& name, const std::vector<Json>& fields) {
  return {{"type", "record"}, {"name", name}, {"fields", fields}};
}

// From field ids to values. The value's id follows the key's.
Json MapOf(int key_id, const char* value) {
  const Json pair =
      RecordOf(Cat("k", key_id, "_v", key_id + 1),
               {Required(key_id, "key", "int"), Required(key_id + 1, "value", value)});
  return {{"type", "array"}, {"logicalType", "map"}, {"items", pair}};
}

Json EntrySchema() {
  const Json file = RecordOf(
      "r2",
      {Required(134, "content", "int"), Required(100, "file_path", "string"),
       Required(101, "file_format", "string"), Required(102, "partition", RecordOf("r102", {})),
       Required(103, "record_count", "long"), Required(104, "file_size_in_bytes", "long"),
       Nullable(109, "value_counts", MapOf(119, "long")),
       Nullable(110, "null_value_counts", MapOf(121, "long")),
       Nullable(125, "lower_bounds", MapOf(126, "bytes")),
       Nullable(128, "upper_bounds", MapOf(129, "bytes"))});
  return RecordOf("manifest_entry",
                  {Required(0, "status", "int"), Nullable(1, "snapshot_id", "long"),
                   Nullable(3, "sequence_number", "long"),
                   Nullable(4, "file_sequence_number", "long"), Required(2, "data_file", file)});
}

Json ListSchema() {
  return RecordOf(
      "manifest_file",
      {Required(500, "manifest_path", "string"), Required(501, "manifest_length", "long"),
       Required(502, "partition_spec_id", "int"), Required(517, "content", "int"),
       Required(515, "sequence_number", "long"), Required(516, "min_sequence_number", "long"),
       Required(503, "added_snapshot_id", "long"), Required(504, "added_files_count", "int"),
       Required(505, "existing_files_count", "int"), Required(506, "deleted_files_count", "int"),
       Required(512, "added_rows_count", "long"), Required(513, "existing_rows_count", "long"),
       Required(514, "deleted_rows_count", "long")});
}

constexpr int kNotNull = 1;  // the branch of a Nullable

// A block for each pair, which spares counting them first.
void EncodeMetrics(const ContentFile& file, AvroEncoder& out) {
  out.Long(kNotNull);
  for (const ColumnMetrics& column : file.metrics) out.Long(1).Long(column.field).Long(file.rows);
  out.Long(0).Long(kNotNull);
  for (const ColumnMetrics& column : file.metrics)
    out.Long(1).Long(column.field).Long(column.nulls);
  for (const auto bound : {&ColumnMetrics::lower, &ColumnMetrics::upper}) {
    out.Long(0).Long(kNotNull);
    for (const ColumnMetrics& column : file.metrics) {
      if (const auto& value = column.*bound) out.Long(1).Long(column.field).Bytes(*value);
    }
  }
  out.Long(0);
}

struct Manifest {
  Content content;
  AvroEncoder entries;
  std::map<Status, int64_t> files;
  std::map<Status, int64_t> rows;
  int64_t count = 0;
  int64_t least_sequence = 0;
};

template <typename File>
Manifest ManifestOf(const Draft& draft, Content content, const std::vector<File>& before,
                    const std::vector<File>& after) {
  Manifest manifest{.content = content, .least_sequence = draft.snapshot.sequence};
  const auto add = [&](const ContentFile& file, Status status) {
    AvroEncoder& out = manifest.entries;
    out.Long(static_cast<int>(status))
        .Long(kNotNull)
        .Long(status == Status::kExisting ? file.added.id : draft.snapshot.id);
    out.Long(kNotNull).Long(file.added.sequence).Long(kNotNull).Long(file.added.sequence);
    out.Long(static_cast<int>(content)).Bytes(draft.Uri(file.name)).Bytes("PARQUET");
    EncodeMetrics(file, out.Long(file.rows).Long(file.bytes));
    ++manifest.count;
    ++manifest.files[status];
    manifest.rows[status] += file.rows;
  };
  std::set<std::string> live;
  for (const File& file : after) {
    add(file, file.added.id == draft.snapshot.id ? Status::kAdded : Status::kExisting);
    manifest.least_sequence = std::min(manifest.least_sequence, file.added.sequence);
    live.insert(file.name);
  }
  for (const File& file : before) {
    // Its bounds are values, which may be forgotten ones.
    if (!live.contains(file.name))
      add({file.name, file.bytes, file.rows, file.added}, Status::kDeleted);
  }
  return manifest;
}

// Some readers answer count(*) from the totals. They are exact because no delete file of a snapshot
// lists a row of a data file that the snapshot lacks; see WriteDeletes in delete_files.cc.
Json SummaryOf(Manifest& data, Manifest& deletes, const SnapshotRecord& after,
               bool replaces_others) {
  const bool appends =
      data.files[Status::kDeleted] + deletes.files[Status::kAdded] == 0 && !replaces_others;
  const auto total = [](auto& counts) {
    return Cat(counts[Status::kAdded] + counts[Status::kExisting]);
  };
  int64_t bytes = 0;
  for (const DataFile& file : after.data) bytes += file.bytes;
  for (const DeleteFile& file : after.deletes) bytes += file.bytes;
  return {{"operation", appends ? "append" : "overwrite"},
          {"added-data-files", Cat(data.files[Status::kAdded])},
          {"deleted-data-files", Cat(data.files[Status::kDeleted])},
          {"added-records", Cat(data.rows[Status::kAdded])},
          {"deleted-records", Cat(data.rows[Status::kDeleted])},
          {"added-delete-files", Cat(deletes.files[Status::kAdded])},
          {"added-position-deletes", Cat(deletes.rows[Status::kAdded])},
          {"total-records", total(data.rows)},
          {"total-data-files", total(data.files)},
          {"total-delete-files", total(deletes.files)},
          {"total-position-deletes", total(deletes.rows)},
          {"total-equality-deletes", "0"},
          {"total-files-size", Cat(bytes)},
          {kCommitInSummary, Cat(after.commit.number)}};
}

}  // namespace

Json WriteManifests(Draft& draft, const TableMetadata& base, const Json& schema,
                    const SnapshotRecord& before, SnapshotRecord& after) {
  after.manifests.clear();
  const auto write = [&](std::map<std::string, std::string> header, int64_t count,
                         const AvroEncoder& records) {
    header["format-version"] = "2";
    const std::string content = AvroFile(std::move(header), count, records);
    std::string name = NewManifestName(draft.tag, draft.snapshot.sequence);
    draft.staged.Adopt(name);
    draft.files->Write(name, content);
    after.manifests[name] = std::ssize(content);
    return name;
  };

  Manifest data = ManifestOf(draft, Content::kData, before.data, after.data);
  Manifest deletes = ManifestOf(draft, Content::kDeletes, before.deletes, after.deletes);
  AvroEncoder list;
  for (Manifest* manifest : {&data, &deletes}) {
    if (manifest->count == 0) continue;
    const std::string name = write({{"avro.schema", EntrySchema().dump()},
                                    {"schema", schema.dump()},
                                    {"schema-id", schema.at("schema-id").dump()},
                                    {"partition-spec", "[]"},
                                    {"partition-spec-id", Cat(base.spec)},
                                    {"content", manifest == &data ? "data" : "deletes"}},
                                   manifest->count, manifest->entries);
    list.Bytes(draft.Uri(name)).Long(after.manifests[name]).Long(base.spec);
    list.Long(static_cast<int>(manifest->content)).Long(draft.snapshot.sequence);
    list.Long(manifest->least_sequence).Long(draft.snapshot.id);
    for (auto* counts : {&manifest->files, &manifest->rows}) {
      for (const Status status : {Status::kAdded, Status::kExisting, Status::kDeleted})
        list.Long((*counts)[status]);
    }
  }
  const std::string name = write({{"avro.schema", ListSchema().dump()},
                                  {"snapshot-id", Cat(draft.snapshot.id)},
                                  {"sequence-number", Cat(draft.snapshot.sequence)},
                                  {"parent-snapshot-id", base.head ? Cat(base.head->id) : "null"}},
                                 std::ssize(after.manifests), list);

  Json snapshot = {
      {"snapshot-id", draft.snapshot.id},
      {"sequence-number", draft.snapshot.sequence},
      {"timestamp-ms", std::max(Now() / 1000, base.last_update)},
      {"manifest-list", draft.Uri(name)},
      {"schema-id", schema.at("schema-id")},
      {"summary", SummaryOf(data, deletes, after, base.head && before.manifests.empty())}};
  snapshot["summary"][kClaimInSummary] = EncodeClaim(after);
  if (base.head) snapshot["parent-snapshot-id"] = base.head->id;
  return snapshot;
}

}  // namespace zipchain::iceberg
