#include "publish/hive/publication.h"

#include <algorithm>

#include "base/error.h"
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

class HivePublication {
 public:
  // The table is read under the folder's lease, so that it is never older than what that shows.
  HivePublication(const TableHandle& table, HiveFolder& folder, PublishOptions options)
      : table_(table), folder_(folder), options_(std::move(options)), state_(table_.log().Head()) {
    state_.definition = state_.definition.OrDeclared();
    FindOld();
    // After a backup was put back, the same ids may be of other rows and columns.
    follows_ = Descends(*table_.storage, state_, old_.commit);
    if (!follows_) old_.shape = old_.shape.ByNames();
    next_ = {.table = IdentityOf(state_.definition),
             .commit = CommitId::Of(state_),
             .forgot = LastErasure(*table_.storage, state_),
             .shape = ShapeFor(state_.definition, options_,
                               is_known() ? std::optional(old_.shape) : std::nullopt),
             .retired = old_.retired,
             .unknown = old_.unknown};
  }

  const FolderShape& shape() const { return next_.shape; }

  PublishResult Run() {
    FindStrays();
    Plan();
    if (!dirty_.empty() || !result_.removed.empty() || !strays_.empty() || old_.due ||
        !result_.added_columns.empty()) {
      Stage();
      result_.moved_aside = folder_.Swap(RecordDuringSwap(), result_.removed, strays_);
      folder_.Save(next_);
    } else if (IsRecordBehind()) {
      folder_.Save(next_);
    }
    return result_;
  }

 private:
  bool is_known() const { return !old_.shape.columns.empty(); }
  std::string FolderOf(const std::string& day) const { return next_.shape.hive.FolderOf(day); }

  void FindOld() {
    std::optional<FolderRecord> found = folder_.record();
    PassOverBlank(found, options_);
    if (found) {
      old_ = Claimed(*found, *table_.storage, state_, options_, folder_.location());
      if (old_.commit.number < 0 && old_.adopting) folder_.Disown();
      return;
    }
    const std::vector<std::string> entries = folder_.Entries();
    const auto is_empty_partition = [&](const std::string& entry) {
      return folder_.IsPartition(entry) && folder_.Entries(entry).empty();
    };
    if (options_.adopt ? entries.empty() : std::ranges::all_of(entries, is_empty_partition)) return;
    if (!options_.adopt) {
      Refuse(folder_.location(), " has no record of zipchain's, and holds ", SomeNames(entries),
             "; choose another folder, or take it over with --adopt, which moves those aside. If "
             "the record was lost, give the flags of the first publish too, such as --current, and "
             "if the table is a backup, first erase again what was erased since");
    }
    old_.shape = ShapeFound(table_.context, folder_, state_.definition, options_);
    old_.adopting = true;
    for (const std::string& day : DaysAmong(entries, old_.shape)) old_.partitions[day] = {};
  }

  void FindStrays() {
    strays_ = folder_.Strays(next_.shape);
    if (strays_.empty() || old_.adopting || options_.adopt) return;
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
    const auto goes_aside = [&](const auto& file) {
      return is_stray(FolderOf(day)) || is_stray(Child(FolderOf(day), file.first));
    };
    return !partition.files.empty() && std::ranges::none_of(partition.files, goes_aside) &&
           std::ranges::includes(folder_.FilesIn(FolderOf(day)), partition.files);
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
      if (stays && IsIntact(day, before->second)) {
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
    if (old_.partitions.empty() && !old_.adopting && !next_.shape.asked.empty())
      folder_.Save({.table = next_.table, .shape = {{.asked = next_.shape.asked}}});
    std::vector<std::string> partitions;
    for (const std::string& day : dirty_) partitions.push_back(FolderOf(day));
    folder_.BeginStaging(partitions,
                         FolderOf(PartitionOf(state_.time_model(), next_.shape, kOpenEnd)));
    result_.rows = WritePartitions(table_, state_, next_.shape, dirty_, folder_);
    for (const std::string& day : dirty_)
      next_.partitions[day].files = folder_.FinishStaging(FolderOf(day));
    table_.context.CheckInterrupt();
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
      HivePublication publication(table, folder, options);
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
