// What a published folder knows of itself, in a hidden file: whose it is, the commit that it shows,
// and the files that it must have. docs/format.md describes each field.
#pragma once

#include <map>
#include <set>

#include "publish/catalog_settings.h"
#include "publish/shape.h"
#include "storage/owned_files.h"
#include "table/changes.h"

namespace zipchain {

inline constexpr const char* kOwnFolder = "_zipchain";
inline constexpr const char* kRecordName = "_zipchain/published.json";
inline constexpr const char* kRecordDraft = "_zipchain/published.json.new";
inline constexpr const char* kVersionsFolder = "_zipchain/versions";

inline constexpr int kRecordVersion = 3;

struct PublishedPartition {
  uint64_t digest = 0;                   // of its versions at the record's commit
  std::map<std::string, int64_t> files;  // with their sizes; none while it is being swapped
  std::optional<int64_t> rows;           // release 2 did not count them
  std::string version;  // its folder in kVersionsFolder, or nothing if it is in place
  UnknownFields unknown;
};

struct FolderRecord {
  int version = kRecordVersion;  // that it was read in
  std::string table;             // its identity; a record of version 1 has none, and no commit
  CommitId commit;
  CommitId forgot;  // the last erase, expire or removal that the folder has seen
  FolderShape shape;
  CatalogSettings catalog;
  bool has_table =
      false;  // whether a snapshot has been committed, or a metastore has had the table

  // These are of a Hive folder.
  std::map<std::string, PublishedPartition> partitions;  // by day, or "" in a flat folder
  std::set<std::string> swapping;  // the old and the new files of the partitions being swapped
  std::set<std::string> retired;   // days that had a partition once
  bool adopting = false;           // what is in the folder may still be the user's
  bool due = false;                // a change to the partitions that no run has reported
  bool in_place = false;           // by choice, where there is a catalog or an object store
  // Files that no partition has any more, each with the time since which the metastore has not
  // shown it, in seconds.
  std::map<std::string, int64_t> superseded;

  // These are of an Iceberg folder.
  std::string tag;  // random, and in the name of every file that zipchain writes there
  std::set<std::string> inherited;  // zipchain's files from before the folder had this tag
  int64_t revision = 0;             // counts the times that a publish has changed the record
  // Other writers' files, each with the table's sequence number when it was first seen.
  std::map<std::string, int64_t> foreign;
  UnknownFields unknown;

  // A first publish that failed leaves such a record, only so that its --columns is not lost.
  bool is_blank() const;
  // Whether a partition that changes gets a new folder, to which the metastore is then switched.
  bool switches() const { return !catalog.uri.empty() && !in_place; }
  // Gives the folder of one of the partitions, relative to the published one.
  std::string PlaceOf(const std::string& day) const;
};

// Of the published `folder`. To a publish that may `adopt` it, a damaged record is a lost one.
std::optional<FolderRecord> ReadRecord(FileTree& storage, const std::string& folder,
                                       bool adopt = false, const char* name = kRecordName);
std::string EncodeRecord(const FolderRecord& record);
// Replaces the file in one step. The caller must hold the folder's lease.
void WriteRecord(OwnedFiles& storage, const std::string& folder, const FolderRecord& record);
// Drops a blank record, and gives its columns to `options` unless they name others.
void PassOverBlank(std::optional<FolderRecord>& record, PublishOptions& options);

// A row id means nothing in another table.
std::string IdentityOf(const TableDefinition& definition);
bool IsOf(const FolderRecord& record, const TableDefinition& definition);
// The record as this table may use it. Without --adopt it refuses another table's, and that of a
// folder which has seen an erase that the table has not.
FolderRecord Claimed(FolderRecord record, FileTree& table, const TableState& state,
                     const PublishOptions& options, const std::string& location);
// FolderRecord::forgot for a folder that shows `state`.
CommitId LastErasure(FileTree& table, const TableState& state);
// The record's shape, without its ids if a backup has been put back since, after which they may be
// of other columns.
std::optional<FolderShape> KnownShape(const std::optional<FolderRecord>& record, FileTree& table,
                                      const TableState& state);

}  // namespace zipchain
