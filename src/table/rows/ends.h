// Ends overrule the interval that a row was stored with. An entry (row, start, end) gives the
// version of that row and start another end, adds it, or, where start and end are equal, takes it
// away.
//
// Stamps tell which commit last wrote an entry for a version, and outlive compaction. A commit
// writes none: it lists its files of ends as stamps too, with its number. Only when stamps are
// merged do they get files of their own, whose entries are (row, start, commit).
#pragma once

#include "base/cache.h"
#include "sort/record_sorter.h"
#include "table/log/log.h"
#include "table/rows/rows_file_reader.h"

namespace zipchain {

// Opens files when they are first needed. Safe to share between threads.
class EndsReader {
 public:
  EndsReader(TableHandle table, std::vector<RowsFile> files);

  // The newest entries for the rows of `stored`. Both lists are sorted.
  std::vector<RowInterval> Of(std::span<const RowInterval> stored) const;
  // Whether an entry may put one of these rows in force during the period.
  bool MayOverlap(Bounds<RowId> rows, const Period& period) const;

 private:
  std::shared_ptr<const RowsFileReader> Open(size_t file) const;
  std::shared_ptr<const std::vector<RowInterval>> Entries(size_t file, const RowsFileReader& reader,
                                                          int group) const;

  TableHandle table_;
  std::vector<RowsFile> files_;
  mutable Cache<size_t, RowsFileReader> readers_;
  mutable Cache<std::pair<size_t, int>, std::vector<RowInterval>> groups_;
};

// Replaces `versions` with those of one stored row, in order, and takes that row's entries from the
// front of `ends`.
void VersionsOf(const RowInterval& stored, std::span<const RowInterval>& ends,
                std::vector<RowInterval>& versions);

// Takes entries in any order, no two with the same row and start.
class EndsWriter {
 public:
  EndsWriter(const Context& context, StagedFiles& staging)
      : context_(context), staging_(staging), entries_(context, context.memory().side_sort()) {}

  void Add(std::span<const RowInterval> entries) { entries_.Add(0, entries); }
  // One file, or none.
  std::vector<RowsFile> Finish();

 private:
  Context context_;
  StagedFiles& staging_;
  RecordSorter<RowInterval> entries_;
};

// Adds the next commit's files to the ends and to the stamps.
void AddEnds(const std::vector<RowsFile>& files, TableState& state);
// Merges the newest files of both lists, if PickMerge asks for it.
void MergeEnds(const TableHandle& table, TableState& state, StagedFiles& staging);
// PickMerge leaves large files alone, and nothing else ever shortens the list of stamps.
void MergeStampsIfMany(const TableHandle& table, TableState& state, StagedFiles& staging);

}  // namespace zipchain
