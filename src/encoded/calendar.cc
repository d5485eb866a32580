#include "encoded/calendar.h"

#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/base64.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

#include <algorithm>
#include <chrono>

#include "base/error.h"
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

Instant WallClockOf(Instant utc, const Zone& zone, bool is_hybrid) {
  // Java's old zones know nothing before 1900, and give it today's standard time.
  constexpr Instant kYear1900 = StartOfYear(1900);
  constexpr Instant kAWinter = 21'930 * kDay;
  constexpr Instant kASummer = kAWinter + (182 * kDay);
  Instant time = utc;
  if (zone.is_named()) {
    time = is_hybrid && utc < kYear1900 ? utc + std::min(zone.WallClock(kAWinter) - kAWinter,
                                                         zone.WallClock(kASummer) - kASummer)
                                        : zone.WallClock(utc);
  }
  return is_hybrid ? time + ((Relabel(DayNumber(time)) - DayNumber(time)) * kDay) : time;
}

// For each leaf, whether the schema that Arrow stores in its files gives it a zone.
std::vector<bool> ZonedLeaves(const std::string& stored_schema) {
  std::vector<bool> zoned;
  const std::function<void(const Type&)> add = [&](const Type& type) {
    if (type->num_fields() == 0) zoned.push_back(IsZoned(*type));
    for (const auto& child : type->fields()) add(child->type());
  };
  arrow::io::BufferReader bytes(
      arrow::Buffer::FromString(Unwrap(arrow::util::base64_decode(stored_schema))));
  arrow::ipc::DictionaryMemo memo;
  add(arrow::struct_(Unwrap(arrow::ipc::ReadSchema(&bytes, &memo))->fields()));
  return zoned;
}

// Gives the times in nanoseconds if any of them has digits beyond the microsecond. `unmended` and
// `nanoseconds` are the same times as they were read, of which the second may have wrapped.
Array WithNanoseconds(const Array& mended, const Array& unmended, const Array& nanoseconds) {
  std::vector<int64_t> rest = ToNumbers(*nanoseconds);
  for (size_t i = 0; const int64_t time : ToNumbers(*unmended)) {
    rest[i] = static_cast<int64_t>(
        (static_cast<uint64_t>(rest[i]) - (static_cast<uint64_t>(time) * 1000)) % 1000);
    ++i;
  }
  if (std::ranges::count(rest, 0) == std::ssize(rest)) return mended;
  std::vector<int64_t> times = ToNumbers(*mended, INT64_MAX);
  for (size_t i = 0; i < times.size(); ++i) {
    if (times[i] == INT64_MAX) continue;
    if (std::abs(times[i]) >= INT64_MAX / 1000)
      Refuse("a Parquet column has both nanoseconds and the time ", FormatTime(times[i]),
             ", which no one type holds; extract it as text");
    times[i] = (times[i] * 1000) + rest[i];
  }
  return FromNumbers(std::move(times),
                     arrow::timestamp(arrow::TimeUnit::NANO, IsZoned(*mended->type()) ? "UTC" : ""),
                     INT64_MAX);
}

Array MendLeaf(const Array& leaf, WrittenTimes::Leaf kind, const WrittenTimes& times) {
  using Leaf = WrittenTimes::Leaf;
  const bool is_date = leaf->type_id() == arrow::Type::DATE32;
  if (is_date ? !times.hybrid_days : kind == Leaf::kPlain) return leaf;
  const Type type = is_date ? leaf->type() : kind == Leaf::kInt96 ? TimestampType() : InstantType();
  std::vector<int64_t> numbers =
      ToNumbers(*(kind == Leaf::kHybridInstant ? Cast(leaf, type) : leaf), INT64_MAX);
  for (int64_t& number : numbers) {
    if (number == INT64_MAX || kind == Leaf::kZonedInt96) continue;
    if (is_date) {
      number = Relabel(number);
    } else if (kind == Leaf::kInt96) {
      number = WallClockOf(number, times.zone, times.hybrid_times);
    } else if (number < StartOfYear(1900)) {
      number = times.writer_zone.Utc(WallClockOf(number, times.writer_zone, true));
    }
  }
  return FromNumbers(std::move(numbers), type, INT64_MAX);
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
  const WrittenTimes times = WrittenTimes::Of(file, Zone("UTC"));
  if (has("org.apache.spark.sql.parquet.row.metadata"))
    return times.hybrid_days ? "spark2" : "spark3";
  if (times.hybrid_days && !has(kHiveProleptic)) return "hive2";
  return std::ranges::count(times.leaves, WrittenTimes::Leaf::kInt96) == 0 || has(kHiveProleptic)
             ? ""
             : "hive3";
}

