#include "publish/hive/folder.h"

#include <arrow/io/interfaces.h>

#include <algorithm>

#include "base/error.h"
#include "publish/hive/registration.h"
#include "storage/lease.h"

namespace zipchain {
namespace {

constexpr std::string_view kRunPrefix = "run-";
constexpr const char* kReplaced = "replaced";
// Release 2 kept a record of this name beside a folder while it swapped it whole.
constexpr const char* kRecordBeside = "published.json";

std::string Beside(const std::string& folder) { return Cat("_", folder, ".zipchain"); }

// The rest of the path, if it lies in `folder`.
std::optional<std::string> Below(const std::string& folder, const std::string& path) {
  if (!path.starts_with(folder + "/")) return std::nullopt;
  return path.substr(folder.size() + 1);
}

bool IsNeverNeeded(const std::string& /*name*/) { return false; }

}  // namespace

bool HiveFolder::SeemsFlat(const PublishedFolder& destination, const PublishOptions& options) {
  FileTree& parent = *destination.parent;
  if (!parent.SwapsFolders()) return false;
  const auto record = ReadRecord(parent, destination.name, options.adopt);
  if (record && !record->is_blank()) return !record->shape.hive.partitioned();
  return options.layout == kLayoutWords[Layout::kFlat] ||
         !parent.List(Beside(destination.name)).empty();
}

HiveFolder::HiveFolder(const Context& context, const PublishedFolder& destination, bool is_flat,
                       bool adopt)
    : files_(destination.parent, [this](const std::string& name) { return IsRecorded(name); }),
      folder_(destination.name),
      listing_(destination),
      work_(is_flat ? Beside(folder_) : Child(folder_, kOwnFolder)),
      lease_(AwaitLease(context, files_, work_)) {
  files_.DependOn(lease_.get());
  UndoHalfSwaps();
  ReadOwnRecord(adopt);
  if (is_flat && (!record_ || record_->is_blank())) {
    first_lease_ = AwaitLease(context, files_, Child(folder_, kOwnFolder));
    ReadOwnRecord(adopt);
  }
  for (const std::string& run : Runs()) ClearRun(run);
}

HiveFolder::~HiveFolder() {
  BestEffort([&] {
    // A publish that has lost its lease still clears up what it staged, which is its alone.
    files_.DependOn(nullptr);
    if (!staging_.empty()) files_.SweepTree(Staged(""), IsNeverNeeded);
    if (!run_.empty()) files_.RemoveEmptyFolder(run_);
    lease_.reset();
    if (work_ == Beside(folder_)) files_.RemoveEmptyFolder(work_);
  });
}

bool HiveFolder::HasLeaseFor(const FolderShape& shape) const {
  return (work_ == Beside(folder_)) == (!shape.hive.partitioned() && files_.SwapsFolders());
}

bool HiveFolder::LostLease() const { return !lease_->IsHeld(); }

bool HiveFolder::IsRecorded(const std::string& name) const {
  const auto is_in_record = [&](const std::string& path) {
    return path == kRecordName || path == kRecordDraft || recorded_.contains(path);
  };
  if (name == Child(Beside(folder_), kRecordBeside)) return true;
  if (const auto in_work = Below(work_, name); in_work && in_work->starts_with(kRunPrefix)) {
    // All that a run staged is zipchain's. In what it replaced, someone may just have put a file.
    const auto replaced = Below(Child(in_work->substr(0, in_work->find('/')), kReplaced), *in_work);
    return !replaced || is_in_record(*replaced);
  }
  if (Below(Child(folder_, kVersionsFolder), name) &&
      IsPartFileName(name.substr(name.rfind('/') + 1)))
    return true;
  const auto in_folder = Below(folder_, name);
  return in_folder && is_in_record(*in_folder);
}

void HiveFolder::ReadOwnRecord(bool adopt) {
  record_ = ReadRecord(files_, folder_, adopt);
  if (!record_ && work_ == Beside(folder_))
    record_ = ReadRecord(files_, work_, adopt, kRecordBeside);
  if (record_) recorded_ = listing_.RecordedIn(*record_);
}

std::vector<std::string> HiveFolder::Runs() {
  std::vector<std::string> runs;
  for (const std::string& name : files_.List(work_)) {
    if (name.starts_with(kRunPrefix)) runs.push_back(Child(work_, name));
  }
  return runs;
}

void HiveFolder::UndoHalfSwaps() {
  for (const std::string& run : Runs()) {
    const std::string replaced = Child(run, kReplaced);
    std::vector<std::string> partitions = files_.List(replaced);
    if (work_ == Beside(folder_) && !partitions.empty()) partitions = {""};
    for (const std::string& partition : partitions) {
      // A folder may have been made since, only to hold a lease or by an engine.
      files_.RemoveEmptyFolder(Child(folder_, partition));
      if (!files_.Stat(Child(folder_, partition)))
        files_.Move(Child(replaced, partition), Child(folder_, partition));
    }
  }
}

void HiveFolder::ClearRun(const std::string& run) {
  files_.SweepTree(run, IsNeverNeeded);
  if (files_.Stat(Child(run, kReplaced))) {
    PutBack(Child(run, kReplaced), folder_);
    files_.RemoveEmptyFolder(run);
  }
  files_.SyncFolder(work_);
}

void HiveFolder::PutBack(const std::string& from, const std::string& to) {
  if (!files_.Stat(to)) return files_.Move(from, to);
  for (const std::string& name : files_.List(from)) PutBack(Child(from, name), Child(to, name));
  files_.RemoveEmptyFolder(from);
}

void HiveFolder::BeginStaging(const std::map<std::string, std::string>& partitions,
                              const std::string& open_partition, const std::string& version) {
  if (version.empty()) run_ = Child(work_, Cat(kRunPrefix, Hex(RandomBits())));
  staging_ = version.empty() ? Child(run_, "new") : Child(Child(folder_, kVersionsFolder), version);
  // An object store has no permissions to keep, and each look costs a request.
  if (files_.SwapsFolders() && !version.empty()) {
    // Whoever may read the folder must get through these.
    for (const char* above : {kOwnFolder, kVersionsFolder, kEmptyFolder})
      files_.MakeFolderLike(Child(folder_, above), folder_);
  }
  if (files_.SwapsFolders()) {
    const auto flat = partitions.find("");
    files_.MakeFolderLike(Staged(""), Child(folder_, flat == partitions.end() ? "" : flat->second));
  }
  for (const auto& [partition, old] : partitions) {
    StagedPartition& staged = staged_[partition];
    if (!files_.SwapsFolders()) continue;
    const std::string like = files_.Stat(Child(folder_, old)) ? old : open_partition;
    if (!partition.empty()) files_.MakeFolderLike(Staged(partition), Child(folder_, like));
    for (const std::string& name : listing_.Entries(like)) {
      const std::string path = Child(Child(folder_, like), name);
      if (staged.model.empty() && !files_.Stat(path).value_or(FileInfo()).is_folder)
        staged.model = path;
    }
  }
}

OutputBytes HiveFolder::StageFile(const std::string& partition, const std::string& ending) {
  // A new name makes an engine that has cached the old file fail, not misread.
  const std::string name = Cat(kPartPrefix, Hex(RandomBits()), ".", ending);
  std::unique_lock lock(mutex_);
  StagedPartition& staged = staged_.at(partition);
  staged.files.push_back(name);
  lock.unlock();
  const std::string path = Staged(Child(partition, name));
  return staged.model.empty() ? files_.Create(path) : files_.CreateLike(path, staged.model);
}

std::map<std::string, int64_t> HiveFolder::FinishStaging(const std::string& partition) {
  files_.SyncFolder(Staged(partition));
  std::map<std::string, int64_t> sizes;
  for (const std::string& name : staged_.at(partition).files) {
    const auto info = files_.Stat(Staged(Child(partition, name)));
    if (!info) Fail(files_.Locate(Staged(Child(partition, name))), " has gone; publish again");
    sizes[name] = info->bytes;
  }
  return sizes;
}

std::string HiveFolder::Swap(FolderRecord during, const std::vector<std::string>& removed,
                             const std::vector<std::string>& strays) {
  for (const std::string& file : recorded_) {
    if (staged_.contains(Parent(file)) || std::ranges::count(removed, Parent(file)) > 0)
      during.swapping.insert(file);
  }
  for (const auto& [partition, staged] : staged_) {
    for (const std::string& name : staged.files) during.swapping.insert(Child(partition, name));
  }
  recorded_.insert(during.swapping.begin(), during.swapping.end());
  Save(during);

  std::string aside = MoveAside(strays);
  for (const std::string& partition : removed) SwapPartition(partition, during);
  for (const auto& [partition, staged] : staged_) SwapPartition(partition, during);
  files_.SyncFolder(folder_);
  ClearRun(run_);
  if (work_ == Beside(folder_))
    files_.Sweep(work_, [&](const std::string& name) { return !name.ends_with(kRecordBeside); });
  run_.clear();
  staging_.clear();
  return aside;
}

std::string HiveFolder::MoveAside(const std::vector<std::string>& strays) {
  if (strays.empty()) return "";
  const std::string aside = Cat(folder_, ".before-zipchain-", Hex(RandomBits()).substr(0, 8));
  files_.MakeFolderLike(aside, folder_);
  for (const std::string& name : strays) {
    if (const std::string partition = Parent(name); !partition.empty())
      files_.MakeFolderLike(Child(aside, partition), Child(folder_, partition));
    files_.Move(Child(folder_, name), Child(aside, name));
    files_.SyncFolder(Child(aside, Parent(name)));
  }
  return files_.Locate(aside);
}

bool HiveFolder::SwapsWhole(const std::string& partition) {
  if (!files_.SwapsFolders() || first_lease_) return false;
  return std::ranges::all_of(files_.List(Child(folder_, partition)), [&](const std::string& name) {
    return recorded_.contains(Child(partition, name)) ||
           (partition.empty() && name == kOwnFolder &&
            files_.List(Child(folder_, name)).size() == 1);
  });
}

void HiveFolder::SwapPartition(const std::string& partition, const FolderRecord& during) {
  const std::string place = Child(folder_, partition);
  const auto staged = staged_.find(partition);
  if (!SwapsWhole(partition)) {
    // For a moment a query lacks rows. The other order would give it some twice.
    files_.Sweep(place, IsNeverNeeded);
    if (staged == staged_.end()) return files_.RemoveEmptyFolder(place);
    for (const std::string& name : staged->second.files)
      files_.Move(Staged(Child(partition, name)), Child(place, name));
    return files_.SyncFolder(place);
  }
  if (partition.empty()) {
    files_.MakeFolderLike(Staged(kOwnFolder), Child(folder_, kOwnFolder));
    const OutputBytes copy = files_.CreateLike(Staged(kRecordName), Child(folder_, kRecordName));
    Check(copy->Write(EncodeRecord(during)));
    Check(copy->Close());
    files_.SyncFolder(Staged(kOwnFolder));
  }
  if (files_.Stat(place)) files_.Move(place, Child(Child(run_, kReplaced), partition));
  if (staged != staged_.end()) files_.Move(Staged(partition), place);
  if (partition.empty()) files_.SyncFolder("");
}

}  // namespace zipchain
