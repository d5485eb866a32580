// Versions in order of key and time, for the questions that look at a version's neighbours.
#pragma once

#include "base/parallel.h"
#include "table/rows/hidden_columns.h"

namespace zipchain {

using KeyOfBatch = std::function<std::vector<Array>(const arrow::RecordBatch&)>;

// Sorts now. The batches have one more column at their end, which only keeps the order.
Tasks<Batch> InKeyOrder(const Context& context, const Tasks<Batch>& versions,
                        const KeyOfBatch& key_of);

// A batch of InKeyOrder, taken apart.
struct OrderedVersions {
  explicit OrderedVersions(const Batch& sorted);

  int32_t size() const { return static_cast<int32_t>(intervals.size()); }
  // As bytes that compare as the keys do.
  std::string_view key(int32_t i) const;
  // Whether it is of the key of the one before it, and starts where that ends.
  bool Touches(int32_t i) const {
    return i > 0 && intervals[i - 1].end == intervals[i].start && key(i - 1) == key(i);
  }

  Batch sorted;
  Batch versions;
  std::vector<RowInterval> intervals;
  const arrow::BinaryArray* order;  // the last column of `sorted`
};

}  // namespace zipchain
