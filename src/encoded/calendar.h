// How Hive and Spark wrote the dates and times of a file, and the way back to what they were given.
//
// They may count the days before 15 October 1582 by the Julian calendar, and Arrow by the
// Gregorian: left alone, the common sentinel 0001-01-01 would move by two days. Parquet's INT96 is
// in UTC.
#pragma once

#include "history/zone.h"
#include "values/arrays.h"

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
  enum class Leaf : uint8_t {
    kPlain,
    kInt96,
    kZonedInt96,     // Arrow wrote it from a column with a zone
    kHybridInstant,  // a 64-bit time that Spark counted in the old calendar
  };

  // `zone` is the table's, for a file that names none.
  static WrittenTimes Of(const parquet::FileMetaData& file, const Zone& zone);

  bool hybrid_days = false;
  bool hybrid_times = false;      // of INT96
  Zone zone;                      // to which INT96 is converted, unless it has no name
  Zone writer_zone;               // in which a kHybridInstant was counted
  std::vector<Leaf> leaves;       // none for ORC
  std::vector<int> first_leaves;  // of each top-level field, and then their end

  bool HasInt96(int field) const;
  // Each date keeps its year, month and day. `fields` says which of the file's the columns are.
  // `nanoseconds` has those of them that hold INT96 once more, read in that unit.
  Batch Mend(const Batch& rows, const std::vector<int>& fields,
             const Batch& nanoseconds = nullptr) const;
  // The same for plain numbers.
  void MendDays(std::span<int64_t> days) const;
  void MendInt96(std::span<int64_t> times) const;
};

}  // namespace zipchain
