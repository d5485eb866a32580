// What a user asks to have refused, since it looks like an extract that went wrong.
#pragma once

#include "load/plan.h"
#include "load/staged_load.h"

namespace zipchain {

// These two checks need nothing of the input's rows.
void CheckGuardOptions(const LoadOptions& options);
void CheckGap(const TableHandle& table, const TableState& state, Instant date,
              const LoadOptions& options);

// Of a --replace whose date has no load. Refuses it if a clock has dated a later load of that day,
// as dbt's runs are, since the date is then that load's time without its last digits.
void CheckFindsItsLoad(const TableHandle& table, const TableState& state, Instant date);

// A row whose time is later would stay in force whatever the next loads say.
Instant LatestRowTime(const TimeModel& time_model, Instant date, const LoadOptions& options);

void CheckRowCount(int64_t rows, const LoadOptions& options, const std::string& input);

// Refuses an empty load that would delete or replace rows. `blocked` rows were of erased keys.
void CheckNotEmpty(const LoadPlan& plan, const TableDefinition& definition,
                   const LoadOptions& options, const PartTallies& tallies, int64_t blocked,
                   const std::string& input);

// Refuses a load that deletes or loses more of a part's keys than --max-delete allows.
void CheckLosses(const TableHandle& table, const TableState& state, const LoadPlan& plan,
                 const LoadOptions& options, const PartTallies& tallies, const std::string& input);

// The same for --max-change. All of the load's rows have been written.
void CheckChanges(const TableHandle& table, const TableState& state, const LoadPlan& plan,
                  const LoadOptions& options, const StagedLoad& staged);
// The same for the keys that --find-deleted misses among the `present` ones.
void CheckVanished(int64_t vanished, int64_t held, int64_t present, const LoadOptions& options,
                   const std::string& input);

}  // namespace zipchain
