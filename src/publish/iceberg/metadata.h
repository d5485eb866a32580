// An Iceberg table's metadata file, and the two kinds of change that a publish makes to it.
//
// Whatever else the file holds, such as another writer's properties and tags, is carried along.
#pragma once

#include <set>

#include "base/fields.h"
#include "publish/iceberg/snapshot_record.h"

namespace zipchain::iceberg {

inline constexpr int kKeptMetadataFiles = 10;  // beside the newest
// In the summary of each snapshot that zipchain makes.
inline constexpr const char* kCommitInSummary = "zipchain.commit";

struct SnapshotInfo : SnapshotId {
  int64_t time = 0;         // in milliseconds
  bool named = false;       // by a tag or a branch other than main, so it never expires
  bool is_foreign = false;  // whether another writer made it
  std::optional<int64_t> parent;
};

// With no `json`, of a table that does not exist yet.
struct TableMetadata {
  Json json;
  std::string file;         // the URI that it was read from
  bool is_damaged = false;  // that file is cut short, so only a new table can follow it
  std::string location;
  int64_t last_sequence = 0;
  int64_t last_update = 0;
  int last_field = 0;
  int schema = 0;                       // the current one's id
  int spec = 0;                         // the id of the one without partitions
  std::vector<SnapshotInfo> snapshots;  // by sequence number
  std::optional<SnapshotId> head;
  std::optional<SnapshotClaim> claim;  // of the head

  // Refuses a table that a publish cannot write.
  static TableMetadata Parse(const std::string& text, const std::string& file);
  static TableMetadata FromJson(Json parsed, const std::string& file);

  bool exists() const { return !json.is_null(); }
  bool Has(int64_t snapshot) const;
  // Of the current schema, or of all that the table has had.
  std::vector<std::string> ColumnNames(bool only_current = false) const;
  // A table property, or nothing.
  std::string Property(const char* name) const;
  // With gc.enabled=false others may share its files, so no snapshot expires and no file goes.
  bool AllowsCleanUp() const { return !SameName(Property("gc.enabled"), "false"); }
  // A schema with these fields, under the id that it has in the table or would get.
  Json SchemaOf(const Json& fields) const;
};

// A new snapshot at the head of main or, with no snapshot, an expiry. An expiry is a commit of its
// own, on a fresh load, since a REST catalog would drop a tag that was made in the meantime.
struct TableChange {
  std::string location;
  Json schema;  // to make current, or null
  int last_field = 0;
  Json snapshot;
  std::set<int64_t> expired;
  std::string comment;  // of a new table
};

// A random one.
std::string NewUuid();
Json NewTableProperties(const TableChange& first);

// The next metadata file, for the catalogs that leave its writing to the client.
Json Applied(const TableMetadata& base, const TableChange& change);

}  // namespace zipchain::iceberg
