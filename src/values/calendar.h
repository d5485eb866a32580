// How Hive and Spark wrote the dates and times of a file, and the way back to what they were given.
//
// They may count the days before 15 October 1582 by the Julian calendar, and Arrow by the
// Gregorian: left alone, the common sentinel 0001-01-01 would move by two days. Parquet's INT96 is
// in UTC.
#pragma once

#include "values/arrays.h"
#include "values/zone.h"

namespace parquet {
class FileMetaData;
}  // namespace parquet

namespace zipchain {

// Hive's key in a Parquet footer, whose value is "true" where the days are Gregorian.
inline constexpr const char* kHiveProleptic = "writer.date.proleptic";

// The number of the day with the same year, month and day in the hybrid calendar, which lacks ten.
std::optional<int64_t> HybridDay(int64_t gregorian);

// The --reader whose way of writing dates and times a file has, or nothing for today's.
std::string ReaderLike(const parquet::FileMetaData& file);

struct WrittenTimes {
  // `zone` is that of --time-zone, for a file that names none.
  static WrittenTimes Of(const parquet::FileMetaData& file, const std::string& zone);

  bool hybrid_days = false;
  // For the top-level fields in `int96`.
  bool hybrid_times = false;
  Zone zone;
  std::vector<int> int96;

  // Each date keeps its year, month and day. `fields` says which of the file's the columns are.
  Batch Mend(const Batch& rows, const std::vector<int>& fields) const;
  // The same for plain numbers.
  void MendDays(std::span<int64_t> days) const;
  void MendInt96(std::span<int64_t> times) const;
};

}  // namespace zipchain
