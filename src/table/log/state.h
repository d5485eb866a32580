// A table at one commit: the content of a log entry. docs/format.md describes each field.
//
// These types are the log's own. Each keeps the fields that it does not know, so that a commit
// never loses what a later release stored. What cannot be carried along unread is a named feature.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/bounds.h"
#include "history/statement.h"
#include "storage/sealed.h"
#include "table/definition.h"

namespace zipchain {

inline constexpr int kFormat = 3;

// A Parquet file of rows, or one of ends.
struct RowsFile : FileRef {
  int64_t count = 0;
  Bounds<RowId> rows;
  Bounds<Instant> starts;  // these two leave out empty intervals
  Bounds<Instant> ends;
  // Whether its row groups are bounded in decoded bytes. Release 1 counted a dictionary once.
  bool bounded = false;
  // Among the stamps: the commit of all its entries, or 0 if each has its own in place of an end.
  int64_t stamp = 0;
  UnknownFields unknown;

  bool MayOverlap(const Period& period) const {
    return !starts.empty() && period.Overlaps(starts.least, ends.most);
  }
};

// A file of statements, sorted by key hash.
struct RunFile : FileRef {
  int64_t count = 0;
  Bounds<uint64_t> hashes;
  Bounds<LoadId> loads;
  Bounds<Instant> instants;
  Bounds<RowId> rows;        // leaves out deletions
  bool partial = false;      // whether a statement is; only then has each record a byte for that
  bool overwritten = false;  // whether a statement has a second fingerprint
  Bounds<PartId> parts;      // empty if none has a part
  Bounds<int64_t> timings;   // these two are the words of a Timing, and empty if none has one
  Bounds<uint64_t> timing_flags;
  UnknownFields unknown;
};

// Files whose ranges of key hash follow one another.
using IndexRun = std::vector<RunFile>;

// How far a source had been read with a load: a cursor's watermark, or the place in a log. It is in
// the load, so that whatever takes the load away takes the position back too.
using SourcePosition = std::map<std::string, std::string>;

struct Load {
  LoadId id = 0;
  Instant date = 0;
  bool snapshot = false;
  bool amendment = false;
  bool skipped_unchanged = false;
  int64_t statements = 0;  // that the input made, stored or not
  uint64_t digest = 0;     // of those, in any order
  Bounds<Instant> instants;
  uint64_t uncompared_digest = 0;  // of their --no-compare columns
  bool of_part = false;
  std::string name;  // of the part, or else of the batch
  // Of the names, sizes and times of its files, if run or backfill loaded it, or of what it asked a
  // database.
  uint64_t input_fingerprint = 0;
  std::optional<Instant> taken_at;  // of a snapshot
  bool timed = false;               // whether it is a snapshot whose rows have their own times
  SourcePosition position;
  uint64_t settings_fingerprint = 0;  // if run loaded it
  UnknownFields unknown;

  // The instant of its rows that have no time of their own.
  Instant instant(const TimeModel& time_model) const {
    return taken_at.value_or(time_model.InstantOfDate(date));
  }

  LoadRole role() const {
    if (amendment) return LoadRole::kAmendment;
    if (of_part) return LoadRole::kPart;
    return name.empty() ? LoadRole::kPlain : LoadRole::kBatch;
  }
  LoadRank rank() const { return {date, role(), name, id}; }
};

// The two lists that grow with the commits.
struct Ledger {
  std::vector<Load> loads;  // by rank
  std::vector<RowsFile> rows;
  UnknownFields unknown;
};

// An older part of the ledger, in a file that a new day does not read. See archive.h.
struct Archive : FileRef {
  int64_t lines = 0;
  Bounds<Instant> dates;  // these four are of its loads
  Instant last_snapshot = kMinInstant;
  Bounds<int64_t> ids;
  std::optional<Instant> last_instant;
  UnknownFields unknown;

  // Whether it is an archive of loads of format 3. Older ones list rows files too.
  bool is_paged() const { return !ids.empty(); }
};

// It is written only by a commit that changes the definition.
struct DefinitionFile : FileRef {
  uint64_t digest = 0;  // of its text
  UnknownFields unknown;

  bool empty() const { return name.empty(); }
};

// What is kept of some commits whose entries are gone. See summaries.h.
struct SummariesFile : FileRef {
  Bounds<int64_t> commits;
  UnknownFields unknown;

