// Tables in memory, and rows as lines of text.
#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "cpp/memory_storage.h"
#include "output/row_stream.h"
#include "table/commands.h"
#include "table/log/log.h"
#include "table/past_commits.h"

namespace zipchain::test {

using Lines = std::vector<std::string>;

// Sizes so small that a few rows make many files, blocks and slices.
inline constexpr Tuning kTiny = {.row_group_rows = 3,
                                 .file_row_groups = 2,
                                 .block_statements = 2,
                                 .file_statements = 5,
                                 .slice_statements = 8,
                                 .tag_bits = 3,
                                 .hot_days = 1,
                                 .recent_loads = 1,
                                 .published_rows = 8,
                                 .published_folds = 2,
                                 .lease_wait_ms = 0,
                                 .catalog_wait_ms = 0};

TableHandle TableOn(std::shared_ptr<FileTree> storage, int threads = 1,
                    const Tuning& tuning = kTiny);

// The first line names the columns. Fields are text, or NULL where they are empty.
Input InputOf(const Lines& lines);

// In the stream's order, with commas between the fields.
Lines LinesOf(const Context& context, const RowStream& stream);
// The same of these columns alone, with nothing for one that the stream lacks.
Lines LinesOf(const Context& context, const RowStream& stream, const Lines& names);
Lines History(const TableHandle& table, ReadOptions options = {});

CommitResult LoadLines(const TableHandle& table, const std::string& date, const Lines& lines,
                       const LoadOptions& options = {});

// The same in the steps of a spread load, with the rows dealt out to `parts` workers.
CommitResult SpreadLines(const TableHandle& table, const std::string& date, const Lines& lines,
                         const LoadOptions& options, int parts);

// From JSON, such as [1, null].
Array ArrayOf(const Type& type, const std::string& json);

}  // namespace zipchain::test
