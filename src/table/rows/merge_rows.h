// Merges the small rows files that frequent loads leave, so that a reader opens few.
//
// A merged file has the same rows, with the same ids and stored intervals, so no statement and no
// end changes. Files of 10 rows become one of 80, then of 640, and so on until one is no longer
// small. A load whose own rows would not make a small file merges nothing, so an ordinary day pays
// nothing.
#pragma once

#include "table/log/log.h"

namespace zipchain {

// Is called when the state has the rows files of its next commit.
void MergeSmallRowsFiles(const TableHandle& table, TableState& state, StagedFiles& staging);

// Writes the stored rows of `files` anew, without those whose ids are below `first`.
std::vector<RowsFile> CopyRowsFrom(const TableHandle& table, const TableState& state,
                                   std::vector<RowsFile> files, RowId first, StagedFiles& staging);

}  // namespace zipchain