WrittenTimes WrittenTimes::Of(const parquet::FileMetaData& file, const Zone& zone) {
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
  const parquet::SchemaDescriptor& schema = *file.schema();
  std::optional<std::vector<bool>> zoned;
  for (int leaf = 0; leaf < file.num_columns(); ++leaf) {
    if (leaf == 0 || schema.GetColumnRoot(leaf) != schema.GetColumnRoot(leaf - 1))
      times.first_leaves.push_back(leaf);
    Leaf& kind = times.leaves.emplace_back();
    const auto* time = dynamic_cast<const parquet::TimestampLogicalType*>(
        schema.Column(leaf)->logical_type().get());
    if (time != nullptr && time->is_adjusted_to_utc() && times.hybrid_days && !spark.empty())
      kind = Leaf::kHybridInstant;
    if (schema.Column(leaf)->physical_type() != parquet::Type::INT96) continue;
    if (const auto stored = note("ARROW:schema"); stored && !zoned) zoned = ZonedLeaves(*stored);
    kind = zoned && std::ssize(*zoned) == file.num_columns() && (*zoned)[leaf] ? Leaf::kZonedInt96
                                                                               : Leaf::kInt96;
  }
  times.first_leaves.push_back(file.num_columns());
  const auto named_or_own = [&](const char* key) {
    const auto name = note(key);
    return name ? Zone(*name) : zone.OrUtc();
  };
  // Impala, Arrow and fastparquet write wall-clock times.
  const std::string& writer = file.created_by();
  const bool is_wall_clock = zoned || writer.starts_with("impala") ||
                             writer.starts_with("parquet-cpp") || writer.starts_with("fastparquet");
  if (std::ranges::count(times.leaves, Leaf::kInt96) > 0 && !is_wall_clock)
    times.zone = named_or_own("writer.time.zone");
  if (std::ranges::count(times.leaves, Leaf::kHybridInstant) > 0)
    times.writer_zone = named_or_own("org.apache.spark.timeZone");
  return times;
}

bool WrittenTimes::HasInt96(int field) const {
  return !leaves.empty() && std::any_of(leaves.begin() + first_leaves.at(field),
                                        leaves.begin() + first_leaves.at(field + 1), [](Leaf leaf) {
                                          return leaf == Leaf::kInt96 || leaf == Leaf::kZonedInt96;
                                        });
}

void WrittenTimes::MendDays(std::span<int64_t> days) const {
  if (hybrid_days) std::ranges::transform(days, days.begin(), Relabel);
}

void WrittenTimes::MendInt96(std::span<int64_t> times) const {
  for (int64_t& time : times) time = WallClockOf(time, zone, hybrid_times);
}

Batch WrittenTimes::Mend(const Batch& rows, const std::vector<int>& fields,
                         const Batch& nanoseconds) const {
  if (!rows || (!hybrid_days && std::ranges::count(leaves, Leaf::kPlain) == std::ssize(leaves)))
    return rows;
  std::vector<Array> columns = rows->columns();
  for (int i = 0, fine = 0; i < std::ssize(columns); ++i) {
    if (!hybrid_days && !HasInt96(fields[i])) continue;
    std::vector<Array> fine_leaves;
    if (nanoseconds && HasInt96(fields[i]))
      MapLeaves(nanoseconds->column(fine++),
                [&](const Array& leaf) { return fine_leaves.emplace_back(leaf); });
    size_t place = 0;
    columns[i] = MapLeaves(columns[i], [&](const Array& leaf) {
      const size_t own = place++;
      const Leaf kind = leaves.empty() ? Leaf::kPlain : leaves.at(first_leaves.at(fields[i]) + own);
      const Array mended = MendLeaf(leaf, kind, *this);
      const bool may_be_finer =
          !fine_leaves.empty() && (kind == Leaf::kInt96 || kind == Leaf::kZonedInt96);
      return may_be_finer ? WithNanoseconds(mended, leaf, fine_leaves.at(own)) : mended;
    });
  }
  return MakeBatch(rows->schema()->field_names(), columns);
}

}  // namespace zipchain
