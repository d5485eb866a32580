// The files of a folder in Hive's layout: whose each is, and how new ones take the place of old.
//
// One publish at a time works here, under a lease. It stages all its output, and then notes the old
// and the new files in the record as `swapping`. Only then does it touch a partition. So after a
// kill at any point, every file that zipchain wrote is in the record, and any other is a stray.
//
//   out/dt=9999-12-31/part-a.orc                                 1. is renamed to replaced/
//   out/_zipchain/run-7f/new/dt=9999-12-31/part-b.orc            2. is renamed to its place
//   out/_zipchain/run-7f/replaced/dt=9999-12-31/part-a.orc       3. is removed, as a recorded file
//
// A kill between 1 and 2 leaves no partition, and the next publish first renames the old one back.
// A flat folder is one partition, so its work and its lease lie beside it, in `_out.zipchain`.
// Files are swapped one by one where folders cannot be: on an object store, and in a partition that
// holds someone's hidden files, which must stay where they are.
//
// Where a metastore is switched instead, nothing is swapped. A partition is staged where it stays,
//
//   out/_zipchain/versions/7f/dt=9999-12-31/part-b.orc
//
// and its old files are noted as `superseded`, until the queries that may read them have ended.
#pragma once

#include <mutex>

#include "publish/hive/listing.h"

namespace zipchain {

class HiveFolder {
 public:
  // Whether the folder is flat, as far as can be told without the lease.
  static bool SeemsFlat(const PublishedFolder& destination, const PublishOptions& options);

  // Waits for the lease that a folder of this layout has, and clears up after a killed publish.
  HiveFolder(const Context& context, const PublishedFolder& destination, bool is_flat, bool adopt);
  HiveFolder(const HiveFolder&) = delete;
  HiveFolder& operator=(const HiveFolder&) = delete;
  ~HiveFolder();

  const std::optional<FolderRecord>& record() const { return record_; }
  std::string location() const { return files_.Locate(folder_); }
  bool HasLeaseFor(const FolderShape& shape) const;
  bool LostLease() const;

  const HiveListing& listing() const { return listing_; }
  std::vector<std::string> Strays(const FolderShape& shape) const {
    return listing_.Strays(shape.hive, record_ ? &*record_ : nullptr, recorded_);
  }
  bool HasVersions() { return !files_.List(Child(folder_, kVersionsFolder)).empty(); }
  // From now on the recorded files are strays too, since they are of another table.
  void Disown() { recorded_.clear(); }

  // Prepares for these partitions, each with the folder whose permissions it gets. If that is not
  // there, they are those of `open_partition`. With a `version`, they are staged in that one's
  // folder.
  void BeginStaging(const std::map<std::string, std::string>& partitions,
                    const std::string& open_partition, const std::string& version);
  // Safe to call from several threads.
  OutputBytes StageFile(const std::string& partition, const std::string& ending);
  // Makes the partition's staged files durable, and gives their sizes.
  std::map<std::string, int64_t> FinishStaging(const std::string& partition);

  // Puts the staged partitions in their place, removes those of `removed`, and moves `strays` to a
  // new folder beside this one, whose location it gives. `during` is the record for the meantime.
  std::string Swap(FolderRecord during, const std::vector<std::string>& removed,
                   const std::vector<std::string>& strays);
  void Save(const FolderRecord& record) { WriteRecord(files_, folder_, record); }
  std::string MoveAside(const std::vector<std::string>& strays);

  // The steps around a switch of the metastore are in versions.cc. This one keeps what was staged,
  // and notes every other file of zipchain's as superseded. With `forgets`, those are due at once.
  void PrepareSwitch(FolderRecord& record, bool forgets);
  // After the switch, it removes the superseded files that have not been shown for `keep`.
  void RemoveSuperseded(FolderRecord& record, int64_t keep);

 private:
  bool IsRecorded(const std::string& name) const;
  void ReadOwnRecord(bool adopt);
  std::vector<std::string> Runs();
  void UndoHalfSwaps();
  void ClearRun(const std::string& run);
  void PutBack(const std::string& from, const std::string& to);
  void FindPartFiles(const std::string& place, std::set<std::string>& found);
  bool SwapsWhole(const std::string& partition);
  void SwapPartition(const std::string& partition, const FolderRecord& during);
  std::string Staged(const std::string& name) const { return Child(staging_, name); }

  OwnedFiles files_;  // the folder's parent
  std::string folder_;
  HiveListing listing_;
  std::string work_;  // holds the lease, and a folder for each run
  std::string run_;
  std::string staging_;  // what is in it goes with this object
  std::unique_ptr<Lease> lease_;
  std::unique_ptr<Lease> first_lease_;  // that of any other layout, while the folder has no record
  std::optional<FolderRecord> record_;
  std::set<std::string> recorded_;  // the data files that zipchain wrote, relative to the folder

  struct StagedPartition {
    std::string model;  // the file whose permissions its files get
    std::vector<std::string> files;
  };
  std::mutex mutex_;
  std::map<std::string, StagedPartition> staged_;
};

}  // namespace zipchain
