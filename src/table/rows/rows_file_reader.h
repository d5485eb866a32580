// Reads one of the table's Parquet files, a row group at a time. Safe to share between threads.
#pragma once

#include <mutex>
#include <unordered_map>

#include "table/log/state.h"
#include "table/rows/hidden_columns.h"

namespace parquet {
class FileMetaData;
}  // namespace parquet

namespace zipchain {

class RowsFileReader {
 public:
  struct Group {
    int64_t count = 0;
    Bounds<RowId> rows;
    Bounds<Instant> starts;
    Bounds<Instant> ends;

    bool MayOverlap(const Period& period) const { return period.Overlaps(starts.least, ends.most); }
    // Whether its ids have no gap and its rows one interval, so that the footer tells them all.
    bool is_regular() const {
      return rows.most - rows.least + 1 == count && starts.least == starts.most &&
             ends.least == ends.most;
    }
  };

  // What the footer tells of one column in one group.
  struct Statistics {
    bool may_have_null = true;
    bool may_have_value = true;
    Array bounds;  // the least and the greatest value, or null if those are not known
  };

  RowsFileReader(FileTree& storage, const RowsFile& file);

  const RowsFile& file() const { return file_; }
  const std::vector<Group>& groups() const { return groups_; }
  std::vector<RowInterval> ReadIntervals(int group) const;
  // The same of the rows at `places`, which ascend.
  std::vector<RowInterval> ReadIntervals(int group, std::span<const int32_t> places) const;
  Statistics StatisticsOf(int group, const Column& column) const;
  // As ReadColumns, of all rows.
  Array ReadColumn(int group, const Column& column) const;
  // The rows at `places`, which ascend and may repeat, in the types that the columns have now. Text
  // may come as a dictionary. A column that the file lacks is NULL.
  std::vector<Array> ReadColumns(int group, const std::vector<Column>& columns,
                                 std::span<const int32_t> places) const;
  // The stored intervals of those of `rows` that the group holds, and their places. `rows` ascend.
  std::vector<RowInterval> FindRows(int group, std::span<const RowId> rows,
                                    std::vector<int32_t>& places) const;
  // Into how many stretches the group must be cut so that none is much larger than a batch.
  int64_t Stretches(int group, const std::vector<Column>& columns) const;

  // The columns as they were when the file was written.
  std::vector<Column> StoredColumns() const;

 private:
  Array ReadHidden(int group, HiddenColumn hidden) const;
  const Schema& StoredSchema() const;
  // Null if Arrow must decode the field.
  Array Pick(int group, int field, std::span<const int32_t> places) const;

  RowsFile file_;
  int64_t request_bytes_;  // that take as long to read as another request does
  InputBytes bytes_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::vector<int> field_ids_;
  std::unordered_map<int, int> field_of_id_;
  std::vector<int> first_leaves_;  // of each field
  std::vector<Group> groups_;
  mutable std::once_flag has_schema_;
  mutable Schema schema_;
};

}  // namespace zipchain
