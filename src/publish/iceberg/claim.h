// Decides whether a publish may write to an Iceberg folder, and keeps the folder's record.
//
// Whatever is in doubt needs --adopt: a record that is lost, a table that its catalog no longer
// has, a snapshot of another writer, a file that nobody accounts for. The record is stored before
// any row, so that no later publish shows a column that was left out.
#pragma once

#include "publish/iceberg/ownership.h"
#include "publish/publish.h"

namespace zipchain::iceberg {

class FolderClaim {
 public:
  // Reads the record, and puts the options on top of it. Asks no catalog.
  FolderClaim(const TableHandle& table, std::shared_ptr<FileTree> tree, PublishOptions options);
  FolderClaim(const FolderClaim&) = delete;
  FolderClaim& operator=(const FolderClaim&) = delete;

  const TableFolder& folder() const { return folder_; }
  const FolderRecord& record() const { return record_; }
  bool is_new() const { return is_new_; }

  // Refuses a folder that is not this table's to write. `head` is the record of the newest
  // snapshot or null, and `files` were listed after `base` was loaded.
  void Check(const TableState& state, const TableMetadata& base, const SnapshotRecord* head,
             const Inventory& files, const CatalogOpener& open_catalog);
  // These two store the record, and give false if another publish has overtaken this one. Save
  // first works out the columns.
  bool Save(const TableState& state);
  bool NoteFirstSnapshot();
  // Whether another publish has changed the record since this one read it.
  bool IsOutdated() const;

 private:
  void TakeFrom(const SnapshotRecord& snapshot);
  void Heed(const SnapshotClaim& claim, const TableState& state, const TableMetadata& base);
  void Recover(const Inventory& files);
  void CheckLostRecord(const TableState& state, const TableMetadata& base, const Inventory& files);
  void CheckTable(const TableState& state, const TableMetadata& base, const SnapshotRecord* head,
                  const CatalogOpener& open_catalog) const;
  void CheckForeignFiles(const TableMetadata& base, const Inventory& files);
  std::optional<FolderRecord> ReadStored() const;
  bool Store(const Lease& lease, const FolderRecord& record);

  const TableHandle& table_;
  std::shared_ptr<FileTree> tree_;
  PublishOptions options_;
  std::string stored_;  // the record as it was read or last written, or nothing
  FolderRecord record_;
  CatalogSettings earlier_;  // before the options
  bool is_new_ = false;      // the folder has no record and no files
  bool has_record_ = false;
  TableFolder folder_;
};

}  // namespace zipchain::iceberg
