#include "zipchain/warehouse.h"

#include "base/error.h"
#include "commands/command.h"
#include "warehouse/warehouse.h"

namespace zipchain {

arrow::Result<NightResult> RunNight(const std::string& warehouse, const NightOptions& options,
                                    const Runtime& runtime,
                                    const std::function<void(const NightStep&)>& on_step) {
  return Guard([&] { return Night(warehouse, options, runtime, {on_step}, InfosOfCommands()); });
}

arrow::Result<NightResult> EraseFromWarehouse(const std::string& warehouse,
                                              const std::string& subject,
                                              const EraseOptions& options, const Runtime& runtime) {
  return Guard(
      [&] { return EraseSubject(warehouse, subject, options, runtime, {}, InfosOfCommands()); });
}

arrow::Result<FollowResult> FollowWarehouse(const std::string& warehouse,
                                            const FollowOptions& options, const Runtime& runtime,
                                            const std::function<void(const FollowStep&)>& on_step) {
  return Guard([&] {
    return FollowTables(warehouse, options, ToSettings(options), runtime, on_step,
                        InfosOfCommands());
  });
}

arrow::Result<WarehouseStatus> StatusOf(const std::vector<std::string>& paths,
                                        const std::string& expect, const Runtime& runtime) {
  return Guard([&] { return StatusOfTables(paths, expect, Context(runtime), InfosOfCommands()); });
}

arrow::Status Report(const std::string& path, const ReportOptions& options,
                     const Runtime& runtime) {
  return Guard([&] { WriteReport(path, options, Context(runtime), InfosOfCommands()); });
}

}  // namespace zipchain
