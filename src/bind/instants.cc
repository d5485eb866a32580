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
  auto time = ParseTimeAs(text, reading.date_format);
  if (!time) time = ParseDigits(text, reading.date, false);
  if (!time) throw BadValue(WhyNoValueOfTime(text, reading.date_format));
  if (time->zoned) return {reading.time_model.OfUtc(time->instant, reading.zone), time->instant};
  return {InstantOf(reading.time_model, *time), kNoInstant};
}

void RequireOwnZone(const std::string& given, const TableDefinition& definition) {
  const std::string& own = definition.options.time_zone;
  if (own.empty() || given.empty() || SameZone(own, given)) return;
  Refuse("the table's zone is ", Quoted(own), ", not ", Quoted(given),
         "; leave --time-zone out, since the table keeps its own and times that have a zone are "
         "converted to it");
}

}  // namespace

Zone ZoneOf(const Input& input, const TableDefinition& definition) {
  RequireOwnZone(input.time_zone, definition);
  const std::string& name =
      definition.options.time_zone.empty() ? input.time_zone : definition.options.time_zone;
  return Zone(name.empty() && definition.time_model.grain != Grain::kDay ? "UTC" : name);
}

void AdoptZone(const std::string& used, TableDefinition& definition) {
  RequireOwnZone(used, definition);
  if (used.empty() || !definition.options.time_zone.empty()) return;
  definition.options.time_zone = used;
  definition.Normalize();
}

void SettleZone(const Input& input, TableDefinition& definition) {
  if (definition.time_model.grain == Grain::kInstant && definition.options.time_zone.empty())
    AdoptZone(input.time_zone.empty() ? "UTC" : input.time_zone, definition);
}

std::vector<Instant> ToInstants(const Array& column, const TimeReading& reading,
                                const std::function<void(int64_t, const std::string&)>& on_bad) {
  if (reading.utc != nullptr) reading.utc->assign(column->length(), kNoInstant);
  const bool is_utc = reading.time_model.grain == Grain::kInstant;
  if (column->type()->Equals(*(is_utc ? InstantType() : TimestampType())))
    return ToNumbers(*column, kNoInstant);
  const bool is_date = !is_utc && column->type_id() == arrow::Type::DATE32;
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
  return ToInstants(batch.Column(name),
                    {time_model, zone, batch.file->date_format, batch.file->date, utc},
                    [&](int64_t row, const std::string& why) {
                      Refuse(batch.Where(row), ", column ", Quoted(name), ": ", why);
                    });
}

}  // namespace zipchain
