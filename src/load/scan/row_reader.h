// Turns the rows of an input into a table's values and into statements.
#pragma once

#include <map>

#include "input/opened_input.h"
#include "load/scan/conditions.h"
#include "load/scan/partial_rows.h"
#include "load/scan/row_filter.h"
#include "load/scan/row_times.h"
#include "table/definition.h"

namespace zipchain {

struct StatedRows {
  std::vector<Array> values;          // for each column of the table, or null if it is undecoded
  std::vector<Statement> statements;  // with no load; the row is the ordinal, or kNoRow
  std::vector<uint64_t> uncompared;   // hashes of the --no-compare columns, if there are any
  Array order;                        // the sort keys that break ties, or null
  std::vector<bool> skipped;          // such a row has no values and says nothing
  Array masks;                        // of the partial rows, or null
  std::vector<uint64_t> said_hashes;  // of what the partial rows said, if there are any
  std::vector<FeedNote>
      sequence;         // each row's time in UTC and its position, where those order them
  int64_t blocked = 0;  // of the skipped rows, those of erased keys

  // The 29 bits of a row's `uncompared` that a load's digest takes.
  uint32_t ShortUncompared(size_t row) const {
    return uncompared.empty() ? 0 : static_cast<uint32_t>(uncompared[row] >> 35);
  }
};

// The columns that the options use up, so that a table does not store them.
std::vector<std::string> UnstoredColumns(const LoadOptions& options,
                                         const TableDefinition& definition);

// Those whose values the options look at.
std::vector<std::string> ColumnsNamedBy(const LoadOptions& options);

// Safe to share between threads.
class RowReader {
 public:
  // `definition` has admitted the columns of the files.
  RowReader(TableDefinition definition, const std::vector<InputUnit>& files, RowTimes times,
            const PartialRules& partial, LoadOptions options, RowFilter filter);

  const RowFilter& filter() const { return filter_; }

  // Refuses what breaks a rule.
  StatedRows Read(const InputBatch& batch) const;

  // Of some of the rows that Read has seen, for each column of the table. Text may be a dictionary.
  std::vector<Array> ValuesAt(const InputBatch& batch, const StatedRows& rows,
                              std::span<const int32_t> picks) const;

  // With `hash_only`, a column may stay undecoded unless more than its hash decides a statement.
  ColumnChoice Choice(bool hash_only) const;

 private:
  // For each column of the table, its name in a file; and why rows there cannot be stored.
  struct Binding {
    std::vector<std::optional<std::string>> names;
    std::string refusal;
    PartialRows partial;
  };

  Binding Bind(const InputUnit& file, const std::vector<InputUnit>& files,
               const PartialRules& partial) const;
  std::vector<Array> Values(const InputBatch& batch, const std::vector<bool>& deleted,
                            const std::vector<bool>& skipped) const;

  void RequireValues(const InputBatch& batch, const StatedRows& rows) const;
  bool AddUndecoded(const InputBatch& batch, std::vector<uint64_t>& fingerprints,
                    std::vector<uint64_t>& overwritten, std::vector<uint64_t>& uncompared) const;

  TableDefinition definition_;
  Instant date_;
  LoadOptions options_;

  RowFilter filter_;
  RowTimes times_;
  Zone zone_;
  std::map<const InputUnit*, Binding> bindings_;
  RowConditions deletions_;
  RowConditions skips_;
  std::vector<Column> order_;
  std::vector<size_t> not_null_;
  std::vector<std::string> named_;  // the columns that the options name
};

}  // namespace zipchain
