// The service that gives some columns of scattered rows, decoding as little as it can.
//
// The log and the footers tell which files and row groups may hold a row id. Only those are read,
// and of them only the pages that hold a wanted row.
#pragma once

#include "base/parallel.h"
#include "table/log/log.h"
#include "table/rows/hidden_columns.h"

namespace zipchain {

// The stored rows with these ids, which ascend, as batches of versions with the intervals that they
// were stored with. An id that none of the files has gives nothing; a task may give null.
Tasks<Batch> RowsById(std::shared_ptr<FileTree> storage, std::vector<RowsFile> files,
                      std::vector<Column> columns, std::vector<RowId> rows);

// The same for versions as the index has them, in any order, which come with their own intervals.
Tasks<Batch> VersionsById(const TableHandle& table, const TableState& state,
                          std::vector<Column> columns, std::vector<RowInterval> versions);

}  // namespace zipchain
