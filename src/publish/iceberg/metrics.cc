#include "publish/iceberg/metrics.h"

#include <parquet/metadata.h>
#include <parquet/schema.h>
#include <parquet/statistics.h>

#include <algorithm>

namespace zipchain::iceberg {
namespace {

// Iceberg has a decimal's digits big-endian, in as few bytes as keep its sign.
std::string AsBound(std::string plain, const parquet::ColumnDescriptor& column) {
  if (!column.logical_type()->is_decimal()) return plain;
  if (column.physical_type() != parquet::Type::FIXED_LEN_BYTE_ARRAY) std::ranges::reverse(plain);
  while (plain.size() > 1 && static_cast<int8_t>(plain[0]) == static_cast<int8_t>(plain[1]) >> 7)
    plain.erase(0, 1);
  return plain;
}

template <typename Values>
void SetBounds(const parquet::ColumnDescriptor& column,
               const std::vector<std::shared_ptr<parquet::Statistics>>& groups,
               ColumnMetrics& metrics) {
  constexpr size_t kLongestBound = 64;
  const auto all = parquet::MakeStatistics<Values>(&column);
  for (const auto& group : groups) {
    // Parquet leaves out the bounds of very long values.
    if (!group->HasMinMax() && group->num_values() > 0) return;
    all->Merge(static_cast<const parquet::TypedStatistics<Values>&>(*group));
  }
  if (!all->HasMinMax() ||
      std::max(all->EncodeMin().size(), all->EncodeMax().size()) > kLongestBound)
    return;
  metrics.lower = AsBound(all->EncodeMin(), column);
  metrics.upper = AsBound(all->EncodeMax(), column);
}

}  // namespace

std::vector<ColumnMetrics> MetricsOf(const parquet::FileMetaData& footer) {
  constexpr size_t kMostColumns = 100;
  std::vector<std::unique_ptr<parquet::RowGroupMetaData>> groups(footer.num_row_groups());
  for (int i = 0; i < std::ssize(groups); ++i) groups[i] = footer.RowGroup(i);

  std::vector<ColumnMetrics> all;
  for (int leaf = 0; leaf < footer.num_columns(); ++leaf) {
    const parquet::ColumnDescriptor& column = *footer.schema()->Column(leaf);
    const bool is_time = column.logical_type()->is_date() || column.logical_type()->is_timestamp();
    if (!footer.schema()->GetColumnRoot(leaf)->is_primitive() ||
        (all.size() >= kMostColumns && !is_time))
      continue;
    std::vector<std::shared_ptr<parquet::Statistics>> parts(groups.size());
    std::ranges::transform(groups, parts.begin(), [&](const auto& group) {
      return group->ColumnChunk(leaf)->statistics();
    });
    if (std::ranges::count(parts, nullptr) > 0) continue;

    ColumnMetrics& metrics =
        all.emplace_back(ColumnMetrics{.field = column.schema_node()->field_id()});
    for (const auto& part : parts) metrics.nulls += part->null_count();
    switch (column.physical_type()) {
      case parquet::Type::INT32:
        SetBounds<parquet::Int32Type>(column, parts, metrics);
        break;
      case parquet::Type::INT64:
        SetBounds<parquet::Int64Type>(column, parts, metrics);
        break;
      case parquet::Type::BYTE_ARRAY:
        SetBounds<parquet::ByteArrayType>(column, parts, metrics);
        break;
      case parquet::Type::FIXED_LEN_BYTE_ARRAY:
        SetBounds<parquet::FLBAType>(column, parts, metrics);
        break;
      default:  // the bounds of floats would need a count of their NaNs
        break;
    }
  }
  return all;
}

}  // namespace zipchain::iceberg
