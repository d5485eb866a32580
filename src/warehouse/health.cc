#include "warehouse/health.h"

#include "base/error.h"
#include "publish/lag.h"
#include "report/unusual.h"

namespace zipchain {
namespace {

std::vector<std::string> FoldersBehind(const TableHandle& table, const TableState& state,
                                       const WarehouseTable& listed, Instant date) {
  std::vector<std::string> behind;
  const arrow::Status status = Attempt([&] {
    for (const PublishArguments& step :
         listed.FoldersOf(date, {}, {"dir", "catalog", "catalog-option", "name"})) {
      const std::string shown =
          step.folder.empty() ? step.publish.name : WithoutSecrets(step.folder);
      if (const std::string why = WhyBehind(table, state, step.folder, step.publish); !why.empty())
        behind.push_back(Cat(shown, ": ", why));
    }
  });
  if (!status.ok()) behind.push_back(status.message());
  return behind;
}

}  // namespace

TableHealth HealthOf(const TableHandle& table, const WarehouseTable& listed,
                     std::optional<Instant> date) {
  const TableState state = table.log().Head();
  TableHealth health;
  if (date) health.folders_behind = FoldersBehind(table, state, listed, *date);
  health.unusual_night = UnusualNight(table, state);
  health.erased_on_disk =
      state.horizon < state.forgotten.commit && IsVacuumDue(table, state, /*keep=*/0);
  return health;
}

}  // namespace zipchain
