#include "commands/resolution.h"

#include "base/error.h"
#include "output/file_writer.h"
#include "values/time_options.h"
#include "warehouse/warehouse_file.h"

namespace zipchain {
namespace {

bool IsSection(const TomlNode& node) {
  return node.is_table() &&
         std::ranges::count(InfosOfCommands(), OptionName(node.key), &CommandInfo::name) > 0;
}

// A file may have the keys of any command, so only a name that none has can be told to be a slip.
void CheckConfigKeys(const TomlNode& table, std::span<const CommandInfo> commands,
                     const std::string& where) {
  std::vector<std::string> names;
  for (const CommandInfo& command : commands) {
    for (const OptionInfo& option : command.options) {
      const bool may_be_shared = commands.size() == 1 || !option.operand;
      if (may_be_shared && option.name != "table" && option.name != "config")
        names.push_back(option.name);
    }
  }
  for (const TomlNode& item : table.items) {
    const std::string name = OptionName(item.key);
    if (commands.size() > 1 && IsSection(item)) {
      CheckConfigKeys(item, {&CommandNamed(name).info, 1}, where);
    } else if (std::ranges::count(names, name) == 0) {
      if (commands.size() > 1 && item.is_table() && name != "tables") {
        for (const CommandInfo& command : commands) names.push_back(command.name);
      }
      WrongCall(where, ": ",
                commands.size() == 1 ? commands[0].name + " has no" : "no command has the",
                " option ", Quoted(item.key),
                name == "tables" ? "; name a warehouse file's table as FILE:NAME in place of TABLE"
                                 : Suggestion(name, names));
    }
  }
}

class Resolver {
 public:
  Resolver(const CommandInfo& command, const Request& request)
      : command_(command), request_(request), options_(command.options), layers_(command.name, {}) {
    std::erase_if(options_, [&](const OptionInfo& option) {
      return option.command_line && !request.command_line;
    });
    layers_ = Layers(command.name, options_);
  }

  Settings Run() {
    layers_.Add(request_.options);
    location_ = layers_.Text("table");
    const std::optional<WarehouseTable> listed = TableInWarehouse(location_, InfosOfCommands());
    if (listed) location_ = listed->location;
    if (const std::string config = layers_.Text("config"); !config.empty())
      AddConfig(config, listed ? listed->name : "");
    if (listed) AddWarehouse(*listed);
    layers_.CheckRequired(request_.rows != nullptr);

    Settings settings = layers_.settings();
    settings.erase("config");
    if (listed) settings["table"] = {location_};
    return settings;
  }

 private:
  std::optional<Instant> Date() const {
    const std::string text = layers_.Text("date");
    if (text.empty()) return std::nullopt;
    return ParseLoadDate({.grain = Grain::kTimestamp}, text, "--date");
  }

  // Such a key is not even filled in, so its variables need not be set.
  bool IsDecided(const std::string& key) const {
    const OptionInfo* option = FindOption(options_, key);
    if (option == nullptr || layers_.settings().contains(key)) return true;
    const auto takes_rows = [&](const std::string& name) {
      return FindOption(options_, name)->takes_rows;
    };
    return request_.rows &&
           (option->takes_rows || std::ranges::any_of(option->excludes, takes_rows));
  }

  // Tells whether a key outside the sections is meant for this option, and not for its namesake.
  bool TakesSharedKey(const OptionInfo& option) const {
    if (option.operand || option.own_section) return false;
    return !command_.irreversible || option.scope != OptionScope::kCommand;
  }

  void AddConfig(const std::string& path, const std::string& listed_name) {
    const TomlNode root = ReadSettingsFile(path);
    const std::string where = EscapeControls(path);
    CheckConfigKeys(root, InfosOfCommands(), where);
    Placeholders placeholders{listed_name};
    if (listed_name.empty() && !location_.empty())
      placeholders.table = OpenFileTree(location_)->FolderName();
    const auto add = [&](const TomlNode& table,
                         const std::function<bool(const OptionInfo&)>& takes) {
      OptionValues values;
      for (const TomlNode& item : table.items) {
        const std::string name = OptionName(item.key);
        const OptionInfo* option = FindOption(options_, name);
        if ((&table != &root || !IsSection(item)) && !IsDecided(name) && takes(*option))
          values[item.key] = placeholders.ValueOf(item, option, where);
      }
      layers_.Add(values, where, true);
    };
    const auto section = [&](const std::string& name) {
      const TomlNode* found = root.Find(name);
      return found != nullptr && IsSection(*found) ? found : nullptr;
    };
    const auto add_both = [&](const std::function<bool(const OptionInfo&)>& takes) {
      if (const TomlNode* own = section(command_.name)) add(*own, takes);
      add(root, [&](const OptionInfo& option) { return takes(option) && TakesSharedKey(option); });
    };
    add_both([](const OptionInfo& option) { return option.name == "date"; });
    placeholders.date = Date();
    add_both([](const OptionInfo& /*option*/) { return true; });
    // Text is published with the delimiter that it was read with.
    if (layers_.Text("format") == kFileTypeWords[FileType::kHiveText])
      add(root, [](const OptionInfo& option) { return option.name == "delimiter"; });

    const TomlNode* init = section("init");
    const TomlNode* key =
        init != nullptr && init->Find("key") != nullptr ? init->Find("key") : root.Find("key");
    CheckKey(key, placeholders, where);
    if (command_.name == "publish" && !IsDecided("columns") && root.Find("input-format") == nullptr)
      CheckSharedColumns(root.Find("columns"), placeholders, where);
  }

