#include "query/key_order.h"

#include <arrow/array.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>

#include "sort/batch_sorter.h"
#include "table/rows/scan.h"
#include "values/sort_key.h"

namespace zipchain {

Tasks<Batch> InKeyOrder(const Context& context, const Tasks<Batch>& versions,
                        const KeyOfBatch& key_of) {
  // The allocator would keep what one sort has freed beside all that the next one takes.
  arrow::default_memory_pool()->ReleaseUnused();
  BatchSorter sorter(context);
  ForEachBatch(context, versions, [&](int /*worker*/, const Batch& batch) {
    std::vector<Array> order = key_of(*batch);
    order.push_back(ColumnOf(*batch, HiddenColumn::kStart));
    sorter.Add(batch, SortKeys(order));
  });
  arrow::default_memory_pool()->ReleaseUnused();
  return sorter.Finish();
}

OrderedVersions::OrderedVersions(const Batch& sorted)
    : sorted(sorted),
      versions(WithoutKeys(sorted)),
      intervals(IntervalsOf(*versions)),
      order(&KeysOf(*sorted)) {}

std::string_view OrderedVersions::key(int32_t i) const {
  constexpr size_t kStartBytes = 1 + sizeof(Instant);  // as SortKeys spells a number
  const std::string_view bytes = order->GetView(i);
  return bytes.substr(0, bytes.size() - kStartBytes);
}

}  // namespace zipchain
