// What is kept of the commits whose entries vacuum has removed: what each did, for `log`, and its
// writer, by which a published folder tells this table from a backup of it that went another way.
//
// The body of a file has the writers, 16 bytes each, so that one is found with one small read. The
// summaries follow as lines of JSON in one zstd frame, and the trailer is their size as a word.
#pragma once

#include "storage/staged_files.h"
#include "table/log/state.h"

namespace zipchain {

// `commit` is one of the file's.
std::string ReadWriter(FileTree& storage, const SummariesFile& file, int64_t commit);
std::vector<CommitSummary> ReadSummaries(FileTree& storage, const SummariesFile& file);

// Gives the files that ExtendSummaries would replace.
std::vector<SummariesFile> SummariesToMerge(const TableState& state, int64_t boundary);
// Makes `state.summaries` reach up to `boundary`. `entry_of` gives the commits that they lack.
void ExtendSummaries(TableState& state, int64_t boundary,
                     const std::function<TableState(int64_t commit)>& entry_of,
                     StagedFiles& staging);

}  // namespace zipchain
