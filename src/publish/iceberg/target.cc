// Iceberg tables, in a folder of their own or in a catalog.
#include "publish/target.h"

#include "base/error.h"
#include "publish/iceberg/claim.h"
#include "publish/iceberg/ownership.h"
#include "publish/iceberg/publication.h"
#include "publish/iceberg/schema.h"
#include "publish/iceberg/statements.h"

namespace zipchain {
namespace {

class IcebergTables final : public Target {
 public:
  std::vector<std::string> formats() const override { return {iceberg::kFormatName}; }
  bool Recognizes(FileTree& folder) const override { return iceberg::LooksLikeTable(folder); }

  void TakeOptions(const PublishOptions& options, bool /*known*/,
                   FolderShape& shape) const override {
    if (!options.delimiter.empty()) WrongCall("--delimiter is for --format hive");
    if (!options.layout.empty()) WrongCall("--layout is for the Hive formats, not for Iceberg");
    if (options.in_place) WrongCall("--in-place is for the Hive formats, not for Iceberg");
    if (options.compact_dates ||
        !(options.reader + options.time_zone + options.partition_name).empty())
      WrongCall(
          "--reader, --time-zone, --compact-dates and --partition-name are for the Hive formats, "
          "not for Iceberg");
    shape.typed_dates = true;
  }

  const char* catalog_field() const override { return "iceberg"; }
  bool finds_columns_by_id() const override { return true; }
  void FitColumns(FolderShape& shape) const override { iceberg::UseIcebergTypes(shape); }
  EngineReader ReaderOf(const FolderShape& /*shape*/) const override {
    return {Reader::kStandard, FileType::kParquet, ""};
  }

  std::optional<PublishResult> TryPublish(const TableHandle& table,
                                          const PublishedFolder& destination,
                                          const PublishOptions& options) const override {
    return TryPublishIceberg(table, destination, options);
  }

  CommitId Shown(const TableHandle& table, const PublishedFolder& folder,
                 const FolderRecord& /*record*/, const PublishOptions& options) const override {
    const iceberg::FolderClaim claim(table, std::make_shared<Subtree>(folder.parent, folder.name),
                                     options);
    const auto head = iceberg::OpenCatalog(claim.folder(), claim.record().catalog)->Load().head;
    if (!head) Fail("it has no snapshot");
    const auto snapshot = iceberg::ReadSnapshotRecord(*claim.folder().files, *head);
    if (!snapshot) Fail("its newest snapshot is not zipchain's");
    const std::string damaged =
        iceberg::DamagedFileOf(table.context, *claim.folder().files, *snapshot);
    if (!damaged.empty()) Fail(damaged, " is missing or cut");
    return snapshot->commit;
  }

  std::string Sql(const SqlRequest& request) const override { return IcebergSql(request); }
};

}  // namespace

const Target* IcebergTarget() {
  static const IcebergTables target;
  return &target;
}

}  // namespace zipchain
