#include "publish/iceberg/metadata.h"

#include "base/error.h"

namespace zipchain::iceberg {
namespace {

void ReadSnapshots(const Json& json, TableMetadata& metadata) {
  const Json refs = json.value("refs", Json::object());
  if (!json.contains("snapshots")) return;
  for (const Json& snapshot : json.at("snapshots")) {
    SnapshotInfo info{{snapshot.at("snapshot-id"), snapshot.value("sequence-number", int64_t{0})},
                      snapshot.at("timestamp-ms")};
    info.is_foreign =
        !snapshot.contains("summary") || !snapshot.at("summary").contains(kCommitInSummary);
    if (const Json parent = snapshot.value("parent-snapshot-id", Json());
        parent.is_number_integer())
      info.parent = parent.get<int64_t>();
    for (const auto& [name, ref] : refs.items())
      info.named |= name != "main" && ref.at("snapshot-id") == info.id;
    if (json.value("current-snapshot-id", Json()) == info.id) {
      metadata.head = static_cast<SnapshotId>(info);
      if (!info.is_foreign)
        metadata.claim = DecodeClaim(snapshot.at("summary").value(kClaimInSummary, ""));
    }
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

// Iceberg's library spells decimal(6,2) with a space.
Json WithPlainDecimals(Json json) {
  for (const auto& [name, value] : json.items()) {
    if (value.is_structured()) value = WithPlainDecimals(value);
    if (!value.is_string() || name == "name" || name == "doc") continue;
    std::erase(value.get_ref<std::string&>(), ' ');
  }
  return json;
}

void AddSnapshot(const TableChange& change, Json& next) {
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
  ListIn(next, "snapshots").push_back(change.snapshot);
  ListIn(next, "snapshot-log").push_back({{"snapshot-id", id}, {"timestamp-ms", time}});
}

void RemoveSnapshots(const std::set<int64_t>& expired, Json& next) {
  const auto is_expired = [&](const Json& entry) {
    return expired.contains(entry.at("snapshot-id"));
  };
  for (const char* list : {"snapshots", "statistics", "partition-statistics"})
    std::erase_if(ListIn(next, list), is_expired);
  // With a gap in it, the log would answer a query for that time with an older snapshot.
  Json::array_t& log = ListIn(next, "snapshot-log");
  log.erase(log.begin(), std::find_if(log.rbegin(), log.rend(), is_expired).base());
}

}  // namespace

TableMetadata TableMetadata::Parse(const std::string& text, const std::string& file) {
  return FromJson(Json::parse(text, nullptr, /*allow_exceptions=*/false), file);
}

TableMetadata TableMetadata::FromJson(Json parsed, const std::string& file) try {
  TableMetadata metadata;
  metadata.json = std::move(parsed);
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

std::vector<std::string> TableMetadata::ColumnNames(bool only_current) const {
  std::vector<std::string> names;
  for (const Json& known : exists() ? json.at("schemas") : Json()) {
    if (only_current && known.at("schema-id") != schema) continue;
    for (const Json& field : known.at("fields")) names.push_back(field.at("name"));
  }
  return names;
}

std::string TableMetadata::Property(const char* name) const {
  return exists() ? json.value("properties", Json::object()).value(name, "") : "";
}

Json TableMetadata::SchemaOf(const Json& fields) const {
  int id = 0;
  for (const Json& known : exists() ? json.at("schemas") : Json()) {
    if (WithPlainDecimals(known.at("fields")) == fields) return known;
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

Json Applied(const TableMetadata& base, const TableChange& change) {
  Json next = base.exists() ? base.json : NewTable(change);
  change.snapshot.is_null() ? RemoveSnapshots(change.expired, next) : AddSnapshot(change, next);
  Json::array_t& files = ListIn(next, "metadata-log");
  if (base.exists())
    files.push_back({{"metadata-file", base.file}, {"timestamp-ms", base.last_update}});
  if (files.size() > kKeptMetadataFiles)
    files.erase(files.begin(), files.end() - kKeptMetadataFiles);
  return next;
}

}  // namespace zipchain::iceberg
