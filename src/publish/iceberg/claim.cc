#include "publish/iceberg/claim.h"

#include "base/error.h"
#include "publish/iceberg/schema.h"
#include "query/presenter.h"
#include "storage/lease.h"

namespace zipchain::iceberg {
namespace {

std::string Described(const CatalogSettings& settings) {
  return settings.name.empty() ? "with no catalog" : "as " + Quoted(settings.name);
}

// The names in the Iceberg table's current schema that `definition` has too.
std::vector<std::string> ColumnsShown(const TableMetadata& table,
                                      const TableDefinition& definition) {
  std::vector<std::string> names = table.ColumnNames(/*only_current=*/true);
  std::erase_if(names, [&](const std::string& name) {
    return !definition.Find(name) && !FindName(ShownNames(definition), name);
  });
  return names;
}

std::string Encoded(const std::optional<FolderRecord>& record) {
  return record ? EncodeRecord(*record) : "";
}

}  // namespace

FolderClaim::FolderClaim(const TableHandle& table, std::shared_ptr<FileTree> tree,
                         PublishOptions options)
    : table_(table), tree_(std::move(tree)), options_(std::move(options)) {
  std::optional<FolderRecord> found = ReadStored();
  stored_ = Encoded(found);
  PassOverBlank(found, options_);
  if ((!options_.format.empty() && options_.format != kFormatName) ||
      (found && found->shape.format != kFormatName))
    WrongCall("the folder has another format; for this --format, publish to another folder");
  options_.format = kFormatName;

  has_record_ = found.has_value();
  if (found) record_ = *found;
  if (record_.tag.empty()) {
    const Inventory files(*tree_);
    record_.tag = NewTag();
    is_new_ =
        !found && std::ranges::all_of(tree_->List(""), IsHidden) && files.NamedAsOwn().empty();
    if (!found) Recover(files);
    // Release 2 wrote no tag, and did not note its first snapshot.
    if (found) record_.inherited = files.NamedAsOwn();
    record_.has_table = !files.RecordedSnapshots().empty();
  }
  earlier_ = record_.catalog;
  record_.catalog.Take(options_);
  const auto is_recorded = [this](const std::string& name) {
    return IsRecorded(*tree_, record_, name);
  };
  const std::string& location = record_.catalog.location;
  folder_ = {std::make_shared<OwnedFiles>(tree_, is_recorded),
             LocationUri(location.empty() ? tree_->Locate("") : location), record_.tag};
}

std::optional<FolderRecord> FolderClaim::ReadStored() const {
  return ReadRecord(*tree_, "", options_.adopt);
}

bool FolderClaim::IsOutdated() const { return Encoded(ReadStored()) != stored_; }

void FolderClaim::TakeFrom(const SnapshotRecord& snapshot) {
  record_.table = snapshot.table;
  record_.commit = snapshot.commit;
  record_.forgot = snapshot.forgot;
  record_.shape = snapshot.shape;
  record_.revision = snapshot.revision;
  record_.catalog.keep = options_.keep.empty() ? snapshot.settings.keep : options_.keep;
}

// The records are older than the newest snapshot, as after a backup was put back. So the owner, the
// last erase and the limits on columns and versions are taken from that snapshot's summary.
void FolderClaim::Heed(const SnapshotClaim& claim, const TableState& state,
                       const TableMetadata& base) {
  FolderRecord told;
  told.table = claim.table;
  told.forgot = claim.forgot;
  if (!options_.adopt) Claimed(told, *table_.storage, state, options_, folder_.location);
  record_.revision = claim.revision;
  record_.shape.current |= claim.current;
  if (claim.is_narrowed && options_.columns.empty())
    options_.columns = ColumnsShown(base, state.definition);
}

void FolderClaim::Recover(const Inventory& files) {
  for (const SnapshotId snapshot : files.RecordedSnapshots()) {
    const std::optional<SnapshotRecord> found = ReadSnapshotRecord(*tree_, snapshot);
    if (!found) continue;
    record_.catalog = found->settings;
    record_.inherited = files.NamedAsOwn();
    return TakeFrom(*found);
  }
}

void FolderClaim::Check(const TableState& state, const TableMetadata& base,
                        const SnapshotRecord* head, const Inventory& files,
                        const CatalogOpener& open_catalog) {
  // A record that is older than the newest snapshot was put back from a backup.
  if (head != nullptr && head->revision > record_.revision) TakeFrom(*head);
  // Version 2 of the record does not keep up with the table's commits.
  if (head != nullptr && record_.version == 2) record_.forgot = head->commit;
  if (head == nullptr && base.claim && base.claim->revision > record_.revision)
    Heed(*base.claim, state, base);
  if (!record_.table.empty())
    record_ = Claimed(record_, *table_.storage, state, options_, folder_.location);
  if (!has_record_) CheckLostRecord(state, base, files);
  if (base.exists() && base.location != folder_.location && (!options_.adopt || head == nullptr)) {
    Refuse("the Iceberg table lies at ", EscapeControls(base.location), ", not at ",
           folder_.location,
           head != nullptr ? "; if it has moved, --adopt writes it anew"
                           : "; check --name and --location");
  }
  if (!options_.adopt) CheckTable(state, base, head, open_catalog);
  CheckForeignFiles(base, files);
  record_.has_table |= head != nullptr;
  const std::set<std::string> present = files.NamedAsOwn();
  std::erase_if(record_.inherited, [&](const std::string& name) {
    return files.Covers(name) && !present.contains(name);
  });
}

void FolderClaim::CheckLostRecord(const TableState& state, const TableMetadata& base,
                                  const Inventory& files) {
  const std::string& place = folder_.location;
  const bool is_found = base.exists() || base.is_damaged;
  if (files.NamedAsOwn().empty()) {
    if (is_found || std::ranges::all_of(tree_->List(""), IsHidden)) return;
    Refuse(place, " has files that zipchain did not write; choose an empty folder");
  }
  if (!options_.adopt) {
    Refuse(place, " has zipchain's files, but its record ", kRecordName,
           " is lost; put back a copy, or publish with --adopt, which keeps the columns that the "
           "table shows");
  }
  if (!is_found && record_.catalog.uri.empty() && HasMetadataFiles(*tree_)) {
    Refuse(place, " holds a table of some catalog, and the record that named it is lost; give ",
           "--catalog and --name");
  }
  // Without the table or a snapshot's record, nothing says that the files are unused.
  if (is_found) record_.inherited = files.NamedAsOwn();
  if (!record_.table.empty() || !options_.columns.empty()) return;
  options_.columns = ColumnsShown(base, state.definition);
  if (options_.columns.empty())
    Refuse("nothing tells which columns ", place, " showed; name them with --columns");
}

void FolderClaim::CheckTable(const TableState& state, const TableMetadata& base,
                             const SnapshotRecord* head, const CatalogOpener& open_catalog) const {
  const std::string& place = folder_.location;
  if (base.is_damaged) {
    Refuse(EscapeControls(base.file), " is cut short or damaged; put back a copy, or publish with ",
           "--adopt, which begins the table anew");
  }
  if (base.head && (head == nullptr || head->table != IdentityOf(state.definition))) {
    Refuse("the newest snapshot of ", place,
           " is not this table's, or its record is damaged: something else may have written to it "
           "or compacted it; --adopt writes it all anew");
  }
  // A first commit may have landed unnoticed, and then a metadata file is all that shows it.
  const bool had_table = record_.has_table || (!base.exists() && HasMetadataFiles(*tree_));
  const bool moves = earlier_.uri != record_.catalog.uri || earlier_.name != record_.catalog.name;
  // If the old name is further on, the new one is of a stale copy, whose sweep would break it.
  const auto old_name_is_ahead = [&] {
    return open_catalog(folder_, earlier_)->Load().last_sequence > base.last_sequence;
  };
  const bool is_copy = moves && head != nullptr && Guard(old_name_is_ahead).ValueOr(false);
  if ((had_table && head == nullptr) || is_copy) {
    Refuse(place, " was published ", Described(earlier_), ", and ",
           moves ? "a folder holds only one table" : "that table is gone",
           earlier_.name.empty() ? "" : ". If it was renamed, give its new --name",
           ". If it was dropped or may be given up, --adopt removes its files and begins anew");
  }
}

void FolderClaim::CheckForeignFiles(const TableMetadata& base, const Inventory& files) {
  std::map<std::string, int64_t> foreign = record_.foreign;
  std::erase_if(foreign, [&](const auto& known) { return files.Covers(known.first); });
  std::vector<std::string> strays;
  for (const std::string& name : files.Foreign(record_)) {
    const auto known = record_.foreign.find(name);
    if (known == record_.foreign.end()) strays.push_back(name);
    foreign[name] = known == record_.foreign.end() ? base.last_sequence : known->second;
  }
  // Another writer's snapshot, as on a branch, accounts for its files.
  if (!strays.empty() && !options_.adopt &&
      std::ranges::none_of(base.snapshots, &SnapshotInfo::is_foreign)) {
    Refuse(folder_.location, " holds ", SomeNames(strays),
           ", which zipchain did not write and an erase would not reach; move that out of the "
           "folder, or publish with --adopt to leave it there");
  }
  record_.foreign = std::move(foreign);
}

bool FolderClaim::Save(const TableState& state) {
  options_.current |= record_.shape.current;
  const FolderShape shape =
      ShapeFor(state.definition, options_, KnownShape(record_, *table_.storage, state));
  record_.table = IdentityOf(state.definition);
  record_.forgot = LastErasure(*table_.storage, state);
  record_.shape = shape;
  record_.adopting = false;
  if (EncodeRecord(record_) == stored_ && Descends(*table_.storage, state, record_.commit))
    return true;

  record_.commit = CommitId::Of(state);
  ++record_.revision;
  const std::unique_ptr<Lease> lease = AwaitLease(table_.context, *tree_, kOwnFolder);
  has_record_ = true;
  return !IsOutdated() && Store(*lease, record_);
}

bool FolderClaim::NoteFirstSnapshot() {
  if (record_.has_table) return true;
  const std::unique_ptr<Lease> lease = AwaitLease(table_.context, *tree_, kOwnFolder);
  // Another publish may have changed the settings by now.
  FolderRecord newest = ReadStored().value_or(record_);
  return std::exchange(newest.has_table, true) || Store(*lease, newest);
}

bool FolderClaim::Store(const Lease& lease, const FolderRecord& record) {
  OwnedFiles files(
      tree_, [](const std::string& name) { return name == kRecordName || name == kRecordDraft; });
  files.DependOn(&lease);
  const arrow::Status written = Guard([&] { WriteRecord(files, "", record); });
  if (!lease.IsHeld()) return false;
  zipchain::Check(written);
  stored_ = EncodeRecord(record);
  return true;
}

}  // namespace zipchain::iceberg
