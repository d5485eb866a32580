// The commands over many tables. One table's failure is part of the result, and stops no other.
#pragma once

#include "follow/follow.h"
#include "options/option_list.h"
#include "zipchain/commands.h"

namespace zipchain {

// Each is given the table of commands, against which it checks a warehouse file.
using CommandInfos = std::span<const CommandInfo>;

// Either may be empty. They are called one at a time.
struct NightListener {
  std::function<void(const NightStep&)> on_step;
  // Of the other tables it may read only the names, since they may be at work.
  std::function<void(const NightResult&, size_t table)> on_table;
};

NightResult Night(const std::string& warehouse, const NightOptions& options, const Runtime& runtime,
                  const NightListener& listener, CommandInfos commands);
NightResult EraseSubject(const std::string& warehouse, const std::string& subject,
                         const EraseOptions& options, const Runtime& runtime,
                         const NightListener& listener, CommandInfos commands);
// `path` is a table, a warehouse file, or WAREHOUSE.toml:NAME. Those of the options that are
// `given` overrule a file's, even where they equal the default.
FollowResult FollowTables(const std::string& path, const FollowOptions& options,
                          const Settings& given, const Runtime& runtime,
                          const FollowListener& on_step, CommandInfos commands);
WarehouseStatus StatusOfTables(const std::vector<std::string>& paths, const std::string& expect,
                               const Context& context, CommandInfos commands);
void WriteReport(const std::string& path, const ReportOptions& options, const Context& context,
                 CommandInfos commands);

}  // namespace zipchain
