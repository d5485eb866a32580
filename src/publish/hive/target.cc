// Folders in Hive's layouts, of ORC, Parquet or text files.
#include "publish/target.h"

#include <ranges>

#include "base/error.h"
#include "input/text/records.h"
#include "publish/hive/listing.h"
#include "publish/hive/partitions.h"
#include "publish/hive/publication.h"
#include "publish/hive/registration.h"
#include "publish/hive/statements.h"

namespace zipchain {
namespace {

void ChooseLayout(const PublishOptions& options, bool known, HiveLayout& hive) {
  std::string layout = kLayoutWords[hive.layout];
  kLayoutWords.ParseIfGiven(options.layout, "--layout");
  ChooseSetting(layout, options.layout, known, "--layout");
  hive.layout = kLayoutWords.Parse(layout, "--layout");

  std::string name = hive.partition_column();
  ChooseSetting(name, options.partition_name, known && hive.partitioned(), "--partition-name");
  if (!IsPartitionName(name))
    WrongCall("--partition-name has lower-case letters, digits and _, and begins with a letter");
  hive.partition_name = name == "dt" ? "" : name;
  if (!options.compact_dates || hive.compact_dates || hive.compact_partitions) return;
  if (known)
    WrongCall(
        "the folder spells its days like 2022-01-02; for --compact-dates, publish to another "
        "folder");
  hive.compact_dates = hive.compact_partitions = true;
}

void ChooseReader(const PublishOptions& options, FolderShape& shape) {
  HiveLayout& hive = shape.hive;
  if (!options.reader.empty()) hive.reader = kReaderWords.Parse(options.reader, "--reader");
  if (!options.time_zone.empty()) hive.time_zone = options.time_zone;
  if (!shape.reader().is_engine() && !options.time_zone.empty() && !options.adopt)
    WrongCall("--time-zone is the zone of the engine that --reader names; name one");
  if (hive.reader && shape.reader().is_old() && hive.delimiter.size() > 1)
    WrongCall(kReaderWords[*hive.reader], " takes a --delimiter of one byte");
}

// Of zipchain's own partitions it opens only the newest, which queries read most, since a folder
// may have thousands. It opens every other, such as one that an old job has written once more.
void RequireRecordedFiles(const PublishedFolder& folder, const FolderRecord& record) {
  constexpr size_t kPartitions = 32;
  const auto newest_first = record.partitions | std::views::reverse;
  for (const auto& [day, partition] : newest_first | std::views::take(kPartitions)) {
    for (const auto& [name, bytes] : partition.files) {
      const std::string file = Child(record.PlaceOf(day), name);
      if (folder.parent->Stat(Child(folder.name, file)).value_or(FileInfo()).bytes != bytes)
        Fail(file, " is missing or cut");
    }
  }
  std::set<std::string> older;
  for (const auto& [day, partition] : newest_first | std::views::drop(kPartitions))
    older.insert(record.PlaceOf(day));
  const HiveListing listing(folder);
  const auto strays = listing.Strays(record.shape.hive, &record, listing.RecordedIn(record), older);
  if (!strays.empty()) Fail("it holds ", SomeNames(strays), ", which zipchain did not write");
}

class HiveFolders final : public Target {
 public:
  std::vector<std::string> formats() const override { return {"orc", "parquet", "hive"}; }
  bool IsBlank(const FolderRecord& record) const override { return record.partitions.empty(); }

  void TakeOptions(const PublishOptions& options, bool known, FolderShape& shape) const override {
    ChooseSetting(shape.hive.delimiter, ParseDelimiter(options.delimiter), known, "--delimiter");
    if (!options.delimiter.empty() && FileTypeOf(shape) != FileType::kHiveText)
      WrongCall("--delimiter is for --format hive");
    ChooseLayout(options, known, shape.hive);
    ChooseReader(options, shape);
  }

  const char* catalog_field() const override { return "metastore"; }
  bool finds_columns_by_id() const override { return false; }

  void FitColumns(FolderShape& shape) const override {
    const std::string partitions = shape.hive.partition_column();
    if (!shape.hive.partitioned() || !FindName(shape.schema()->field_names(), partitions)) return;
    WrongCall("the column ", partitions,
              " has the name of the partitions; rename it, leave it out with --columns, or use "
              "--layout flat");
  }

  EngineReader ReaderOf(const FolderShape& shape) const override {
    return {shape.hive.reader, FileTypeOf(shape), shape.hive.time_zone};
  }

  std::optional<PublishResult> TryPublish(const TableHandle& table,
                                          const PublishedFolder& destination,
                                          const PublishOptions& options) const override {
    return TryPublishHive(table, destination, options);
  }

  CommitId Shown(const TableHandle& /*table*/, const PublishedFolder& folder,
                 const FolderRecord& record, const PublishOptions& options) const override {
    const auto is_unwritten = [](const auto& partition) { return partition.second.files.empty(); };
    if (record.adopting || !record.swapping.empty() ||
        std::ranges::any_of(record.partitions, is_unwritten))
      Fail("a publish has begun and not ended");
    RequireRecordedFiles(folder, record);
    if (!record.catalog.uri.empty()) {
      CatalogSettings catalog = record.catalog;
      catalog.Take(options);
      const Registration registration(
          folder.metastore ? folder.metastore : OpenMetastore(catalog.metastore()), catalog,
          folder.parent->Locate(folder.name));
      registration.RequireOwn(record, record.shape);
      registration.RequirePartitionsOf(record);
    }
    return record.commit;
  }

  std::string Sql(const SqlRequest& request) const override { return HiveSql(request); }
};

}  // namespace

const Target* HiveTarget() {
  static const HiveFolders target;
  return &target;
}

}  // namespace zipchain
