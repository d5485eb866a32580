#include "publish/hive/publication.h"

#include <algorithm>

#include "base/error.h"
#include "publish/hive/adoption.h"
#include "publish/hive/partitions.h"
#include "query/numbering.h"

namespace zipchain {
namespace {

std::set<std::string> LeftOutNames(const FolderShape& shape) {
  std::set<std::string> names;
  for (const LeftOutColumn& column : shape.left_out)
    names.insert(column.names.begin(), column.names.end());
  return names;
}

// Whether files of the old shape can stay beside files of the new.
bool Extends(const FolderShape& now, const FolderShape& old) {
  const auto same = [](const auto& a, const auto& b) {
    return a.name == b.name && a.type == b.type;
  };
  // The old files lack the values of a column that was left out then.
  return now.derived() == old.derived() && now.reader == old.reader &&
         now.time_zone == old.time_zone &&
         std::ranges::mismatch(old.columns, now.columns, same).in1 == old.columns.end() &&
         std::ranges::includes(LeftOutNames(now), LeftOutNames(old));
}

class HivePublication {
 public:
  HivePublication(TableHandle table, const PublishedFolder& destination)
      : table_(std::move(table)),
        state_(ReadNewest(*table_.storage)),
        parent_(destination.parent),
        storage_(*parent_),
        folder_(destination.name),
        beside_(Cat("_", folder_, ".zipchain")) {
    state_.definition = state_.definition.OrDeclared();
  }

  PublishResult Run(const PublishOptions& options) {
    Plan(options);
    if (!dirty_.empty() || !result_.removed.empty() || old_.due || !result_.added_columns.empty()) {
      const bool whole = old_.adopting || !next_.shape.partitioned();
      work_ = whole ? beside_ : Child(folder_, kOwnFolder);
      Stage(whole);
      whole ? SwapWhole() : SwapPartitions();
    } else if (LeftOutNames(next_.shape) != LeftOutNames(old_.shape) ||
               old_.commit.number <
                   (next_.shape.shows_notes() ? state_.commit() : state_.horizon)) {
      WriteRecord(storage_, Child(folder_, kRecordName), next_);
    }
    storage_.Remove(beside_);
    RemoveStaged(Child(folder_, kOwnFolder));
    return result_;
  }

 private:
  std::string Pending() const { return Child(beside_, "published.json"); }

  void FindOld(const PublishOptions& options) {
    // A store that renames file by file may have left a mixture, whatever its record says.
    std::optional<FolderRecord> found = ReadRecord(storage_, Pending());
    if (!found) found = ReadRecord(storage_, Child(folder_, kRecordName));
    std::vector<std::string> entries = storage_.List(folder_);
    std::erase_if(entries, IsHidden);
    if (found) found = Claimed(*found, state_.definition, options.adopt, storage_.Locate(folder_));
    if (found || entries.empty()) {
      if (found) old_ = *found;
      return;
    }
    if (!options.adopt) {
      Refuse(storage_.Locate(folder_),
             " has files that zipchain did not write; choose another folder, or take it over with "
             "--adopt, ",
             "which moves them aside");
    }
    old_.shape =
        ShapeFound(table_.context, storage_.Locate(folder_), entries, state_.definition, options);
    old_.adopting = true;
    for (const std::string& day : DaysAmong(entries, old_.shape)) old_.partitions[day] = {};
  }

  std::string FolderOf(const std::string& day) const { return next_.shape.FolderOf(day); }

  // Those that an engine reads, with their sizes.
  std::map<std::string, int64_t> FilesIn(const std::string& folder) const {
    std::map<std::string, int64_t> files;
    for (const std::string& name : storage_.List(folder)) {
      if (!IsHidden(name))
        files[name] = storage_.Stat(Child(folder, name)).value_or(FileInfo()).bytes;
    }
    return files;
  }