  int64_t count() const { return commits.most - commits.least + 1; }
};

struct CommitSummary {
  int64_t commit = 0;
  std::string operation;
  std::string date;
  std::string detail;
  std::string time;
  int64_t loads_dropped = 0;
  std::map<std::string, int64_t> counts;
  std::vector<std::string> added_columns;
  std::vector<std::string> omitted_columns;
  std::vector<std::string> widened_columns;
  std::string time_zone_set;
  // These two are 0 before format 3. The first is `time` in microseconds, and always grows.
  int64_t committed_at = 0;
  RowId next_row = 0;
};

// What erase, expire and alter have left behind.
struct Erasures {
  int64_t commit = 0;     // the last that forgot values; the files of earlier ones may hold them
  std::string operation;  // of that commit
  // The oldest commit that may still be read or restored. An expire or a removal moves it, and an
  // erase does not, since its keys can be taken out of any earlier commit.
  int64_t oldest_readable = 0;
  IndexRun erased;  // see ErasedKeys
  std::optional<Instant> expired_before;
  UnknownFields unknown;

  bool empty() const { return commit == 0; }
};

// What a reader of an earlier commit must not see, since it has been erased by now. Both are
// sorted.
struct ErasedSince {
  std::vector<KeyHash> keys;
  std::vector<RowId> rows;
};

struct TableState {
  CommitSummary summary;
  // Random, so with the number it tells this commit from any other, even after a backup is put
  // back.
  std::string writer;
  std::set<std::string> reader_features;
  std::set<std::string> writer_features;
  TableDefinition definition;
  DefinitionFile definition_file;  // empty if the entry holds the definition itself

  // A commit hands out none of these twice, even after a restore.
  int next_column = 1;
  LoadId next_load = 1;
  RowId next_row = 0;

  int64_t horizon = 0;     // the oldest commit that vacuum has left whole
  int64_t generation = 0;  // counts the commits that staged work cannot be rebased over
  int64_t vacuums = 0;     // counts those of them that are vacuums of format 3
  int64_t upgraded = 0;    // the first commit of format 3, if the table began in an older one
  std::vector<SummariesFile> summaries;  // from commit 0 on; only those of the newest commit stay
  int64_t open_versions = 0;
  int64_t versions = 0;

  Ledger recent;
  std::vector<Archive> archives;       // of loads, oldest first
  std::vector<Archive> rows_archives;  // of rows files, oldest first
  std::vector<RowsFile> ends;          // oldest first; a later one overrules
  std::vector<RowsFile> stamps;        // likewise; see ends.h
  std::vector<IndexRun> runs;          // oldest first
  // Holds the statements up to `cold_until` that a later load has no need of.
  IndexRun cold;
  Instant cold_until = kMinInstant;
  std::vector<LoadId> dropped;  // sorted; archives and runs may still hold them
  Erasures forgotten;
  // The digests of the loads below this id were worked out again from what is stored of them.
  LoadId recounted_loads = 0;
  int64_t reshaped = 0;  // the last commit after which the same row shows other values
  // Of any load that the table has ever had. Older formats lack it; see NewestDateEver.
  std::optional<Instant> newest_date;
  UnknownFields unknown;
  // Not stored. ReadCommit sets it, and scans and the index leave those keys out.
  std::shared_ptr<const ErasedSince> erased_since;

  int64_t commit() const { return summary.commit; }
  // The entries below this commit are in `summaries`, and vacuum removes them.
  int64_t boundary() const { return summaries.empty() ? 0 : summaries.back().commits.most + 1; }
  // Counts the compactions, rewrites and restores, and the vacuums of older formats.
  int64_t rewrites() const { return generation - vacuums; }
  const TimeModel& time_model() const { return definition.time_model; }
  // The last instant at which no statement may come or go.
  Instant frozen_until() const {
    return forgotten.expired_before ? time_model().InstantOfDate(*forgotten.expired_before)
                                    : kMinInstant;
  }
};

int64_t CountOf(const IndexRun& run);
// Of the cold run and of all others.
std::vector<RunFile> IndexFilesOf(const TableState& state);
// A statement's share in Load::digest. That of a snapshot leaves out its one instant, so that an
// import can carry a row's share from day to day.
// A partial row counts by the hash of what it `said`, which no completion changes.
uint64_t DigestOf(const Statement& statement, bool of_snapshot = false,
                  std::optional<uint64_t> said = {});

// Adds the features that the state has begun to use.
void NoteFeatures(TableState& state);
// Refuses, by its name, a feature that a program must know to commit on this state.
void RequireWritable(const TableState& state, const std::string& location);

// These throw if the text is damaged or of a newer format; `location` goes into the message.
// A state that has a `definition_file` is encoded and decoded without its definition.
std::string EncodeState(const TableState& state);
TableState DecodeState(std::string_view text, const std::string& location);
std::string EncodeDefinition(const TableDefinition& definition);
TableDefinition DecodeDefinition(std::string_view text, const std::string& location);
std::string EncodeSummary(const CommitSummary& summary);
CommitSummary DecodeSummary(std::string_view text);
std::string EncodeLedger(const Ledger& ledger);
Ledger DecodeLedger(std::string_view text);

}  // namespace zipchain
