// Which of the compared columns differ between some stored rows and others.
#pragma once

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "base/parallel.h"
#include "table/definition.h"
#include "zipchain/results.h"

namespace zipchain {

using RowPair = std::pair<RowId, RowId>;
// Gives these columns of the rows, which ascend, as batches of versions.
using ReadRowsById =
    std::function<Tasks<Batch>(const std::vector<Column>& columns, const std::vector<RowId>& rows)>;

// For each column in how many pairs it differs, the busiest first.
std::vector<ColumnChurn> ChurnBetween(const Context& context, const TableDefinition& definition,
                                      std::span<const RowPair> pairs, const ReadRowsById& read);

}  // namespace zipchain
