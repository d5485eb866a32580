#include "warehouse/warehouse_file.h"

#include <algorithm>

#include "base/error.h"
#include "input/servers/metastore_source.h"
#include "input/servers/server_uri.h"
#include "load/init_like.h"
#include "storage/subtree.h"
#include "table/log/log.h"

namespace zipchain {
namespace {

const TomlNode& AsTable(const TomlNode& node, const std::string& where) {
  if (!node.is_table()) WrongCall(where, " must be a table, such as { name = \"value\" }");
  return node;
}

bool IsSwitch(const TomlNode& node) { return node.text == "true" || node.text == "false"; }

std::string BesideFile(const std::string& file, const std::string& path) {
  if (path.empty() || path == "-" || path.starts_with('/') || path.find("://") != std::string::npos)
    return path;
  return Child(Parent(OpenFileTree(file)->Locate("")), path);
}

void CheckKeys(const TomlNode& section, const CommandInfo& command, const std::string& where) {
  std::vector<std::string> names;
  for (const OptionInfo& option : command.options) {
    if (option.name != "table" && option.name != "config" && option.name != "show-options")
      names.push_back(option.name);
  }
  for (const TomlNode& item : AsTable(section, where).items) {
    const std::string name = OptionName(item.key);
    if (std::ranges::count(names, name) == 0)
      WrongCall(where, " has no option ", Quoted(item.key), Suggestion(name, names));
    if (name == "date" && command.name == "apply")
      WrongCall(where, ": its date is given by --date");
  }
}

std::vector<TomlNode> AsList(const TomlNode& node) {
  return node.is_list() ? node.items : std::vector{node};
}

void CheckSubjects(const TomlNode& subjects, const std::string& where) {
  for (const TomlNode& subject : AsTable(subjects, where).items) {
    if (std::ranges::count(AsList(subject), "", &TomlNode::text) > 0)
      WrongCall(where, ": ", Quoted(subject.key), " must name a column, or a list of columns");
  }
}

// Checks the names in a table's entry, or in the defaults. Values are checked where they are used.
void CheckSections(const TomlNode& entry, bool is_defaults, std::span<const CommandInfo> commands,
                   const std::string& where) {
  std::vector<std::string> names;
  for (const CommandInfo& command : commands) {
    if (FindOption(command.options, "table") != nullptr) names.push_back(command.name);
  }
  for (const TomlNode& section : AsTable(entry, where).items) {
    const std::string name = OptionName(section.key);
    if (name == "subjects" && !is_defaults) CheckSubjects(section, where + ": subjects");
    if ((name == "path" || name == "subjects") && !is_defaults) continue;
    if (std::ranges::count(names, name) == 0) {
      const std::string near = Suggestion(name, names);
      WrongCall(where, ": ", Quoted(section.key), " is not a command",
                near.empty() ? "; options go into a command's section, such as apply" : near);
    }
    if (name == "expire" && section.text == "true")
      WrongCall(where, ": expire must say how much to keep, as in { keep = \"7y\" }");
    if (IsSwitch(section) && FindName(kSteps, name)) continue;
    const bool may_be_list = !is_defaults && (name == "apply" || name == "publish");
    for (const TomlNode& call :
         section.is_list() && may_be_list ? section.items : std::vector{section})
      CheckKeys(call, *std::ranges::find(commands, name, &CommandInfo::name),
                Cat(where, ": ", name));
  }
}

}  // namespace

std::string WarehouseTable::Where(const std::string& command) const {
  return Cat(EscapeControls(file), ", table ", Quoted(name), ": ", command);
}

std::vector<const TomlNode*> WarehouseTable::CallsOf(const std::string& command) const {
  const bool is_upkeep = command == "compact" || command == "vacuum";
  const TomlNode* section = own.Find(command);
  const TomlNode* given = section != nullptr ? section : defaults.Find(command);
  const bool is_implied = is_upkeep || (command == "init" && !LikeItsSource().empty());
  if (given == nullptr) return std::vector<const TomlNode*>(is_implied ? 1 : 0);
  if (given->text == "false") return {};
  if (section == nullptr) {
    // Defaults that lack what a step cannot do without are only for the tables that have it.
    const std::map<std::string, std::string> needs = {
        {"init", "key"}, {"apply", "inputs"}, {"follow", "source"}, {"publish", "dir"}};
    const bool is_lacking = !is_implied && needs.contains(command) &&
                            given->Find(needs.at(command)) == nullptr &&
                            (command != "publish" || given->Find("name") == nullptr);
    return std::vector<const TomlNode*>(is_lacking ? 0 : 1);
  }
  if (!section->is_list()) return {section};
  std::vector<const TomlNode*> calls;
  for (const TomlNode& call : section->items) calls.push_back(&call);
  return calls;
}

CommitResult WarehouseTable::Init(const TableHandle& table, TableOptions options) const {
  // Where nobody has asked for init, a table is created like its source, but may differ from it.
  const bool is_implied = own.Find("init") == nullptr && defaults.Find("init") == nullptr &&
                          !overrides.contains("init");
  if (is_implied && table.log().Exists()) return {.commit = table.log().HeadNumber()};
  options.if_not_exists = true;
  return InitTable(table, options);
}

OptionValues WarehouseTable::ValuesOf(const TomlNode* section, std::span<const OptionInfo> options,
                                      std::optional<Instant> date, const std::string& command,
                                      const KeyFilter& skips) const {
  OptionValues values;
  if (section == nullptr) return values;
  // A table is the same on every date.
  const Placeholders placeholders{name, command == "init" ? std::nullopt : date};
  for (const TomlNode& item : section->items) {
    const OptionInfo* option = FindOption(options, OptionName(item.key));
    if (option == nullptr || (skips && skips(option->name))) continue;
    OptionValue& value = values[item.key] = placeholders.ValueOf(item, option, Where(command));
    if (option->type != OptionType::kPath && option->type != OptionType::kPaths) continue;
    for (std::string& path : value.texts) path = BesideFile(file, path);
  }
  return values;
}

std::vector<Settings> WarehouseTable::SettingsOfSteps(const std::string& command,
                                                      std::vector<OptionInfo> options,
                                                      std::optional<Instant> date,
                                                      const std::vector<std::string>& only) const {
  Append(options, InfosOf<CommonArguments>());
  const KeyFilter skips = [&](const std::string& key) {
    return !only.empty() && !FindName(only, key);
  };
  std::vector<Settings> steps;
  for (const TomlNode* call : CallsOf(command)) {
    Layers layers(command, options);
    if (command == "apply") layers.Add({{"date", {.texts = {FormatDateOrTime(date.value())}}}});
    if (overrides.contains(command)) layers.Add(overrides.at(command), "--set");
    for (const TomlNode* section : {call, defaults.Find(command)}) {
      const auto is_decided = [&](const std::string& key) {
        return skips(key) || layers.settings().contains(key);
      };
      layers.Add(ValuesOf(section, options, date, command, is_decided), Where(command),
                 section != call);
    }
    if (command == "init" && layers.Text("like").empty())
      layers.Add(LikeItsSource(), Where(command));
    if (layers.Text("dry-run") == "true")
      WrongCall(Where(command), ": with dry-run a night would seem done; give it to run itself");
    if (only.empty()) layers.CheckRequired(false, Where(command));
    steps.push_back(layers.settings());
  }
  return steps;
}

std::vector<Step<PublishArguments>> WarehouseTable::FoldersOf(Instant date,
                                                              const Runtime& runtime) const {
  std::vector<Step<PublishArguments>> folders = Steps<PublishArguments>("publish", date, runtime);
  for (const auto& step : Steps<FollowOptions>("follow", date, runtime, {"publish"})) {
    for (const std::string& folder : step.publish) folders.push_back({{folder}, runtime});
  }
  return folders;
}

std::vector<std::string> WarehouseTable::ColumnsOfSubject(const std::string& kind) const {
  std::vector<std::string> columns;
  const TomlNode* subjects = own.Find("subjects");
  for (const TomlNode& subject : subjects != nullptr ? subjects->items : std::vector<TomlNode>()) {
    if (!SameName(subject.key, kind)) continue;
    for (const TomlNode& column : AsList(subject)) columns.push_back(column.text);
  }
  return columns;
}

Upkeep WarehouseTable::UpkeepSteps(std::optional<Instant> date) const {
  Upkeep upkeep{.compacts = !Steps<NoArguments>("compact", date, {}).empty(), .keep = std::nullopt};
  for (const VacuumArguments& step : Steps<VacuumArguments>("vacuum", date, {}))
    upkeep.keep = step.keep;
  return upkeep;
}

OptionValues WarehouseTable::LikeItsSource() const {
  std::vector<Input> inputs;
  // A variable that is not set is told of by the step that needs it.
  BestEffort([&] {
    for (FollowOptions step : Steps<FollowOptions>("follow", 0, {}, {"source", "source-table"})) {
      step.input.paths = {step.source};
      inputs.push_back(step.input);
    }
    for (const auto& step :
         Steps<ApplyArguments>("apply", 0, {}, {"inputs", "source-table", "query"}))
      inputs.push_back(step.input);
  });
  for (const Input& input : inputs) {
    const auto kind = input.paths.empty() ? std::nullopt : ServerKindOf(input.paths[0]);
    const bool has_tables = (kind && kind != ServerKind::kKafka) || NamesMetastore(input);
    if (has_tables && input.query.empty() && !input.source_table.empty())
      return {{"like", {.texts = {input.paths[0]}}},
              {"source-table", {.texts = {input.source_table}}}};
  }
  return {};
}

std::vector<WarehouseTable> ReadWarehouse(const std::string& path,
                                          std::span<const CommandInfo> commands) {
  const TomlNode root = ReadSettingsFile(path);
  const std::string file = EscapeControls(path);
  for (const TomlNode& item : root.items) {
    if (item.key != "defaults" && item.key != "tables")
      WrongCall(file, ": the key ", Quoted(item.key), " is not one of defaults, tables");
  }
  const TomlNode defaults = root.Find("defaults") != nullptr ? *root.Find("defaults") : TomlNode();
  CheckSections(defaults, true, commands, file + ", defaults");
  const TomlNode* listed = root.Find("tables");
  if (listed == nullptr || AsTable(*listed, file + ": tables").items.empty())
    WrongCall(file, " lists no table; give each a section such as [tables.users]");

  std::vector<WarehouseTable> tables;
  std::map<std::string, std::string> owners;
  for (const TomlNode& own : listed->items) {
    const std::string where = Cat(file, ", table ", Quoted(own.key));
    CheckSections(own, false, commands, where);
    const TomlNode* given = own.Find("path");
    if (given == nullptr || given->text.empty()) WrongCall(where, " needs its path");
    const std::string location =
        BesideFile(path, Placeholders{own.key}.Fill(given->text, true, where + ": path"));
    if (const auto [other, is_new] = owners.emplace(CanonicalLocation(location), own.key); !is_new)
      WrongCall(where, " has the path of ", Quoted(other->second));
    tables.push_back({own.key, location, path, own, defaults});
  }
  return tables;
}

std::optional<WarehouseTable> TableInWarehouse(const std::string& reference,
                                               std::span<const CommandInfo> commands) {
  constexpr std::string_view kEnding = ".toml";
  const size_t found = Lower(reference).find(Cat(kEnding, ":"));
  if (found == std::string::npos || CommitLog(*OpenFileTree(reference)).Exists())
    return std::nullopt;
  const std::string path = reference.substr(0, found + kEnding.size());
  const std::string name = reference.substr(path.size() + 1);
  std::vector<std::string> names;
  for (WarehouseTable& table : ReadWarehouse(path, commands)) {
    if (table.name == name) return std::move(table);
    names.push_back(table.name);
  }
  WrongCall(EscapeControls(path), " has no table ", Quoted(name),
            EscapeControls(Suggestion(name, names)));
}

std::vector<WarehouseTable> TablesAt(const std::string& path,
                                     std::span<const CommandInfo> commands) {
  if (std::optional<WarehouseTable> table = TableInWarehouse(path, commands))
    return {*std::move(table)};
  const auto tree = OpenFileTree(path);
  const auto info = tree->Stat("");
  if (info && !info->is_folder) return ReadWarehouse(path, commands);
  if (CommitLog(*tree).Exists()) return {{tree->FolderName(), path}};
  std::vector<WarehouseTable> tables;
  for (const std::string& name : tree->List("")) {
    Subtree folder(tree, name);
    if (tree->Stat(name).value_or(FileInfo()).is_folder && CommitLog(folder).Exists())
      tables.push_back({name, Child(path, name)});
  }
  if (tables.empty()) Fail("there is no zipchain table at or in ", tree->Locate(""));
  return tables;
}

}  // namespace zipchain
