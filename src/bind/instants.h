// A column of an input as instants of a table.
#pragma once

#include "history/time_model.h"
#include "input/opened_input.h"
#include "table/definition.h"

namespace zipchain {

inline constexpr Instant kNoInstant = kMinInstant;

// The table's zone, or else that of --time-zone, or the default of the grain. Refuses another
// --time-zone than the table's.
Zone ZoneOf(const Input& input, const TableDefinition& definition);
// Gives the table the zone in which a load has converted a time, if it has. Refuses a second one.
void AdoptZone(const std::string& used, TableDefinition& definition);
// At the grain `instant` even a load's date is converted, so the table needs its zone first.
void SettleZone(const Input& input, TableDefinition& definition);

struct TimeReading {
  TimeModel time_model;
  Zone zone;
  std::string date_format;
  Instant date = 0;  // near which digits are read that can be two times
  // If it is given, it gets each time in UTC too, where a value says that; otherwise kNoInstant.
  std::vector<Instant>* utc = nullptr;
};

// Takes timestamps, dates, their spellings and epoch numbers; NULL and empty text give kNoInstant.
// `on_bad` is told of each value that is none of these, and may throw.
std::vector<Instant> ToInstants(
    const Array& column, const TimeReading& reading,
    const std::function<void(int64_t row, const std::string& why)>& on_bad);

// The same, refusing such a value.
std::vector<Instant> InstantsIn(const InputBatch& batch, const std::string& name,
                                const TimeModel& time_model, const Zone& zone,
                                std::vector<Instant>* utc = nullptr);

}  // namespace zipchain