  void Plan(const PublishOptions& options) {
    FindOld(options);
    const bool known = !old_.shape.columns.empty();
    // After a backup was put back, the same ids may be of other rows and columns.
    const bool follows = Descends(*table_.storage, state_, old_.commit);
    if (!follows) old_.shape = old_.shape.ByNames();
    next_ = {.table = IdentityOf(state_.definition),
             .commit = CommitId::Of(state_),
             .shape = ShapeFor(state_.definition, options,
                               known ? std::optional(old_.shape) : std::nullopt),
             .retired = old_.retired,
             .unknown = old_.unknown};
    result_ = {.commit = state_.commit(), .partitions_due = old_.due};
    bool keeps_files =
        follows && old_.commit.number >= state_.reshaped && Extends(next_.shape, old_.shape);
    std::set<std::string> renumbered;
    if (keeps_files && next_.shape.shows_notes()) {
      keeps_files = ForEachRenumbered(
          table_, old_.commit.number, state_, [&](std::span<const Span> versions) {
            for (const Span& version : versions)
              renumbered.insert(PartitionOf(state_.timeline(), next_.shape, version.end));
          });
    }
    for (size_t i = old_.shape.columns.size(); known && i < next_.shape.columns.size(); ++i) {
      result_.added_columns.push_back(next_.shape.columns[i].name);
    }
    for (const auto& [day, digest] :
         PartitionDigests(table_, state_, next_.shape, follows ? &old_ : nullptr)) {
      next_.partitions[day] = {digest};
      const auto before = old_.partitions.find(day);
      result_.partitions_due |= before == old_.partitions.end() && next_.shape.partitioned();
      next_.retired.erase(day);
      const bool stays = keeps_files && !renumbered.contains(day) &&
                         before != old_.partitions.end() && before->second.digest == digest &&
                         (next_.shape.partitioned() || result_.added_columns.empty());
      if (stays && !before->second.files.empty() &&
          before->second.files == FilesIn(Child(folder_, FolderOf(day)))) {
        next_.partitions[day] = before->second;
        ++result_.unchanged;
      } else {
        dirty_.insert(day);
        result_.written.push_back(day.empty() ? "." : FolderOf(day));
      }
    }
    for (const auto& [day, partition] : old_.partitions) {
      if (next_.partitions.contains(day)) continue;
      next_.retired.insert(day);
      result_.removed.push_back(old_.shape.FolderOf(day));
      result_.partitions_due = true;
    }
  }

  void RemoveStaged(const std::string& work) {
    for (const std::string& name : storage_.List(work)) {
      if (name.starts_with("run-")) storage_.Remove(Child(work, name));
    }
  }

  void Stage(bool whole) {
    RemoveStaged(work_);
    run_ = Child(work_, "run-" + Hex(RandomBits()));
    StagedFiles cleanup(parent_, 0);
    cleanup.Adopt(run_);
    const std::string sign = Child(run_, "running");
    storage_.Write(sign, "");
    result_.rows =
        WritePartitions(table_, state_, next_.shape, dirty_, storage_, Child(run_, "new"));
    for (const std::string& day : dirty_)
      next_.partitions[day].files = FilesIn(Child(Child(run_, "new"), FolderOf(day)));
    if (whole) WriteRecord(storage_, Child(Child(run_, "new"), kRecordName), next_);
    table_.context.CheckInterrupt();
    if (!storage_.Stat(sign))
      Fail("another publish to ", storage_.Locate(folder_),
           " began meanwhile; this one changed nothing");
    cleanup.Keep();
  }

  FolderRecord Unsettled() const {
    FolderRecord record = next_;
    for (const std::string& day : dirty_) record.partitions[day].files.clear();
    for (const auto& [day, partition] : old_.partitions) record.partitions.try_emplace(day);
    record.adopting = old_.adopting;
    record.due = result_.partitions_due;
    return record;
  }

  void MoveAway(const std::string& name, const std::string& to) {
    if (storage_.Stat(name)) storage_.Rename(name, to);
  }

  void SwapWhole() {
    WriteRecord(storage_, Pending(), Unsettled());
    if (old_.adopting && storage_.Stat(folder_)) {
      const std::string aside = Cat(folder_, ".before-zipchain-", Hex(RandomBits()).substr(0, 8));
      storage_.Rename(folder_, aside);
      result_.moved_aside = storage_.Locate(aside);
    }
    MoveAway(folder_, Child(run_, "old"));
    storage_.Rename(Child(run_, "new"), folder_);
    storage_.SyncFolder("");
  }

  void SwapPartitions() {
    WriteRecord(storage_, Child(folder_, kRecordName), Unsettled());
    for (const std::string& name : result_.removed)
      MoveAway(Child(folder_, name), Child(run_, name));
    for (const std::string& name : result_.written) {
      MoveAway(Child(folder_, name), Child(run_, name));
      storage_.Rename(Child(Child(run_, "new"), name), Child(folder_, name));
    }
    storage_.SyncFolder(folder_);
    WriteRecord(storage_, Child(folder_, kRecordName), next_);
  }

  TableHandle table_;
  TableState state_;
  std::shared_ptr<FileTree> parent_;
  FileTree& storage_;
  std::string folder_;
  std::string beside_;  // where a whole folder is staged
  std::string work_;
  std::string run_;
  FolderRecord old_;
  FolderRecord next_;
  std::set<std::string> dirty_;
  PublishResult result_;
};

}  // namespace

PublishResult PublishHive(const TableHandle& table, const PublishedFolder& destination,
                          const PublishOptions& options) {
  return HivePublication(table, destination).Run(options);
}

}  // namespace zipchain
