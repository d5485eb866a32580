#include "table/churn.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "hashing/hashing.h"
#include "table/rows/hidden_columns.h"
#include "table/rows/scan.h"

namespace zipchain {

std::vector<ColumnChurn> ChurnBetween(const Context& context, const TableDefinition& definition,
                                      std::span<const RowPair> pairs, const ReadRowsById& read) {
  std::vector<Column> compared;
  std::ranges::copy_if(definition.columns, std::back_inserter(compared), &Column::compared);
  std::vector<RowId> rows;
  for (const auto& [before, after] : pairs) Append(rows, std::array{before, after});
  SortUnique(rows);

  const size_t width = compared.size();
  std::vector<uint32_t> hashes(rows.size() * width);
  const auto hashes_of = [&](RowId row) {
    return hashes.data() + ((std::ranges::lower_bound(rows, row) - rows.begin()) * width);
  };
  ForEachBatch(context, read(compared, rows), [&](int /*worker*/, const Batch& versions) {
    std::vector<uint32_t*> places;
    for (const RowInterval& interval : IntervalsOf(*versions))
      places.push_back(hashes_of(interval.row));
    for (size_t column = 0; column < width; ++column) {
      for (size_t i = 0;
           const uint64_t hash : HashesOf(*versions->columns()[column], definition.seed))
        places[i++][column] = static_cast<uint32_t>(hash);
    }
  });

  std::vector<ColumnChurn> churn;
  for (const Column& column : compared) churn.push_back({column.name});
  for (const auto& [before, after] : pairs) {
    const uint32_t* old_hashes = hashes_of(before);
    const uint32_t* new_hashes = hashes_of(after);
    std::vector<size_t> changed;
    for (size_t column = 0; column < width; ++column) {
      if (old_hashes[column] != new_hashes[column]) changed.push_back(column);
    }
    for (const size_t column : changed) ++churn[column].versions;
    if (changed.size() == 1) ++churn[changed[0]].alone;
  }
  std::ranges::stable_sort(churn, std::greater(), &ColumnChurn::versions);
  return churn;
}

}  // namespace zipchain
