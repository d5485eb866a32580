#include "publish/readers.h"

#include <arrow/array.h>

#include <algorithm>

#include "base/error.h"
#include "encoded/calendar.h"
#include "values/convert.h"
#include "values/json.h"
#include "values/render.h"

namespace zipchain {
namespace {

// Java's old classes shift earlier times by their zone and their calendar.
constexpr int64_t kFirstSure = StartOfYear(1900) + kDay;

Type MapTimes(const Type& type, const std::function<Type(const arrow::TimestampType&)>& map) {
  if (const auto* time = dynamic_cast<const arrow::TimestampType*>(type.get())) return map(*time);
  if (type->num_fields() == 0) return type;
  arrow::DataTypeVector children = ChildTypes(*type);
  for (Type& child : children) child = MapTimes(child, map);
  return WithChildren(type, children);
}

}  // namespace

EngineReader::EngineReader(std::optional<Reader> reader, FileType files, const std::string& zone)
    : reader_(reader),
      hive_(VersionOf(reader, Engine::kHive)),
      spark_(VersionOf(reader, Engine::kSpark)),
      files_(files),
      zone_(zone) {}

FileFormat EngineReader::Format(const std::string& delimiter) const {
  return {.type = files_,
          .delimiter = delimiter,
          .hybrid_days = has_hybrid_days(),
          .int96_times = is_old() && hive_};
}

Type EngineReader::Shown(const Type& type) const {
  if (!is_engine()) return type;
  return MapTimes(type, [](const auto& time) { return arrow::timestamp(time.unit()); });
}

void EngineReader::RequireZone(const std::string& column, const Type& type) const {
  const Type shown = Shown(type);
  if (zone_.is_named() || (shown->Equals(*type) && Written(shown)->Equals(*type))) return;
  WrongCall(name(), " can show the times of the column ", Quoted(column),
            " rightly only in one zone; name the one in which it runs with --time-zone",
            shown->Equals(*type) ? ", or use --format orc" : "");
}

Type EngineReader::Written(const Type& shown) const {
  if (!takes_instants()) return shown;
  return MapTimes(shown, [](const auto& /*time*/) { return InstantType(); });
}

Array EngineReader::WriteDays(const Array& days) const {
  // Spark reads ORC and text through libraries that have that calendar, whatever its own.
  if (!has_hybrid_days() && (!spark_ || files_ == FileType::kParquet)) return days;
  std::vector<int64_t> numbers = ToNumbers(*days, INT64_MAX);
  for (int64_t i = 0; i < std::ssize(numbers); ++i) {
    const std::optional<int64_t> hybrid = HybridDay(numbers[i]);
    if (!hybrid) throw BadValue(Cat("the calendar of ", name(), " has no ", ValueText(days, i)), i);
    numbers[i] = *hybrid;
  }
  return files_ == FileType::kHiveText || !has_hybrid_days()
             ? days
             : FromNumbers(std::move(numbers), days->type(), INT64_MAX);
}

Array EngineReader::WriteTimes(const Array& times) const {
  const bool is_fine = !times->type()->Equals(*TimestampType());
  const Array micro = takes_instants() ? Convert(times, TimestampType()) : times;
  std::vector<int64_t> numbers = ToNumbers(*micro);
  for (int64_t i = 0; i < std::ssize(numbers); ++i) {
    const int64_t time = is_fine && !takes_instants() ? numbers[i] / 1000 : numbers[i];
    if (time < kFirstSure && files_ != FileType::kHiveText && (has_hybrid_days() || hive_ == 3)) {
      throw BadValue(Cat(name(), " would shift ", ValueText(times, i),
                         ", as it does times before 1900; use --format hive"),
                     i);
    }
    if (!takes_instants()) continue;
    numbers[i] = times->IsNull(i) ? INT64_MAX : zone_.Utc(time);
    if (times->IsValid(i) && zone_.WallClock(numbers[i]) != time)
      throw BadValue(
          Cat("the clocks of --time-zone skip ", ValueText(times, i), "; use --format orc"), i);
  }
  return takes_instants() ? FromNumbers(std::move(numbers), Written(times->type()), INT64_MAX)
                          : times;
}

void EngineReader::RequireSameForAll(const Array& leaf) const {
  const bool is_date = leaf->type_id() == arrow::Type::DATE32;
  if (!is_date && (leaf->type_id() != arrow::Type::TIMESTAMP || files_ == FileType::kHiveText))
    return;
  const bool is_nano = !is_date && static_cast<const arrow::TimestampType&>(*leaf->type()).unit() ==
                                       arrow::TimeUnit::NANO;
  const auto who_shifts = [&](int64_t number) -> const char* {
    if (is_date) {
      const std::optional<int64_t> hybrid = HybridDay(number);
      const bool stays = hybrid && (*hybrid == number || files_ == FileType::kHiveText);
      return stays ? nullptr : "Hive 2 and Spark 2";
    }
    if (files_ == FileType::kParquet && !IsZoned(*leaf->type())) return "Spark";
    return (is_nano ? number / 1000 : number) < kFirstSure ? "Hive 2 and 3 and Spark 2" : nullptr;
  };
  const std::vector<int64_t> numbers = ToNumbers(*leaf);
  for (int64_t i = 0; i < std::ssize(numbers); ++i) {
    const char* engines = leaf->IsValid(i) ? who_shifts(numbers[i]) : nullptr;
    if (engines == nullptr) continue;
    throw BadValue(Cat(engines, " would silently shift ", ValueText(leaf, i),
                       "; name the engine that reads the folder with --reader and its zone with "
                       "--time-zone, or give --reader standard for DuckDB and its like"),
                   i);
  }
}

Array EngineReader::Write(const Array& values, const Type& shown) const {
  Array written = WriteShown(ConvertLazily(values, shown, {zone_}));
  const Type& own = values->type();
  const auto zoned = [](const auto& time) { return arrow::timestamp(time.unit(), "UTC"); };
  if (!takes_instants() || own->Equals(*shown) || !Shown(own)->Equals(*shown) ||
      !MapTimes(own, zoned)->Equals(*own))
    return written;
  // On their way over the wall clock, the two passes of a repeated hour have become one.
  return MapLeaves(Convert(values, Written(shown)), [&](const Array& leaf) {
    return leaf->type_id() == arrow::Type::DATE32 ? WriteDays(leaf) : leaf;
  });
}

Array EngineReader::WriteShown(const Array& shown) const {
  if (reader_ == Reader::kStandard) return shown;
  if (!reader_) {
    MapLeaves(shown, [&](const Array& leaf) {
      RequireSameForAll(leaf);
      return leaf;
    });
    return shown;
  }
  return MapLeaves(shown, [&](const Array& leaf) {
    if (leaf->type_id() == arrow::Type::DATE32) return WriteDays(leaf);
    return leaf->type_id() == arrow::Type::TIMESTAMP ? WriteTimes(leaf) : leaf;
  });
}

}  // namespace zipchain
