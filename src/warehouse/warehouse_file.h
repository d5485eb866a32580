// The tables of a warehouse file, each with the settings of its commands. All of it throws wrong
// calls.
#pragma once

#include "maintenance/maintenance.h"
#include "options/arguments.h"
#include "options/layers.h"
#include "options/settings_file.h"

namespace zipchain {

// The commands that run and follow carry out, and that a table can turn off. Only apply and publish
// may be lists.
inline const std::vector<std::string> kSteps = {"init",   "apply",   "follow",  "expire",
                                                "verify", "publish", "compact", "vacuum"};

template <typename Arguments>
struct Step : Arguments {
  Runtime runtime;
};

struct WarehouseTable {
  std::string name;
  std::string location;
  std::string file;  // that lists it, or empty for a table that was found otherwise
  TomlNode own;
  TomlNode defaults;
  std::map<std::string, OptionValues> overrides;  // by command; they overrule the file

  // Gives the table's section for each call of the command that `run` makes. A call that has only
  // the defaults is null.
  std::vector<const TomlNode*> CallsOf(const std::string& command) const;

  // Creates the table, or throws if it exists and is another than the step init says.
  CommitResult Init(const TableHandle& table, TableOptions options) const;

  // Gives the values of a section, which may be null, filled in and with their paths made whole.
  // The keys that `skips` picks are not even filled in.
  using KeyFilter = std::function<bool(const std::string& key)>;
  OptionValues ValuesOf(const TomlNode* section, std::span<const OptionInfo> options,
                        std::optional<Instant> date, const std::string& command,
                        const KeyFilter& skips = {}) const;
  // Begins the messages about a command's sections.
  std::string Where(const std::string& command) const;

  // Gives the arguments of each call. With `only`, they have just those options.
  template <typename Arguments>
  std::vector<Step<Arguments>> Steps(const std::string& command, std::optional<Instant> date,
                                     const Runtime& runtime,
                                     const std::vector<std::string>& only = {}) const {
    std::vector<Step<Arguments>> steps;
    for (const Settings& settings : SettingsOfSteps(command, InfosOf<Arguments>(), date, only))
      steps.push_back({FromSettings<Arguments>(settings),
                       FromSettings(settings, CommonArguments{runtime}).runtime});
    return steps;
  }
  std::vector<Settings> SettingsOfSteps(const std::string& command, std::vector<OptionInfo> options,
                                        std::optional<Instant> date,
                                        const std::vector<std::string>& only) const;

  // Gives the steps of publish, and the folder of follow's own option.
  std::vector<Step<PublishArguments>> FoldersOf(Instant date, const Runtime& runtime) const;
  // Gives the columns that its `subjects` names for one kind.
  std::vector<std::string> ColumnsOfSubject(const std::string& kind) const;
  Upkeep UpkeepSteps(std::optional<Instant> date) const;
  // Gives the options `like` and `source-table` of init, if the table reads a table of a database.
  OptionValues LikeItsSource() const;
};

// Takes pairs such as max-delete=100 and publish.adopt, and gives WarehouseTable::overrides.
std::map<std::string, OptionValues> ParseOverrides(const std::vector<std::string>& pairs,
                                                   std::span<const CommandInfo> commands);

// Gives the tables in the order of the file. It refuses a section that is of none of the
// `commands`, and a key that its command lacks.
std::vector<WarehouseTable> ReadWarehouse(const std::string& path,
                                          std::span<const CommandInfo> commands);

// Gives the table that a text such as "warehouse.toml:users" names, or nothing for any other text.
std::optional<WarehouseTable> TableInWarehouse(const std::string& reference,
                                               std::span<const CommandInfo> commands);

// Gives the tables of a warehouse file or of a folder of tables, or one table.
std::vector<WarehouseTable> TablesAt(const std::string& path,
                                     std::span<const CommandInfo> commands);

}  // namespace zipchain
