// Turns the rows of an input into a table's values and into statements.
#pragma once

#include <map>

#include "input/source.h"
#include "table/definition.h"

namespace zipchain {

struct StatedRows {
  std::vector<Array> values;          // for each column of the table; text may be a dictionary
  std::vector<Statement> statements;  // with no load; the row is the ordinal, or kNoRow
  std::vector<uint64_t> uncompared;   // hashes of the --no-compare columns, if there are any
  Array order;                        // the sort keys that break ties, or null
};

// The columns that the options use up, so that a table does not store them.
std::vector<std::string> UnstoredColumns(const LoadOptions& options, bool binlog);

// Safe to share between threads.
class RowReader {
 public:
  // `definition` has admitted the columns of the files.
  RowReader(TableDefinition definition, const std::vector<InputFile>& files, const Input& input,
            Instant date, LoadOptions options);

  // Refuses what breaks a rule.
  StatedRows Read(const InputBatch& batch) const;

  const ColumnFilter& needed() const { return needed_; }

 private:
  // For each column of the table, its name in a file; and why rows there cannot be stored.
  struct Binding {
    std::vector<std::optional<std::string>> names;
    std::string refusal;
  };

  Binding Bind(const InputFile& file, const std::vector<InputFile>& files) const;
  std::vector<bool> Deletions(const InputBatch& batch) const;
  std::vector<Instant> Instants(const InputBatch& batch) const;
  std::vector<Array> Values(const InputBatch& batch, const std::vector<bool>& deleted) const;

  TableDefinition definition_;
  Instant date_;
  LoadOptions options_;
  bool binlog_;
  Zone zone_;
  std::map<const InputFile*, Binding> bindings_;
  std::optional<Column> delete_column_;
  std::string delete_text_;
  std::vector<Column> order_;
  ColumnFilter needed_;
};

}  // namespace zipchain
