#include "publish/hive/registration.h"

#include "base/error.h"
#include "input/servers/hive_storage.h"

namespace zipchain {
namespace {

// The metastore sets it anew where a change lacks it.
constexpr const char* kChangeTime = "transient_lastDdlTime";

// Spark keeps a schema and statistics of its own, which would go stale. Without them it takes
// Hive's.
void DropWhatSparkKeeps(HiveParameters& parameters) {
  std::erase_if(parameters,
                [](const auto& entry) { return entry.first.starts_with("spark.sql."); });
}

// Hive answers count(*) from these. The mark also withdraws any statistics of columns.
void SetStatistics(const PublishedPartition& content, HiveParameters& parameters) {
  int64_t bytes = 0;
  for (const auto& [name, size] : content.files) bytes += size;
  DropWhatSparkKeeps(parameters);
  parameters.erase("rawDataSize");
  parameters["numRows"] = Cat(content.rows.value_or(0));
  parameters["numFiles"] = Cat(content.files.size());
  parameters["totalSize"] = Cat(bytes);
  parameters["COLUMN_STATS_ACCURATE"] = R"({"BASIC_STATS":"true"})";
}

// Statistics that someone has added since stay, as long as the files are the same.
bool HasStatisticsOf(const PublishedPartition& content, HiveParameters parameters) {
  HiveParameters own;
  SetStatistics(content, own);
  return parameters["COLUMN_STATS_ACCURATE"].find("BASIC_STATS") != std::string::npos &&
         parameters["numRows"] == own["numRows"] && parameters["totalSize"] == own["totalSize"];
}

std::string SpelledForHadoop(const std::string& location) {
  if (location.starts_with("s3://")) return "s3a" + location.substr(2);
  return location.starts_with('/') ? "file:" + location : location;
}

}  // namespace

std::string FolderOfHiveTable(const HiveTable& table) {
  const std::string& location = table.storage.location;
  return location.substr(0, location.find(Cat("/", kVersionsFolder, "/")));
}

Registration::Registration(std::shared_ptr<Metastore> metastore, const CatalogSettings& settings,
                           const std::string& folder)
    : metastore_(std::move(metastore)),
      name_(settings.name),
      root_(settings.location.empty() ? SpelledForHadoop(folder) : settings.location),
      table_(metastore_->Table()) {
  if (!table_) {
    metastore_->DatabaseLocation();
    return;
  }
  HiveFormatOf(name_, *table_, table_->storage);
  const std::string own = FolderOfHiveTable(*table_);
  if (!IsAt(own, "")) {
    Refuse("the metastore's table ", Quoted(name_), " lies at ", EscapeControls(own), ", not at ",
           EscapeControls(root_), "; check --name and --location, or publish with no DIR");
  }
  root_ = own;
  if (!table_->partition_keys.empty())
    partitions_ = metastore_->Partitions(metastore_->PartitionNames());
}

bool Registration::IsAt(const std::string& location, const std::string& place) const {
  return !location.empty() && CanonicalLocation(location) == CanonicalLocation(Child(root_, place));
}

bool Registration::IsInOwnFolder(const std::string& location) const {
  return !location.empty() &&
         CanonicalLocation(location).starts_with(CanonicalLocation(Child(root_, kOwnFolder)));
}

bool Registration::ShowsVersions() const {
  const auto is_own = [this](const auto& part) { return IsInOwnFolder(part.storage.location); };
  return (table_ && is_own(*table_)) || std::ranges::any_of(partitions_, is_own);
}

bool Registration::HasFormatOf(const FolderShape& shape) const {
  if (!table_) return false;
  const HiveFormat format = HiveFormatOf(name_, *table_, table_->storage);
  return format.name == shape.format &&
         (format.name != kHiveTextFormat || format.text.delimiter == shape.hive.delimiter);
}

void Registration::RequirePartitionsOf(const FolderRecord& record) const {
  std::map<std::string, std::string> locations;
  if (table_ && !record.shape.hive.partitioned()) locations["."] = table_->storage.location;
  for (const HivePartition& partition : partitions_)
    locations[record.shape.hive.FolderOf(partition.values.at(0))] = partition.storage.location;
  for (const auto& [day, partition] : record.partitions) {
    const std::string name = day.empty() ? "." : record.shape.hive.FolderOf(day);
    if (!locations.contains(name) || !IsAt(locations.at(name), record.PlaceOf(day)))
      Fail("the metastore does not show the files of ", day.empty() ? "the table" : name);
  }
}

void Registration::RequireFit(const FolderShape& shape) const {
  if (!table_) return;
  const auto refuse = [&](const std::string& why) {
    Refuse("the metastore's table ", Quoted(name_), " ", why, "; publish under another --name");
  };
  if (table_->is_bucketed) refuse("is bucketed, and a join would misread files that are not");
  const std::vector<HiveColumn>& keys = table_->partition_keys;
  if (keys.size() != (shape.hive.partitioned() ? 1 : 0) ||
      (!keys.empty() && keys[0].name != shape.hive.partition_column())) {
    refuse(shape.hive.partitioned()
               ? "is not partitioned by " + shape.hive.partition_column() + " alone"
               : "is partitioned, and the folder is flat");
  }
  const HiveText text = HiveFormatOf(name_, *table_, table_->storage).text;
  if (text.null != HiveText().null || !text.escape.empty() || !text.encoding.empty())
    refuse(
        "has a serialization.null.format, an escape.delim or a serialization.encoding, and would "
        "misread the text of a publish");
}

void Registration::RequireOwn(const FolderRecord& old, const FolderShape& shape) const {
  if (!table_ && old.has_table) {
    Refuse("the folder was published as ", Quoted(old.catalog.name),
           ", and the metastore has no table ", Quoted(name_),
           ". If it was renamed, give its new --name. Otherwise --adopt creates it");
  }
  if (!table_) return;
  const auto refuse = [&](const std::string& why) {
    Refuse("the metastore's table ", Quoted(name_), " ", why,
           "; undo that, or let --adopt make the table as the folder is");
  };
  if (!HasFormatOf(shape)) refuse("has another format or delimiter than the folder");
  const auto [theirs, ours] = std::ranges::mismatch(
      table_->storage.columns, shape.columns, SameName, &HiveColumn::name, &PublishedColumn::name);
  if (theirs != table_->storage.columns.end() && ours != shape.columns.end())
    refuse(Cat("has the column ", Quoted(theirs->name), " in the place of ", Quoted(ours->name)));
  for (const HivePartition& partition : partitions_) {
    // Whatever lies at the usual place is in the folder, where strays are looked for.
    const std::string usual = shape.hive.FolderOf(partition.values.at(0));
    const std::string& location = partition.storage.location;
    if (!IsInOwnFolder(location) && !IsAt(location, usual))
      refuse(Cat("has the partition ", Quoted(usual), " at ", EscapeControls(location)));
  }
}

HiveTable Registration::WantedTable(const FolderRecord& record, bool adopts) const {
  const FolderShape& shape = record.shape;
  HiveTable table =
      table_.value_or(HiveTable{.type = "EXTERNAL_TABLE", .parameters = {{"EXTERNAL", "TRUE"}}});
  std::vector<HiveColumn> columns = table.storage.columns;
  const std::string location = table.storage.location;
  if (!HasFormatOf(shape)) table.storage = HiveStorageFor(shape.format, shape.hive.delimiter);
  table.storage.serde_parameters.erase("path");  // Spark would read it in place of the location
  // A column that someone has added behind ours is NULL, and does no harm.
  if (adopts || columns.size() < shape.columns.size()) columns.resize(shape.columns.size());
  for (size_t i = 0; i < shape.columns.size(); ++i) {
    const PublishedColumn& column = shape.columns[i];
    if (!SameName(columns[i].name, column.name)) columns[i] = {Lower(column.name)};
    columns[i].type = HiveTypeName(*ParseType(column.type));
    if (!column.comment.empty()) columns[i].comment = column.comment;
  }
  table.storage.columns = columns;
  if (!shape.comment.empty()) table.parameters["comment"] = shape.comment;
  DropWhatSparkKeeps(table.parameters);

  const std::string place = shape.hive.partitioned() ? "" : record.PlaceOf("");
  const bool stays = IsAt(location, place);
  table.storage.location = stays ? location : Child(root_, place);
  if (!shape.hive.partitioned()) {
    const PublishedPartition& content = record.partitions.at("");
    if (!stays || !HasStatisticsOf(content, table.parameters))
      SetStatistics(content, table.parameters);
    return table;
  }
  if (!table_) table.partition_keys = {{shape.hive.partition_column(), "string"}};
  int64_t rows = 0;
  for (const auto& [day, partition] : record.partitions) rows += partition.rows.value_or(0);
  table.parameters["numRows"] = Cat(rows);
  return table;
}

void Registration::Update(const FolderRecord& record, bool adopts,
                          const std::function<void()>& before_change) {
  if (!table_) {
    before_change();
    metastore_->CreateTable(WantedTable(record, adopts));
    table_ = metastore_->Table();
  }
  if (HiveTable wanted = WantedTable(record, adopts); wanted != table_) {
    wanted.parameters.erase(kChangeTime);
    before_change();
    metastore_->AlterTable(wanted);
    table_ = wanted;
  }
  if (record.shape.hive.partitioned()) UpdatePartitions(record, before_change);
}

HivePartition Registration::Moved(HivePartition partition, const std::string& place,
                                  const PublishedPartition& content) const {
  const std::string location = partition.storage.location;
  const bool stays = IsAt(location, place);
  partition.storage = table_.value().storage;
  partition.storage.location = stays ? location : Child(root_, place);
  if (stays && HasStatisticsOf(content, partition.parameters)) return partition;
  SetStatistics(content, partition.parameters);
  partition.parameters.erase(kChangeTime);
  return partition;
}

void Registration::UpdatePartitions(const FolderRecord& record,
                                    const std::function<void()>& before_change) {
  std::set<std::string> present;
  for (const HivePartition& partition : partitions_) present.insert(partition.values.at(0));
  std::vector<HivePartition> added;
  std::vector<std::string> added_names;
  for (const auto& [day, content] : record.partitions) {
    if (present.contains(day)) continue;
    added.push_back(record.switches() ? Moved({{day}}, kEmptyFolder, {})
                                      : Moved({{day}}, record.PlaceOf(day), content));
    added_names.push_back(record.shape.hive.FolderOf(day));
  }
  if (!added.empty()) {
    before_change();
    metastore_->AddPartitions(added);
    Append(partitions_, metastore_->Partitions(added_names));
  }

  std::vector<HivePartition> changed;
  for (const HivePartition& partition : partitions_) {
    const std::string& day = partition.values[0];
    const auto content = record.partitions.find(day);
    if (content == record.partitions.end() && !record.switches()) continue;
    HivePartition wanted = content == record.partitions.end()
                               ? Moved(partition, kEmptyFolder, {})
                               : Moved(partition, record.PlaceOf(day), content->second);
    if (wanted != partition) changed.push_back(std::move(wanted));
  }
  if (!changed.empty()) {
    before_change();
    metastore_->AlterPartitions(changed);
  }

  for (const HivePartition& partition : partitions_) {
    if (record.partitions.contains(partition.values[0])) continue;
    before_change();
    metastore_->DropPartition(partition.values);
  }
}

}  // namespace zipchain
