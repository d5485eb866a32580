#include "publish/hive/publication.h"

#include <algorithm>

#include "base/error.h"
#include "history/time_text.h"
#include "publish/hive/adoption.h"
#include "publish/hive/folder.h"
#include "publish/hive/partitions.h"
#include "publish/target.h"
#include "query/numbering.h"

namespace zipchain {
namespace {

// Whether files of the old shape can stay beside files of the new.
bool Extends(const FolderShape& now, const FolderShape& old) {
  const auto same = [](const auto& a, const auto& b) {
    return a.name == b.name && a.type == b.type;
  };
  const auto engine = [](const FolderShape& shape) {
    return shape.reader().is_engine() ? std::pair(shape.hive.reader, shape.hive.time_zone)
                                      : std::pair(std::optional<Reader>(), std::string());
  };
  // The old files lack the values of a column that was left out then.
  return now.derived() == old.derived() && engine(now) == engine(old) &&
         std::ranges::mismatch(old.columns, now.columns, same).in1 == old.columns.end() &&
         std::ranges::includes(now.LeftOutNames(), old.LeftOutNames());
}

CatalogSettings CatalogFor(const std::optional<FolderRecord>& old, const PublishOptions& options) {
  CatalogSettings catalog = old ? old->catalog : CatalogSettings();
  catalog.Take(options);
  if (catalog.uri.empty() && !(options.keep + options.location).empty())
    WrongCall("--keep and --location are for --catalog, or for --format iceberg");
  if (!catalog.uri.empty() && !IsMetastoreUri(catalog.uri))
    WrongCall(
        "Hive's formats take a --catalog of thrift://; a REST catalog is for --format iceberg");
  return catalog;
}

// Gives FolderRecord::in_place.
bool IsInPlace(const std::optional<FolderRecord>& old, const CatalogSettings& catalog,
               const PublishOptions& options, const std::string& location) {
  if (options.in_place && !options.keep.empty())
    WrongCall("--in-place keeps no old files, so it excludes --keep");
  const bool is_on_store = IsOnObjectStore(location);
  if (catalog.uri.empty() && !is_on_store) return false;
  // A folder that had no catalog may be read by its path, which only --keep says that it is not.
  const bool was_in_place = old && (old->in_place || (old->catalog.uri.empty() && !is_on_store));
  const bool in_place = options.in_place || (was_in_place && options.keep.empty());
  if (!in_place && catalog.uri.empty())
    WrongCall(
        "on an object store, a query during this publish could get part of a partition; give "
        "--catalog thrift://HOST:9083 and --name DATABASE.TABLE, or --format iceberg, or if no "
        "query runs meanwhile, --in-place");
  return in_place;
}

class HivePublication {
 public:
  // The table is read under the folder's lease, so that it is never older than what that shows.
  HivePublication(const TableHandle& table, HiveFolder& folder, PublishOptions options,
                  const std::shared_ptr<Metastore>& metastore)
      : table_(table), folder_(folder), options_(std::move(options)), state_(table_.log().Head()) {
    state_.definition = state_.definition.OrDeclared();
    std::optional<FolderRecord> found = folder_.record();
    PassOverBlank(found, options_);
    const CatalogSettings catalog = CatalogFor(found, options_);
    const bool in_place = IsInPlace(found, catalog, options_, folder_.location());
    if (!catalog.uri.empty()) {
      registration_.emplace(metastore ? metastore : OpenMetastore(catalog.metastore()), catalog,
                            folder_.location());
    }
    if (found && found->has_table && !SameName(found->catalog.name, catalog.name))
      RequireGone(found->catalog);
    FindOld(found);
    // After a backup was put back, the same ids may be of other rows and columns.
    follows_ = Descends(*table_.storage, state_, old_.commit);
    if (!follows_) old_.shape = old_.shape.ByNames();
    next_ = {.table = IdentityOf(state_.definition),
             .commit = CommitId::Of(state_),
             .forgot = LastErasure(*table_.storage, state_),
             .shape = ShapeFor(state_.definition, options_,
                               is_known() ? std::optional(old_.shape) : std::nullopt),
             .catalog = catalog,
             .has_table = old_.has_table,
             .retired = old_.retired,
             .in_place = in_place,
             .superseded = old_.superseded,
             .unknown = old_.unknown};
  }

  const FolderShape& shape() const { return next_.shape; }

  PublishResult Run() {
    if (registration_) registration_->RequireFit(shape());
    if (registration_ && !adopts()) registration_->RequireOwn(old_, shape());
    FindStrays();
    Plan();
    const bool swaps =
        !next_.switches() && (!dirty_.empty() || !result_.removed.empty() || !strays_.empty() ||
                              old_.due || !result_.added_columns.empty());
    if (swaps || !dirty_.empty()) Stage();
    if (swaps) result_.moved_aside = folder_.Swap(RecordDuringSwap(), result_.removed, strays_);
    if (registration_) {
      UpdateMetastore(*registration_, swaps);
    } else if (swaps || IsRecordBehind()) {
      folder_.Save(next_);
    }
    return result_;
  }

