// Erases one person, or other subject, from every table of a warehouse file that names them.
#include "base/error.h"
#include "table/log/ledger.h"
#include "warehouse/health.h"
#include "warehouse/table_steps.h"

namespace zipchain {
namespace {

// Gives a condition for each column that the table names for the subject.
std::vector<std::string> ConditionsOf(const WarehouseTable& listed, const std::string& kind,
                                      const std::string& value) {
  std::vector<std::string> conditions;
  for (const std::string& column : listed.ColumnsOfSubject(kind))
    conditions.push_back(Cat(Enclosed(column, '"'), " = ", Enclosed(value, '\'')));
  return conditions;
}

void EraseIn(TableSteps& steps, const std::vector<std::string>& conditions, EraseOptions options,
             const Runtime& runtime) {
  const TableHandle table = steps.With(runtime);
  // A table that is out of reach may hold the subject, so one that is absent is an error too.
  const TableState state = table.log().Head();
  if (state.definition.columns.empty()) return;
  // All columns are searched before any key goes, so a misspelt one erases nothing.
  options.where = conditions;
  const bool is_erased = steps.Try("erase", [&](NightStep& step) {
    steps.result().erasures.push_back(steps.Noted(Erase(table, options), step));
  });
  if (!is_erased || options.dry_run) return;
  const Instant date = NewestLoadedDay(table, state).value_or(0);
  // A folder that the file does not list may be meant to stay at its date, so it is only named.
  const bool is_published = steps.Publish(steps.listed().FoldersOf(date, runtime));
  const TableHealth& health = steps.result().health =
      HealthOf(table, table.log().Head(), steps.listed(), date);
  steps.Try("check-folders", [&](NightStep& /*step*/) {
    if (is_published && !health.erased_in_folders.empty())
      Refuse("the erasure has not reached every folder");
  });
}

}  // namespace

NightResult EraseSubject(const std::string& warehouse, const std::string& subject,
                         const EraseOptions& options, const Runtime& runtime,
                         const NightListener& listener, CommandInfos commands) {
  const size_t equals = subject.find('=');
  if (equals == std::string::npos || equals + 1 == subject.size())
    WrongCall("--subject is a kind and its value, such as customer=42");
  if (OpenFileTree(warehouse)->Stat("").value_or(FileInfo()).is_folder)
    WrongCall("--subject takes a whole warehouse file; for one table, give --where");
  const std::string kind = subject.substr(0, equals);
  std::vector<WarehouseTable> tables = ReadWarehouse(warehouse, commands);
  std::erase_if(tables,
                [&](const WarehouseTable& table) { return table.ColumnsOfSubject(kind).empty(); });
  if (tables.empty())
    WrongCall("no table of ", EscapeControls(warehouse), " has the subject ", Quoted(kind),
              "; name its column in each table, as in subjects = { customer = \"customer_id\" }");
  NightResult result{.dry_run = options.dry_run};
  const auto erase = [&](TableSteps& steps, size_t /*place*/) {
    EraseIn(steps, ConditionsOf(steps.listed(), kind, subject.substr(equals + 1)), options,
            runtime);
  };
  ForEachTable(tables, runtime, 1, listener, erase, result);
  return result;
}

}  // namespace zipchain
