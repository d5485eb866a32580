// Turns a table, or those of a warehouse file, into what follow is to do.
#include "base/error.h"
#include "warehouse/warehouse.h"
#include "warehouse/warehouse_file.h"

namespace zipchain {
namespace {

// Creates the table if that is left to do. `given` overrules the file.
FollowTask TaskOf(const WarehouseTable& listed, const Step<FollowOptions>& step,
                  const Settings& given, const Runtime& runtime) {
  FollowTask task(listed.name, {OpenFileTree(listed.location), Context(step.runtime)},
                  FromSettings<FollowOptions>(given, step));
  if (task.options.stop) return task;
  for (const auto& init : listed.Steps<InitArguments>("init", std::nullopt, runtime)) {
    listed.Init(task.table, init.table);
    if (task.options.input.time_zone.empty()) task.options.input.time_zone = init.table.time_zone;
  }
  for (const auto& publish : listed.Steps<PublishArguments>("publish", std::nullopt, runtime))
    task.folders.push_back({publish.folder, publish.publish});
  task.upkeep = listed.UpkeepSteps(std::nullopt);
  return task;
}

}  // namespace

FollowResult FollowTables(const std::string& path, const FollowOptions& options,
                          const Settings& given, const Runtime& runtime,
                          const FollowListener& on_step, CommandInfos commands) {
  const Context context(runtime);
  const bool is_one = TableInWarehouse(path, commands).has_value();
  if (!is_one && OpenFileTree(path)->Stat("").value_or(FileInfo{.is_folder = true}).is_folder)
    return Follow(context, {FollowTask("", {OpenFileTree(path), context}, options)}, on_step);
  for (const char* name : {"source-table", "publish"}) {
    if (!is_one && given.contains(name))
      WrongCall("--", name, " is of one table; give it in the table's section of the file");
  }
  std::vector<FollowTask> tasks;
  for (const WarehouseTable& listed : TablesAt(path, commands)) {
    // The caller of one table has been given its section already.
    const std::vector<Step<FollowOptions>> steps =
        is_one ? std::vector{Step<FollowOptions>{options, runtime}}
               : listed.Steps<FollowOptions>("follow", std::nullopt, runtime);
    for (const Step<FollowOptions>& step : steps) {
      if (options.stop && !is_one && !CommitLog(*OpenFileTree(listed.location)).Exists()) continue;
      const auto task = Guard([&] { return TaskOf(listed, step, given, runtime); });
      if (!task.ok())
        throw Error(
            task.status().WithMessage(EscapeControls(listed.name), ": ", task.status().message()));
      tasks.push_back(*task);
    }
  }
  if (tasks.empty() && !options.stop)
    WrongCall(EscapeControls(path), " has no table with a section follow");
  return Follow(context, std::move(tasks), on_step);
}

}  // namespace zipchain