 private:
  bool is_known() const { return !old_.shape.columns.empty(); }
  std::string FolderOf(const std::string& day) const { return next_.shape.hive.FolderOf(day); }

  bool adopts() const { return options_.adopt || old_.adopting; }

  // Refuses a new --name while the old table still points at the folder, since later publishes
  // would remove the files that it reads.
  void RequireGone(const CatalogSettings& earlier) const {
    const auto table = Guard([&] { return OpenMetastore(earlier.metastore())->Table(); });
    const std::string& place = earlier.location.empty() ? folder_.location() : earlier.location;
    if (!table.ok() || !*table ||
        CanonicalLocation(FolderOfHiveTable(table->value())) != CanonicalLocation(place))
      return;
    Refuse("the folder is published as ", Quoted(earlier.name),
           ", and holds only one table; rename or drop that in Hive, or publish to another folder");
  }

  void FindOld(const std::optional<FolderRecord>& found) {
    if (found) {
      old_ = Claimed(*found, *table_.storage, state_, options_, folder_.location());
      if (old_.commit.number < 0 && old_.adopting) folder_.Disown();
      return;
    }
    const std::vector<std::string> entries = folder_.listing().Entries();
    const auto is_empty_partition = [&](const std::string& entry) {
      return folder_.listing().IsPartition(entry) && folder_.listing().Entries(entry).empty();
    };
    const bool is_registered = registration_ && registration_->table();
    if (!folder_.record() && folder_.HasVersions()) RequireWayBack(is_registered);
    const bool is_empty =
        options_.adopt ? entries.empty() : std::ranges::all_of(entries, is_empty_partition);
    if (is_empty && !is_registered) return;
    if (!is_empty && !options_.adopt) {
      Refuse(folder_.location(), " has no record of zipchain's, and holds ", SomeNames(entries),
             "; choose another folder, or take it over with --adopt, which moves those aside. If "
             "the record was lost, give the flags of the first publish too, such as --current, and "
             "if the table is a backup, first erase again what was erased since");
    }
    old_.shape = is_registered ? ShapeRegistered(table_.context, folder_, *registration_,
                                                 state_.definition, options_)
                               : ShapeFound(table_.context, folder_, state_.definition, options_);
    old_.adopting = options_.adopt;
    for (const std::string& day : DaysAmong(entries, old_.shape)) old_.partitions[day] = {};
  }

  // The files of a folder whose metastore was switched are hidden, so it would pass for a new one.
  void RequireWayBack(bool is_registered) const {
    if (options_.adopt && (is_registered || !options_.columns.empty())) return;
    Refuse(
        folder_.location(), " was published through a metastore, but its record ", kRecordName,
        " is lost; put back a copy, or publish with --adopt and the flags of the first publish. ",
        "Unless --catalog and --name give the table, name its columns with --columns");
  }

  void FindStrays() {
    strays_ = folder_.Strays(next_.shape);
    if (strays_.empty() || adopts()) return;
    Refuse(folder_.location(), " holds ", SomeNames(strays_),
           ", which zipchain did not write and queries would read; move that out of the folder, or "
           "let --adopt move it aside");
  }

  // The partitions in which --with has other values now, or nothing if all must be written again.
  std::optional<std::set<std::string>> Renumbered() const {
    std::set<std::string> days;
    const auto note = [&](std::span<const RowInterval> versions) {
      for (const RowInterval& version : versions)
        days.insert(PartitionOf(state_.time_model(), next_.shape, version.end));
    };
    const bool keeps_files =
        follows_ && old_.commit.number >= state_.reshaped && Extends(next_.shape, old_.shape) &&
        (!next_.shape.shows_notes() || ForEachRenumbered(table_, old_.commit.number, state_, note));
    return keeps_files ? std::optional(days) : std::nullopt;
  }

  bool IsIntact(const std::string& day, const PublishedPartition& partition) const {
    const auto is_stray = [&](const std::string& name) {
      return std::ranges::count(strays_, name) > 0;
    };
    const std::string place = old_.PlaceOf(day);
    const auto goes_aside = [&](const auto& file) {
      return is_stray(place) || is_stray(Child(place, file.first));
    };
    return !partition.files.empty() && std::ranges::none_of(partition.files, goes_aside) &&
           std::ranges::includes(folder_.listing().FilesIn(place), partition.files);
  }

  bool SuitsMetastore(const PublishedPartition& partition) const {
    return !registration_ || (partition.rows && partition.version.empty() != next_.switches());
  }

