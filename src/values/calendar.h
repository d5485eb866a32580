// Hive and Spark may count the days before 15 October 1582 by the Julian calendar, and Arrow
// by the Gregorian. Left alone, the common sentinel 0001-01-01 would move by two days.
#pragma once

#include "values/arrays.h"

namespace parquet {
class FileMetaData;
}  // namespace parquet

namespace zipchain {

// Hive's key in a Parquet footer, whose value is "true" where the days are Gregorian.
inline constexpr const char* kHiveProleptic = "writer.date.proleptic";

bool HasHybridCalendar(const parquet::FileMetaData& file);

// Each date keeps its year, month and day.
Batch FromHybridCalendar(const Batch& rows);

}  // namespace zipchain
