// Works out stored rows from later rows of their keys, and reads as few columns as it can.
//
// A fingerprint is a sum of one hash for each compared column, and the index has that of the old
// row. So the old row begins as a copy of its successor. One column after another is read and put
// in, until the copy's fingerprint is the old row's. The columns that have differed most often so
// far come first. Say `balance` and `city` have:
//
//                     name  city  balance   fingerprint
//   the old row       Ann   Xian  10        7031, from the index
//   its successor     Ann   Wuhu  25        4410
//   read `balance`    Ann   Wuhu  10        9926
//   read `city`       Ann   Xian  10        7031, so `name` is never read
//
// A row that never matches has had all its columns read, and is right too. The key needs no
// reading, since the two rows were paired by its hash. What no hash settles is always read:
// overwritten and uncompared columns, maps, whose order does not count, and floats that are zero or
// NaN, which have several forms.
#pragma once

#include <atomic>

#include "table/rows/row_store.h"

namespace zipchain {

// Some versions of one row group. Unlike FoundVersions, it keeps no file open.
struct GroupVersions {
  std::shared_ptr<const RowsFile> file;
  int group = 0;
  std::vector<RowInterval> intervals;
  std::vector<int32_t> places;  // which ascend
};

// Old versions of one row group, each with its fingerprint and its successor's place in a batch.
struct Predecessors : GroupVersions {
  std::vector<uint64_t> fingerprints;
  std::vector<int32_t> successors;
};

// It learns which columns differ, and keeps that from one call to the next.
class PredecessorReader {
 public:
  PredecessorReader(Context context, const TableDefinition& definition, const RowStore& store,
                    const std::vector<Column>& wanted);

  // What a batch of successors must have: the wanted columns, and then the other keys and compared
  // columns.
  const std::vector<Column>& columns() const { return columns_; }
  std::vector<KeyHash> KeysOf(const arrow::RecordBatch& successors) const;

  // Gives the wanted columns of the old versions, or null. If their values outgrow a batch, it
  // leaves the further groups in `groups`; it takes the others out.
  Batch Read(const arrow::RecordBatch& successors, std::vector<Predecessors>& groups);

 private:
  class Rebuilding;

  // Has an array for each of the table's columns, which is null for those that are not read.
  std::vector<Array> ByDefinition(const arrow::RecordBatch& successors) const;

  Context context_;
  const TableDefinition& definition_;
  const RowStore& store_;
  size_t wanted_;
  std::vector<Column> columns_;
  std::vector<size_t> places_;                     // of `columns_` in the definition
  std::vector<std::atomic<int64_t>> differences_;  // that each of `columns_` has shown
};

}  // namespace zipchain