  void Plan() {
    result_ = {.commit = state_.commit(),
               .partitions_due = old_.due,
               .left_out_columns = LeftOutColumns(state_.definition, next_.shape)};
    const std::optional<std::set<std::string>> renumbered = Renumbered();
    for (size_t i = old_.shape.columns.size(); is_known() && i < next_.shape.columns.size(); ++i)
      result_.added_columns.push_back(next_.shape.columns[i].name);
    for (const auto& [day, digest] :
         PartitionDigests(table_, state_, next_.shape, follows_ ? &old_ : nullptr)) {
      next_.partitions[day] = {digest};
      const auto before = old_.partitions.find(day);
      result_.partitions_due |= before == old_.partitions.end() && next_.shape.hive.partitioned();
      next_.retired.erase(day);
      const bool stays = renumbered && !renumbered->contains(day) &&
                         before != old_.partitions.end() && before->second.digest == digest &&
                         (next_.shape.hive.partitioned() || result_.added_columns.empty());
      if (stays && SuitsMetastore(before->second) && IsIntact(day, before->second)) {
        next_.partitions[day] = before->second;
        ++result_.unchanged;
      } else {
        dirty_.insert(day);
        result_.written.push_back(day.empty() ? "." : FolderOf(day));
      }
    }
    for (const auto& [day, partition] : old_.partitions) {
      if (next_.partitions.contains(day) || day.empty()) continue;
      next_.retired.insert(day);
      result_.removed.push_back(old_.shape.hive.FolderOf(day));
      result_.partitions_due = true;
    }
    result_.partitions_due &= !registration_;
    result_.name = next_.catalog.name;
  }

  // A newer commit alone is not worth a write, unless vacuum could take the one that is recorded.
  bool IsRecordBehind() const {
    FolderRecord same_commit = next_;
    same_commit.commit = old_.commit;
    return EncodeRecord(same_commit) != EncodeRecord(old_) ||
           old_.commit.number < (next_.shape.shows_notes() ? state_.commit() : state_.horizon);
  }

  void Stage() {
    // If the first publish fails, a later one without --columns must not publish the rest.
    // Nor must it take the versions that are left for those of a lost record.
    if (old_.partitions.empty() && !old_.adopting &&
        (!next_.shape.asked.empty() || next_.switches()))
      folder_.Save({.table = next_.table, .shape = {{.asked = next_.shape.asked}}});
    std::map<std::string, std::string> partitions;
    const FolderRecord& model = is_known() ? old_ : next_;
    for (const std::string& day : dirty_) partitions[FolderOf(day)] = model.PlaceOf(day);
    const std::string version = next_.switches() ? Hex(RandomBits()) : "";
    folder_.BeginStaging(partitions,
                         model.PlaceOf(PartitionOf(state_.time_model(), next_.shape, kOpenEnd)),
                         version);
    auto rows = WritePartitions(table_, state_, next_.shape, dirty_, folder_);
    for (const std::string& day : dirty_) {
      PublishedPartition& partition = next_.partitions[day];
      partition.files = folder_.FinishStaging(FolderOf(day));
      partition.rows = rows[FolderOf(day)];
      partition.version = version;
      result_.rows += rows[FolderOf(day)];
    }
    table_.context.CheckInterrupt();
  }

  // The record comes first, so that the metastore never shows a file that it does not list.
  void UpdateMetastore(Registration& registration, bool has_swapped) {
    folder_.PrepareSwitch(next_, next_.forgot != old_.forgot);
    next_.adopting = old_.adopting;
    if (has_swapped || IsRecordBehind()) folder_.Save(next_);
    const std::string saved = EncodeRecord(next_);
    registration.Update(next_, adopts(), [this] {
      if (folder_.LostLease()) Fail("this publish has lost its lease");
    });
    // Until now the table showed them.
    if (next_.switches()) result_.moved_aside = folder_.MoveAside(strays_);
    next_.adopting = false;
    next_.has_table = true;
    folder_.RemoveSuperseded(next_, ParseDuration(next_.catalog.keep));
    if (EncodeRecord(next_) != saved) folder_.Save(next_);
  }

  // It lists no files for the partitions that change, so the next publish would write them again.
  FolderRecord RecordDuringSwap() const {
    FolderRecord record = next_;
    for (const std::string& day : dirty_) record.partitions[day].files.clear();
    for (const auto& [day, partition] : old_.partitions) record.partitions.try_emplace(day);
    record.adopting = old_.adopting;
    record.due = result_.partitions_due;
    return record;
  }

  const TableHandle& table_;
  HiveFolder& folder_;
  PublishOptions options_;
  TableState state_;
  std::optional<Registration> registration_;
  FolderRecord old_;
  FolderRecord next_;
  bool follows_ = false;  // whether the table descends from the commit that the folder shows
  std::vector<std::string> strays_;
  std::set<std::string> dirty_;
  PublishResult result_;
};

}  // namespace

std::optional<PublishResult> TryPublishHive(const TableHandle& table,
                                            const PublishedFolder& destination,
                                            const PublishOptions& options) {
  // The layout says where the lease is, and only under the lease is the layout sure.
  const bool seems_flat = HiveFolder::SeemsFlat(destination, options);
  for (const bool is_flat : {seems_flat, !seems_flat}) {
    HiveFolder folder(table.context, destination, is_flat, options.adopt);
    if (folder.record() && &TargetOf(folder.record()->shape) != HiveTarget()) break;
    try {
      HivePublication publication(table, folder, options, destination.metastore);
      if (folder.HasLeaseFor(publication.shape())) return publication.Run();
    } catch (const Error& error) {
      // The next holder removes what this one has staged, so any step may fail.
      if (error.kind() == ErrorKind::kInterrupted || !folder.LostLease()) throw;
      break;
    }
  }
  return std::nullopt;
}

}  // namespace zipchain
