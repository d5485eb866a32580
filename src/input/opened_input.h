// An Input, opened: all its files as one sequence of rows that can be read more than once.
//
// Each row has an ordinal, which is the same in every reading and ascends with the order of the
// files and of their rows. Ordinals may have gaps.
#pragma once

#include <functional>

#include "input/source.h"
#include "values/parse.h"

namespace zipchain {

struct InputBatch {
  // Such as "users.csv, line 7".
  std::string Where(int64_t row) const;

  // The rows `picks`, which ascend, with all their columns decoded. See EncodedColumn.
  InputBatch Only(std::span<const int32_t> picks) const;

  // The decoded column of that name, whatever its case, or null.
  Array Column(std::string_view name) const;

  // `column` is one of this batch's, or stands row for row beside them. Refuses a value that does
  // not fit. Text may stay a dictionary. `evolves` says that the type is as wide as it gets.
  Array Convert(const Array& column, std::string_view name, const Type& type, const Zone& zone,
                bool evolves = false) const;

  const InputUnit* file = nullptr;
  Batch rows;
  int64_t first = 0;   // the ordinal of the first row
  int64_t number = 0;  // how many rows of its file come before it
  std::vector<int64_t> lines;
  NameIndex indices;  // of the columns of `rows`
  UndecodedColumns undecoded;
  std::vector<int32_t> picked;  // after Only, where each row stood
};

struct InputPass {
  std::string stage = "reading input";
  ColumnChoice columns;
  // Whether any of the ordinals [first, end) is needed.
  std::function<bool(int64_t first, int64_t end)> rows = [](int64_t /*first*/, int64_t /*end*/) {
    return true;
  };
  // Into how many columns the rows will go. Those that a file lacks take memory too, as NULLs.
  int64_t width = 0;
};

class OpenedInput {
 public:
  // With `once`, a stream is not kept and can be read only once.
  OpenedInput(const Context& context, const Input& input, const TableHints& hints,
              bool once = false);
  // Takes units that the caller has opened with these options and hints.
  OpenedInput(const Context& context, const Input& input, const TableHints& hints,
              OpenedUnits opened);

  // Those that may have rows.
  const std::vector<InputUnit>& files() const { return files_; }
  // Those with no rows, which nothing else here looks at.
  const std::vector<InputUnit>& empty_files() const { return empty_files_; }
  // Of what it passes over or assumes.
  const std::vector<std::string>& warnings() const { return warnings_; }
  // For messages about the input as a whole.
  const std::string& name() const { return name_; }

  // That of the hints. It tells whether a time of this input has been converted.
  const Zone& zone() const { return zone_; }
  // Of a feed, by RowTrace::table.
  const std::string& source_table(uint32_t hash) const { return source_tables_.at(hash); }

  // The same input with other units, such as some of its rows.
  OpenedInput With(std::vector<InputUnit> files) const;

  // Refuses an input that was written to after it was opened.
  void RequireUnchanged() const { require_unchanged_(); }
  // Refuses a folder that spans several dt=DAY folders.
  void RequireOneDay() const;

  // Calls `visit` on all threads, never with an empty batch. Returns the end of the ordinals.
  int64_t ForEachBatch(const InputPass& pass,
                       const std::function<void(int worker, const InputBatch&)>& visit) const;

  // Reads the rows with these ordinals again; they ascend.
  void Revisit(const std::vector<int64_t>& ordinals,
               const std::function<void(const InputBatch&, int64_t row)>& visit) const;

  // Each call of the result gives the next batch, and nothing at the end.
  std::function<std::optional<InputBatch>()> InOrder(const InputPass& pass) const;

 private:
  Context context_;
  std::vector<InputUnit> files_;
  std::vector<InputUnit> empty_files_;
  std::vector<std::string> warnings_;
  std::string name_;
  std::string spans_days_;  // the refusal, if there is a reason for it
  Zone zone_;
  std::map<uint32_t, std::string> source_tables_;
  std::function<void()> require_unchanged_;
};

}  // namespace zipchain
