#include <algorithm>

#include "base/error.h"
#include "load/apply.h"
#include "maintenance/maintenance.h"
#include "report/survey.h"
#include "table/log/ledger.h"
#include "values/time_options.h"
#include "warehouse/warehouse.h"
#include "warehouse/warehouse_file.h"

namespace zipchain {
namespace {

// Whether the date lacks a part or a batch that the warehouse file loads.
bool LacksNamedLoad(const WarehouseTable& listed, const TableDefinition& definition,
                    std::span<const Load> of_date) {
  return !listed.steps.empty() &&
         std::ranges::any_of(listed.steps.at("apply"), [&](const Arguments& step) {
           const bool is_named = !step.load.parts.empty() || !step.load.batch.empty();
           return is_named && LoadsInPlace(definition, of_date, step.load).empty();
         });
}

// `expected` is a day, or an instant of a table that is loaded more often.
void LookAt(const WarehouseTable& listed, const Context& context, std::optional<Instant> expected,
            TableStatus& status) {
  const TableHandle table{OpenFileTree(listed.location), context};
  status.location = table.storage->Locate("");
  status.behind = expected.has_value();
  status.exists = IsTable(*table.storage);
  if (!status.exists) return;
  const TableState state = ReadNewest(*table.storage);
  const std::vector<Load> loads = ReadLedger(*table.storage, state).loads;
  status.commit = state.commit();
  status.open_versions = state.open_versions;
  status.closed_versions = state.versions - state.open_versions;
  if (loads.empty()) return;
  status.last_date = state.time_model().Format(loads.back().date);
  status.missing_dates = MissingDates(loads);
  status.behind =
      expected &&
      (loads.back().date < state.time_model().Floor(*expected) ||
       std::ranges::binary_search(status.missing_dates, FormatDate(*expected)) ||
       LacksNamedLoad(
           listed, state.definition,
           std::ranges::equal_range(loads, state.time_model().Floor(*expected), {}, &Load::date)));

  const bool is_listed = !listed.steps.empty();
  if ((!is_listed || !listed.steps.at("compact").empty()) && IsCompactionDue(table, state))
    status.due.emplace_back("compact");
  const std::vector<Arguments> by_default(1);
  for (const Arguments& step : is_listed ? listed.steps.at("vacuum") : by_default) {
    if (!Vacuum(table, ParseDuration(step.keep), true).files.empty())
      status.due.emplace_back("vacuum");
  }
}

}  // namespace

bool IsCompactionDue(const TableHandle& table, const TableState& state) {
  constexpr Instant kMonth = 30 * kDay;
  const std::vector<Load> loads = ReadLedger(*table.storage, state).loads;
  if (loads.empty()) return false;
  // A compaction leaves this many days before its newest load hot.
  const Instant last = state.cold_until == kMinInstant
                           ? loads.front().date
                           : state.cold_until + 1 + (table.context.tuning().hot_days * kDay);
  return loads.back().date - last >= kMonth;
}

WarehouseStatus StatusOfTables(const std::vector<std::string>& paths, const std::string& expect,
                               const Context& context) {
  if (paths.empty()) WrongCall("status needs a warehouse file, a folder of tables or a table");
  std::optional<Instant> expected;
  if (!expect.empty())
    expected = ParseLoadDate(TimeModel{.grain = Grain::kTimestamp}, expect, "--expect");
  WarehouseStatus all{.expect = expected ? FormatDateOrTime(*expected) : ""};
  for (const std::string& path : paths) {
    for (const WarehouseTable& listed : TablesAt(path, expected.value_or(0))) {
      TableStatus& status = all.tables.emplace_back(TableStatus{listed.name, listed.location});
      status.error = Attempt([&] { LookAt(listed, context, expected, status); }).message();
      all.ok &= !status.behind && status.error.empty();
    }
  }
  return all;
}

}  // namespace zipchain
