// The service that reads versions, and rebuilds scattered old ones from their successors.
//
// When few rows change, each closed version lies alone in its pages, and reading it decompresses a
// page of every column. But it mostly equals the version that follows it, which is wanted too and
// is cheap to read, since a load stores its rows side by side. predecessors.h has the method.
#pragma once

#include "table/rows/row_store.h"

namespace zipchain {

// Gives these columns of the versions that `found` gives, as a scan would but in another order.
// `store` is of `state`, and both must outlive the tasks.
Tasks<Batch> ReadRebuilding(const TableHandle& table, const TableState& state,
                            const RowStore& store, std::vector<Column> columns,
                            Tasks<FoundVersions> found);

}  // namespace zipchain
