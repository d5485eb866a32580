// Sorts any number of rows in bounded memory. What does not fit is spilled in sorted runs.
#pragma once

#include "base/parallel.h"
#include "sort/spool.h"

namespace zipchain {

class BatchSorter {
 public:
  explicit BatchSorter(const Context& context);

  // `keys` is from SortKeys. Safe to call from several threads.
  void Add(const Batch& rows, const Array& keys);
  // The same for the rows `picks` of a batch; `keys` has one for each pick.
  void Add(const Batch& rows, std::span<const int32_t> picks, const Array& keys);

  // The rows in order, with their keys as one more column. Equal keys come in no order.
  Tasks<Batch> Finish();

 private:
  std::shared_ptr<Spool> Spill(const Tasks<Batch>& sorted) const;

  Context context_;
  std::shared_ptr<StagedFiles> scratch_;
  std::mutex mutex_;
  std::vector<Batch> held_;  // each sorted
  int64_t held_bytes_ = 0;
  std::vector<std::shared_ptr<Spool>> spilled_;
};

// The keys of a batch that a BatchSorter gave, and the batch without them.
const arrow::BinaryArray& KeysOf(const arrow::RecordBatch& sorted);
Batch WithoutKeys(const Batch& sorted);

}  // namespace zipchain