  void AddWarehouse(const WarehouseTable& listed) {
    const auto is_decided = [this](const std::string& key) { return IsDecided(key); };
    // A backfill is a series of the loads that the file describes.
    std::vector<std::string> commands = {command_.name};
    if (command_.name == "backfill") commands.emplace_back("apply");
    for (const std::string& command : commands) {
      for (const TomlNode* section : {SectionFor(listed, command), listed.defaults.Find(command)})
        layers_.Add(listed.ValuesOf(section, options_, Date(), command, is_decided),
                    listed.Where(command), true);
    }
    if (command_.name == "init" && !layers_.settings().contains("like"))
      layers_.Add(listed.LikeItsSource(), listed.Where("init"), true);
    for (const TomlNode* init : {listed.own.Find("init"), listed.defaults.Find("init")}) {
      if (init != nullptr && init->Find("key") != nullptr)
        return CheckKey(init->Find("key"), {listed.name}, listed.Where("init"));
    }
  }

  // Of a list of loads or of folders, gives the one whose batch, part or folder the call names.
  const TomlNode* SectionFor(const WarehouseTable& listed, const std::string& command) const {
    const TomlNode* section = listed.own.Find(command);
    if (section == nullptr || !section->is_list()) return section;
    if (section->items.size() < 2) return section->items.empty() ? nullptr : section->items.data();
    std::vector<std::string> names = {"batch", "part"};
    if (command == "publish") names = {layers_.Text("dir").empty() ? "name" : "dir"};
    const auto identity = [&](const Settings& settings) {
      Settings own;
      for (const std::string& name : names) {
        if (settings.contains(name)) own[name] = settings.at(name);
      }
      if (own.contains("dir")) own["dir"][0] = CanonicalLocation(own["dir"][0]);
      return own;
    };
    std::vector<const TomlNode*> matches;
    for (const TomlNode& call : section->items) {
      Layers own(command, options_);
      own.Add(listed.ValuesOf(&call, options_, Date(), command,
                              [&](const std::string& key) { return !FindName(names, key); }),
              listed.Where(command));
      if (identity(own.settings()) == identity(layers_.settings())) matches.push_back(&call);
    }
    if (matches.size() == 1) return matches[0];
    WrongCall(listed.Where(command), " is a list of ", section->items.size(),
              "; name one of them by its ",
              command == "publish" ? "DIR or --name" : "--batch or --part",
              ", or do them all with run");
  }

  // Gives nothing where there is no table yet, which the command itself will say.
  std::optional<TableDefinition> Definition() const {
    const auto state = Guard([&] { return CommitLog(*OpenFileTree(location_)).Head(); });
    return state.ok() ? std::optional(state->definition.OrDeclared()) : std::nullopt;
  }

  static std::vector<std::string> NamesIn(const TomlNode& node, const Placeholders& placeholders,
                                          const std::string& where) {
    const OptionInfo option{.name = "names", .type = OptionType::kNames};
    Layers names("", {option});
    names.Add({{option.name, placeholders.ValueOf(node, &option, where)}}, where);
    return names.settings().at(option.name);
  }

  // The settings of another table could delete this one's keys.
  void CheckKey(const TomlNode* key, const Placeholders& placeholders,
                const std::string& where) const {
    if (key == nullptr || location_.empty() || FindOption(options_, "key") != nullptr) return;
    const std::optional<TableDefinition> definition = Definition();
    const std::vector<std::string> names = NamesIn(*key, placeholders, where);
    const auto is_named = [&](const Column& column, const std::string& name) {
      return column.AnswersTo(Trim(name)) || column.AnswersTo(KeyPart::Parse(name).name);
    };
    if (!definition || std::ranges::equal(definition->Key(), names, is_named)) return;
    WrongCall(where, " has the key ", Quoted(Join(names, ",")), ", but the table's is ",
              Quoted(Join(definition->options.key, ",")),
              "; give the file that is this table's, or correct its key");
  }

  // Such a list may have been meant to keep a column private.
  void CheckSharedColumns(const TomlNode* columns, const Placeholders& placeholders,
                          const std::string& where) const {
    const std::optional<TableDefinition> definition =
        columns != nullptr ? Definition() : std::nullopt;
    if (!definition) return;
    const std::vector<std::string> names = NamesIn(*columns, placeholders, where);
    for (const Column& column : definition->columns) {
      if (std::ranges::any_of(
              names, [&](const std::string& name) { return column.AnswersTo(Trim(name)); }))
        continue;
      WrongCall(where, ": its columns lack ", Quoted(column.name),
                ", and may be the input's or the published ones; move them under [apply] or under "
                "[publish]");
    }
  }

  const CommandInfo& command_;
  const Request& request_;
  std::vector<OptionInfo> options_;
  Layers layers_;
  std::string location_;  // of the table, or empty if the command has none
};

}  // namespace

Settings Resolve(const CommandInfo& command, const Request& request) {
  return Resolver(command, request).Run();
}

}  // namespace zipchain
