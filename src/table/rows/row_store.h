// The service that gives some columns of scattered rows, decoding as little as it can.
//
// The log and the footers tell which files and row groups may hold a row id. Only those are read,
// and of them only the pages that hold a wanted row.
#pragma once

#include "base/parallel.h"
#include "table/log/log.h"
#include "table/rows/ends.h"
#include "table/rows/group_walk.h"
#include "table/rows/hidden_columns.h"
#include "table/rows/scan.h"

namespace zipchain {

// It is cheap to copy and safe to share between threads. Its tasks may outlive it.
class RowStore {
 public:
  // Serves the rows of a commit.
  RowStore(const TableHandle& table, const TableState& state);
  // Serves the rows of these files, which have no ends.
  RowStore(std::shared_ptr<FileTree> storage, std::vector<RowsFile> files);

  // Serves the rows of other files of the same table, with no ends, and shares the open files.
  RowStore WithFiles(std::vector<RowsFile> files) const;

  const std::vector<RowsFile>& files() const { return *files_; }
  std::shared_ptr<const RowsFileReader> Open(const RowsFile& file) const { return open_(file); }

  // Gives the stored rows with these ids, which ascend, as batches of versions with the intervals
  // that they were stored with. An id that none of the files has gives nothing; a task may give
  // null.
  Tasks<Batch> Rows(std::vector<Column> columns, std::vector<RowId> rows) const;
  // Gives versions as the index has them, which may be in any order, with their own intervals.
  Tasks<Batch> Versions(std::vector<Column> columns, std::vector<RowInterval> versions) const;
  // Gives where those versions are stored, and reads no value.
  Tasks<FoundVersions> Find(std::vector<RowInterval> versions) const;
  // Gives the sorted intervals that these rows were stored with, and reads on all threads.
  std::vector<RowInterval> Intervals(const Context& context, std::span<const RowId> rows) const;

 private:
  // Opens a file, and keeps the footers of those that were used last.
  GroupWalk::Opener open_;
  std::shared_ptr<const std::vector<RowsFile>> files_;
  std::shared_ptr<const EndsReader> ends_;
};

}  // namespace zipchain
