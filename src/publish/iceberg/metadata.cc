#include "publish/iceberg/metadata.h"

#include "base/error.h"

namespace zipchain::iceberg {
namespace {

void ReadSnapshots(const Json& json, TableMetadata& metadata) {
  const Json refs = json.value("refs", Json::object());
  for (const Json& snapshot : json.value("snapshots", Json::array())) {
    SnapshotInfo info{{snapshot.at("snapshot-id"), snapshot.value("sequence-number", int64_t{0})},
                      snapshot.at("timestamp-ms")};
    for (const auto& [name, ref] : refs.items()) {
      if (name == "main" || ref.at("snapshot-id") != info.id) continue;
      info.named = true;
      info.branches |= ref.at("type") == "branch";
    }
    if (json.value("current-snapshot-id", Json()) == info.id)
      metadata.head = static_cast<SnapshotId>(info);
    metadata.snapshots.push_back(info);
  }
  std::ranges::sort(metadata.snapshots, {}, &SnapshotInfo::sequence);
}

Json NewTable(const TableChange& first) {
  return {{"format-version", 2},
          {"table-uuid", NewUuid()},
          {"properties", NewTableProperties(first)},
          {"partition-specs", {{{"spec-id", 0}, {"fields", Json::array()}}}},
          {"default-spec-id", 0},
          {"last-partition-id", 999},
          {"sort-orders", {{{"order-id", 0}, {"fields", Json::array()}}}},
          {"default-sort-order-id", 0}};
}

Json::array_t& ListIn(Json& json, const char* name) {
  if (json[name].is_null()) json[name] = Json::array();
  return json[name].get_ref<Json::array_t&>();
}

}  // namespace

TableMetadata TableMetadata::Parse(const std::string& text, const std::string& file) try {
  TableMetadata metadata;
  metadata.json = Json::parse(text);
  const Json& json = metadata.json;
  if (json.at("format-version") != 2)
    Refuse("the Iceberg table of ", EscapeControls(file),
           " is not of format version 2; publish to another");
  metadata.file = file;
  metadata.location = json.at("location");
  metadata.last_sequence = json.at("last-sequence-number");
  metadata.last_update = json.at("last-updated-ms");
  metadata.last_field = json.at("last-column-id");
  metadata.schema = json.at("current-schema-id");
  const Json& specs = json.at("partition-specs");
  const auto plain = std::find_if(specs.begin(), specs.end(),
                                  [](const Json& spec) { return spec.at("fields").empty(); });
  if (plain == specs.end())
    Refuse("the Iceberg table of ", EscapeControls(file), " is partitioned; publish to another");
  metadata.spec = plain->at("spec-id");
  ReadSnapshots(json, metadata);
  return metadata;
} catch (const Json::exception& error) {
  Fail(EscapeControls(file), " is not Iceberg's metadata: ", EscapeControls(error.what()));
}

bool TableMetadata::Has(int64_t snapshot) const {
  return std::ranges::count(snapshots, snapshot, &SnapshotInfo::id) > 0;
}

std::set<int64_t> TableMetadata::ExpiredAt(int64_t now, int64_t keep) const {
  std::set<int64_t> expired;
  for (size_t i = 0; i < snapshots.size(); ++i) {
    // After a rollback by another writer, the head is not the last.
    const bool is_newest = i + 1 == snapshots.size() || (head && head->id == snapshots[i].id);
    const int64_t superseded = is_newest ? now : snapshots[i + 1].time;
    if (!snapshots[i].named && now - superseded >= keep / 1000) expired.insert(snapshots[i].id);
  }
  return expired;
}

Json TableMetadata::SchemaOf(const Json& fields) const {
  int id = 0;
  for (const Json& known : exists() ? json.at("schemas") : Json()) {
    if (known.at("fields") == fields) return known;
    id = std::max(id, known.at("schema-id").get<int>() + 1);
  }
  return {{"type", "struct"}, {"schema-id", id}, {"fields", fields}};
}

std::string NewUuid() {
  std::string uuid = Hex(RandomBits()) + Hex(RandomBits());
  uuid[12] = '4';
  uuid[16] = '8';
  for (const size_t place : {20, 16, 12, 8}) uuid.insert(place, "-");
  return uuid;
}

Json NewTableProperties(const TableChange& first) {
  Json properties = {{"write.metadata.delete-after-commit.enabled", "true"},
                     {"write.metadata.previous-versions-max", Cat(kKeptMetadataFiles)}};
  if (!first.comment.empty()) properties["comment"] = first.comment;
  return properties;
}

std::string Applied(const TableMetadata& base, const TableChange& change) {
  Json next = base.exists() ? base.json : NewTable(change);
  const Json& id = change.snapshot.at("snapshot-id");
  const Json& time = change.snapshot.at("timestamp-ms");
  next.update({{"location", change.location},
               {"last-sequence-number", change.snapshot.at("sequence-number")},
               {"last-updated-ms", time},
               {"last-column-id", change.last_field},
               {"current-snapshot-id", id}});
  next["refs"]["main"].update({{"snapshot-id", id}, {"type", "branch"}});
  if (!change.schema.is_null()) {
    Json::array_t& schemas = ListIn(next, "schemas");
    if (std::ranges::count(schemas, change.schema) == 0) schemas.push_back(change.schema);
    next["current-schema-id"] = change.schema.at("schema-id");
  }

  const auto is_expired = [&](const Json& entry) {
    return change.expired.contains(entry.at("snapshot-id"));
  };
  for (const char* list : {"snapshots", "statistics", "partition-statistics"})
    std::erase_if(ListIn(next, list), is_expired);
  next["snapshots"].push_back(change.snapshot);
  // With a gap in it, the log would answer a query for that time with an older snapshot.
  Json::array_t& log = ListIn(next, "snapshot-log");
  log.erase(log.begin(), std::find_if(log.rbegin(), log.rend(), is_expired).base());
  log.push_back({{"snapshot-id", id}, {"timestamp-ms", time}});

  Json::array_t& files = ListIn(next, "metadata-log");
  if (base.exists())
    files.push_back({{"metadata-file", base.file}, {"timestamp-ms", base.last_update}});
  if (files.size() > kKeptMetadataFiles)
    files.erase(files.begin(), files.end() - kKeptMetadataFiles);
  return next.dump();
}

}  // namespace zipchain::iceberg
