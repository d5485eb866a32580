#include "values/calendar.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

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

Instant WallClockOf(Instant utc, const WrittenTimes& times) {
  // Java's old zones know nothing before 1900, and give it today's standard time.
  constexpr Instant kYear1900 = StartOfYear(1900);
  constexpr Instant kAWinter = 21'930 * kDay;
  constexpr Instant kASummer = kAWinter + (182 * kDay);
  const Zone& zone = times.zone;
  Instant time = utc;
  if (zone.is_named()) {
    time = times.hybrid_times && utc < kYear1900
               ? utc + std::min(zone.WallClock(kAWinter) - kAWinter,
                                zone.WallClock(kASummer) - kASummer)
               : zone.WallClock(utc);
  }
  return times.hybrid_times ? time + ((Relabel(DayNumber(time)) - DayNumber(time)) * kDay) : time;
}

}  // namespace

std::optional<int64_t> HybridDay(int64_t gregorian) {
  if (gregorian >= kFirstGregorianDay) return gregorian;
  // The two calendars differ by a number of days that changes once in a century at most.
  int64_t day = gregorian;
  for (int step = 0; step < 3; ++step)
    day = std::min(day + gregorian - Relabel(day), kFirstGregorianDay - 1);
  if (Relabel(day + 1) == gregorian) ++day;  // past a 29 February that only the Julian has
  return Relabel(day) == gregorian ? std::optional(day) : std::nullopt;
}

std::string ReaderLike(const parquet::FileMetaData& file) {
  const auto& notes = file.key_value_metadata();
  const auto has = [&](const char* key) { return notes && notes->Contains(key); };
  const WrittenTimes times = WrittenTimes::Of(file, "UTC");
  if (has("org.apache.spark.sql.parquet.row.metadata"))
    return times.hybrid_days ? "spark2" : "spark3";
  if (times.hybrid_days && !has(kHiveProleptic)) return "hive2";
  return times.int96.empty() || has(kHiveProleptic) ? "" : "hive3";
}

WrittenTimes WrittenTimes::Of(const parquet::FileMetaData& file, const std::string& zone) {
  const auto note = [&](const char* key) {
    const auto& notes = file.key_value_metadata();
    return notes && notes->Contains(key) ? std::optional(notes->Get(key).ValueOr(""))
                                         : std::nullopt;
  };
  // Spark names its version from 2.4.1 on. Hive names its zone from 3.1.2, and the calendar later.
  const std::string spark =
      note("org.apache.spark.version")
          .value_or(note("org.apache.spark.sql.parquet.row.metadata") ? "2.0" : "");
  const bool is_old_hive = file.schema()->name() == "hive_schema" && !note("writer.time.zone");
  const bool is_old = spark.starts_with("1.") || spark.starts_with("2.") ||
                      note(kHiveProleptic).value_or(is_old_hive ? "false" : "") == "false";

  WrittenTimes times{
      .hybrid_days = is_old || note("org.apache.spark.legacyDateTime"),
      .hybrid_times = is_old || spark.starts_with("3.0.") || note("org.apache.spark.legacyINT96")};
  for (int leaf = 0; leaf < file.num_columns(); ++leaf) {
    if (file.schema()->Column(leaf)->physical_type() != parquet::Type::INT96) continue;
    times.int96.push_back(
        file.schema()->group_node()->FieldIndex(*file.schema()->GetColumnRoot(leaf)));
  }
  // Impala and Arrow write wall-clock times.
  const bool is_wall_clock = file.created_by().starts_with("impala") || note("ARROW:schema");
  if (!times.int96.empty() && !is_wall_clock)
    times.zone = Zone(note("writer.time.zone").value_or(zone));
  return times;
}

void WrittenTimes::MendDays(std::span<int64_t> days) const {
  if (hybrid_days) std::ranges::transform(days, days.begin(), Relabel);
}

void WrittenTimes::MendInt96(std::span<int64_t> times) const {
  for (int64_t& time : times) time = WallClockOf(time, *this);
}

Batch WrittenTimes::Mend(const Batch& rows, const std::vector<int>& fields) const {
  if (!rows || (!hybrid_days && int96.empty())) return rows;
  std::vector<Array> columns;
  for (const Array& column : rows->columns()) {
    const bool is_int96 = std::ranges::binary_search(int96, fields[columns.size()]);
    columns.push_back(MapLeaves(column, [&](const Array& leaf) {
      const bool is_date = leaf->type_id() == arrow::Type::DATE32;
      if (is_date ? !hybrid_days : !is_int96 || !leaf->type()->Equals(*TimestampType()))
        return leaf;
      std::vector<int64_t> numbers = ToNumbers(*leaf, INT64_MAX);
      for (int64_t& number : numbers) {
        if (number != INT64_MAX) number = is_date ? Relabel(number) : WallClockOf(number, *this);
      }
      return FromNumbers(std::move(numbers), leaf->type(), INT64_MAX);
    }));
  }
  return arrow::RecordBatch::Make(rows->schema(), rows->num_rows(), std::move(columns));
}

}  // namespace zipchain
