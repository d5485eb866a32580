#include "values/calendar.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <chrono>

#include "history/time.h"

namespace zipchain {
namespace {

constexpr int64_t kFirstGregorianDay = -141'427;

int64_t Relabel(int64_t day) {
  if (day >= kFirstGregorianDay) return day;
  constexpr int64_t kMarchOfYear0 = -719'470;  // its first day, in the Julian calendar
  constexpr int64_t kLeapCycle = 1461;
  const int64_t year = FloorDivide((4 * (day - kMarchOfYear0)) + 3, kLeapCycle);
  const int64_t since_march = day - kMarchOfYear0 - FloorDivide(kLeapCycle * year, 4);
  const std::chrono::sys_days march = std::chrono::year(static_cast<int>(year)) / 3 / 1;
  return march.time_since_epoch().count() + since_march;
}

}  // namespace

bool HasHybridCalendar(const parquet::FileMetaData& file) {
  const auto& notes = file.key_value_metadata();
  return notes && (notes->Get(kHiveProleptic).ValueOr("") == "false" ||
                   notes->Contains("org.apache.spark.legacyDateTime"));
}

Batch FromHybridCalendar(const Batch& rows) {
  if (!rows) return rows;
  std::vector<Array> columns;
  for (const Array& column : rows->columns()) {
    columns.push_back(MapLeaves(column, [](const Array& leaf) {
      if (leaf->type_id() != arrow::Type::DATE32) return leaf;
      std::vector<int64_t> days = ToNumbers(*leaf, INT64_MAX);
      std::ranges::transform(days, days.begin(), Relabel);
      return FromNumbers(std::move(days), leaf->type(), INT64_MAX);
    }));
  }
  return arrow::RecordBatch::Make(rows->schema(), rows->num_rows(), std::move(columns));
}

}  // namespace zipchain
