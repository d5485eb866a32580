// What zipchain knows of one Iceberg snapshot that it made, in a hidden file named after it. So the
// catalog's commit settles this too, and no manifest is ever read back.
//
// Files are named relative to the folder. Each name starts with the sequence number of the snapshot
// that it was written for.
#pragma once

#include <map>

#include "publish/mirror/files.h"
#include "publish/record.h"

namespace zipchain::iceberg {

// A snapshot that stands for those which have left the table's list early; see retention.h.
struct TimeMark : SnapshotId {
  int64_t time = 0;  // in milliseconds
};

struct SnapshotRecord : MirroredFiles {
  std::string schema;  // Iceberg's fields, as JSON, one for each of the shape's columns
  std::map<std::string, int64_t> manifests;  // and their list, with their sizes
  std::vector<TimeMark> marks;               // oldest first
  // Snapshots below this sequence number hold values that are forgotten or left out by now.
  int64_t clean_from = 0;
  // These three are copies from the folder's record. With the shape, they stand in for one that is
  // lost, or was put back from a backup.
  CatalogSettings settings;
  CommitId forgot;
  int64_t revision = 0;  // 0 if release 2 made the snapshot
  UnknownFields unknown;

  // All that the snapshot needs but this record, with their sizes.
  std::map<std::string, int64_t> Files() const;
};

// What a snapshot's summary repeats of its record, so that the table itself tells whose it is and
// what it may show. The records may lie in the zipchain table, and go back in time with that.
struct SnapshotClaim {
  std::string table;
  CommitId forgot;
  int64_t revision = 0;
  bool current = false;
  bool is_narrowed = false;  // by --columns
};

inline constexpr const char* kClaimInSummary = "zipchain.claim";
std::string EncodeClaim(const SnapshotRecord& record);
// Gives nothing for a text that is none.
std::optional<SnapshotClaim> DecodeClaim(const std::string& text);

// Gives one of its files that is missing or has another size, or nothing.
std::string DamagedFileOf(const Context& context, FileTree& folder, const SnapshotRecord& record);

std::string RecordName(SnapshotId snapshot);
// Nothing if the snapshot is another writer's, or its record is lost or damaged.
std::optional<SnapshotRecord> ReadSnapshotRecord(FileTree& folder, SnapshotId snapshot);
std::string EncodeSnapshotRecord(const SnapshotRecord& record);

// Reads each record of a folder once.
class SnapshotRecords {
 public:
  explicit SnapshotRecords(FileTree& folder) : folder_(folder) {}

  // Null where ReadSnapshotRecord gives nothing.
  const SnapshotRecord* Find(SnapshotId snapshot);
  void Add(SnapshotId snapshot, SnapshotRecord record) { known_[snapshot.id] = std::move(record); }

 private:
  FileTree& folder_;
  std::map<int64_t, SnapshotRecord> known_;
};

}  // namespace zipchain::iceberg
