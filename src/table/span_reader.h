// Reads one of the table's Parquet files, a row group at a time. Safe to share between threads.
#pragma once

#include "table/spans.h"
#include "table/state.h"

namespace parquet {
class FileMetaData;
}  // namespace parquet

namespace zipchain {

class SpanReader {
 public:
  struct Group {
    int64_t count = 0;
    Bounds<RowId> rows;
    Bounds<Instant> starts;
    Bounds<Instant> ends;

    bool MayOverlap(const Period& period) const { return period.Overlaps(starts.least, ends.most); }
  };

  SpanReader(FileTree& storage, const SpanFile& file);

  const std::vector<Group>& groups() const { return groups_; }
  std::vector<Span> ReadSpans(int group) const;
  // The first `count` rows, in the types that the columns have now; text may come as a dictionary.
  // A column that the file lacks is NULL.
  std::vector<Array> ReadColumns(int group, const std::vector<Column>& columns,
                                 int64_t count) const;
  // The columns as they were when the file was written.
  std::vector<Column> StoredColumns() const;

 private:
  InputBytes bytes_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::vector<int> field_ids_;
  std::vector<Group> groups_;
};

}  // namespace zipchain
