#include "bind/instants.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "values/convert.h"
#include "values/date_pattern.h"
#include "values/json.h"
#include "values/time_options.h"

namespace zipchain {
namespace {

// An instant of the table, and the same in UTC if the text says that.
std::pair<Instant, Instant> FromText(std::string_view text, const TimeReading& reading) {
  if (const auto time = ParseTimeAs(text, reading.date_format)) {
    if (time->zoned) return {reading.zone.WallClock(time->instant), time->instant};
    return {InstantOf(reading.time_model, *time), kNoInstant};
  }
  // Fewer digits would be a date that is mistyped, or a time before March 1973.
  constexpr size_t kFewestDigits = 9;
  const size_t point = std::min(text.find('.'), text.size());
  const auto whole = ParseInteger(text.substr(0, point));
  const bool plain = text.find_first_not_of("0123456789", point + 1) == std::string_view::npos;
  if (!whole || !plain || (point < kFewestDigits && *whole != 0))
    throw BadValue(WhyNoValueOfTime(text, reading.date_format));
  Instant utc = FromEpochNumber(*whole);
  if (point < text.size() && utc / kSecond == *whole) {
    utc += ParseInteger((std::string(text.substr(point + 1)) + "000000").substr(0, 6)).value_or(0);
  }
  return {reading.zone.WallClock(utc), utc};
}

}  // namespace

Zone ZoneOf(const Input& input, const TimeModel& time_model) {
  return Zone(input.time_zone.empty() && time_model.grain == Grain::kTimestamp ? "UTC"
                                                                               : input.time_zone);
}

std::vector<Instant> ToInstants(const Array& column, const TimeReading& reading,
                                const std::function<void(int64_t, const std::string&)>& on_bad) {
  if (reading.utc != nullptr) reading.utc->assign(column->length(), kNoInstant);
  if (column->type()->Equals(*TimestampType())) return ToNumbers(*column, kNoInstant);
  const bool is_date = column->type_id() == arrow::Type::DATE32;
  std::vector<Instant> instants =
      is_date ? ToNumbers(*column, kNoInstant) : std::vector(column->length(), kNoInstant);
  if (is_date) {
    constexpr int64_t kFarthest = 100'000'000;
    for (Instant& day : instants) {
      if (day != kNoInstant)
        day = reading.time_model.InstantOfDate(std::clamp(day, -kFarthest, kFarthest) * kDay);
    }
    return instants;
  }
  const Array converted = Convert(column, arrow::utf8());
  const auto& texts = static_cast<const arrow::StringArray&>(*converted);
  std::string_view last_text;
  std::pair<Instant, Instant> last;
  for (int64_t i = 0; i < texts.length(); ++i) {
    const std::string_view text = texts.IsNull(i) ? "" : Trim(texts.GetView(i));
    if (text.empty()) continue;
    try {
      if (text != last_text) last = FromText(text, reading);
      last_text = text;
      instants[i] = last.first;
      if (reading.utc != nullptr) (*reading.utc)[i] = last.second;
    } catch (const BadValue& bad) {
      on_bad(i, Quoted(text) + " " + bad.what());
    }
  }
  return instants;
}

std::vector<Instant> InstantsIn(const InputBatch& batch, const std::string& name,
                                const TimeModel& time_model, const Zone& zone,
                                std::vector<Instant>* utc) {
  return ToInstants(batch.Column(name), {time_model, zone, batch.file->date_format, utc},
                    [&](int64_t row, const std::string& why) {
                      Refuse(batch.Where(row), ", column ", Quoted(name), ": ", why);
                    });
}

}  // namespace zipchain
