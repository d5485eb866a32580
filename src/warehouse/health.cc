#include "warehouse/health.h"

#include "base/error.h"
#include "publish/lag.h"
#include "report/unusual.h"
#include "table/log/ledger.h"
#include "table/receipts.h"

namespace zipchain {
namespace {

constexpr const char* kOfVerify = "verify";

std::vector<std::string> FoldersBehind(const TableHandle& table, const TableState& state,
                                       const WarehouseTable& listed, Instant date) {
  std::vector<std::string> behind;
  const arrow::Status status = Attempt([&] {
    for (const PublishArguments& step : listed.FoldersOf(date, {})) {
      const std::string shown =
          step.folder.empty() ? step.publish.name : WithoutSecrets(step.folder);
      if (const std::string why = WhyBehind(table, state, step.folder, step.publish); !why.empty())
        behind.push_back(Cat(shown, ": ", why));
    }
  });
  if (!status.ok()) behind.push_back(status.message());
  return behind;
}

// The guard lets a year that is one too high pass, and that load then overrules each night's.
std::string LoadInTheFuture(const TableHandle& table, const TableState& state) {
  const std::vector<Instant> dates = DatesOfLoadedDays(*table.storage, state);
  if (dates.empty() || DayNumber(dates.back()) <= DayNumber(Now()) + 1) return "";
  return Cat(state.time_model().Format(dates.back()),
             " is in the future; if that is a slip, remove it with drop-load");
}

}  // namespace

void NoteVerified(const TableHandle& table, const VerifyResult& result) {
  WriteReceipt(*table.storage, kOfVerify,
               {{"fault", result.faults.empty() ? "" : result.faults[0]}});
}

void RequireReadable(const TableHandle& table, const TableState& state,
                     const WarehouseTable& listed) {
  std::map<std::string, std::vector<std::string>> folders;
  for (const FileRef& file : FilesOf(*table.storage, state)) {
    const std::string folder = Parent(file.name);
    if (!folders.contains(folder)) folders[folder] = table.storage->List(folder);
    if (!std::ranges::binary_search(folders[folder], file.name.substr(folder.size() + 1)))
      Fail(file.name, " is missing; verify tells what else is");
  }
  if (listed.CallsOf("verify").empty()) return;
  const std::string fault = ReadReceipt(*table.storage, kOfVerify).value("fault", "");
  if (!fault.empty())
    Fail("the last run's verify found a fault: ", fault, "; mend it, and run again");
}

std::vector<std::string> NotesOn(const TableHealth& health) {
  std::vector<std::string> notes;
  for (const std::string& folder : health.folders_behind)
    notes.push_back("folder behind: " + EscapeControls(folder));
  if (!health.unusual_night.empty()) notes.push_back("unusual night: " + health.unusual_night);
  if (health.erased_on_disk) notes.emplace_back("erased rows are on disk until a vacuum");
  Append(notes, health.erased_in_folders);
  return notes;
}

std::vector<std::string> NotesOn(const TableStatus& table) {
  std::vector<std::string> notes;
  const auto add = [&](const auto&... parts) { notes.push_back(EscapeControls(Cat(parts...))); };
  if (!table.error.empty()) add(table.error);
  if (!table.exists && table.error.empty()) add("not created yet");
  if (!table.missing_dates.empty()) add("missing ", SomeOf(table.missing_dates, 3));
  if (!table.overdue_dates.empty())
    add("not loaded as its input or settings are now: ", SomeOf(table.overdue_dates, 3),
        " (run --catch-up, with --replace if the rows have changed)");
  if (!table.input_error.empty()) add("inputs not checked: ", table.input_error);
  Append(notes, NotesOn(table.health));
  if (!table.due.empty()) add("due: ", Join(table.due));
  if (!table.follows.empty())
    add(table.lag_seconds < 0 ? "lag unknown" : Cat("lag ", table.lag_seconds, " s"));
  if (!table.slot.empty())
    add("slot ", table.slot,
        table.slot_bytes < 0 ? ": " + table.slot_error : " holds " + ShownBytes(table.slot_bytes));
  return notes;
}

TableHealth HealthOf(const TableHandle& table, const TableState& state,
                     const WarehouseTable& listed, std::optional<Instant> date) {
  TableHealth health;
  if (date) health.folders_behind = FoldersBehind(table, state, listed, *date);
  health.unusual_night = LoadInTheFuture(table, state);
  if (health.unusual_night.empty()) health.unusual_night = UnusualNight(table, state);
  health.erased_on_disk =
      state.horizon < state.forgotten.commit && IsVacuumDue(table, state, /*keep=*/0);
  health.erased_in_folders = FoldersWithErased(table, state);
  return health;
}

}  // namespace zipchain
