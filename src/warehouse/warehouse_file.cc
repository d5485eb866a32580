#include "warehouse/warehouse_file.h"

#include <toml++/toml.h>

#include <algorithm>
#include <ctime>
#include <iomanip>

#include "base/error.h"
#include "flags/flags.h"
#include "storage/subtree.h"
#include "table/log/log.h"

namespace zipchain {
namespace {

const std::vector<std::string> kSteps = {"init", "apply", "publish", "compact", "vacuum"};

void RequireKeys(const toml::table& table, const std::vector<std::string>& known,
                 const std::string& where) {
  for (const auto& [key, value] : table) {
    if (std::ranges::count(known, key.str()) == 0)
      WrongCall(where, ": the key ", Quoted(key.str()), " is not one of ", Join(known));
  }
}

const toml::table& AsTable(const toml::node& node, const std::string& where) {
  if (!node.is_table()) WrongCall(where, " must be a table, such as { name = \"value\" }");
  return *node.as_table();
}

std::string ScalarText(const toml::node& node, const std::string& where) {
  if (node.is_string()) return node.ref<std::string>();
  if (!node.is_value()) WrongCall(where, " must be a value or a list of values");
  return node.visit([](const auto& value) { return Cat(value); });
}

// Reads the sections of one table.
class TableReader {
 public:
  TableReader(std::string folder, std::string name, Instant date, std::string where)
      : folder_(std::move(folder)), name_(std::move(name)), date_(date), where_(std::move(where)) {}

  std::string Path(const std::string& path) const {
    return path.starts_with('/') || path.find("://") != std::string::npos ? path
                                                                          : Child(folder_, path);
  }

  Arguments Step(const std::string& command, const toml::node* own, const toml::node* defaults,
                 const Runtime& runtime) const {
    std::vector<FlagSetting> settings;
    for (const toml::node* section : {own, defaults}) {
      if (section == nullptr || section->is_boolean()) continue;
      for (const auto& [key, value] : AsTable(*section, Cat(where_, ": ", command)))
        settings.push_back(Setting(command, std::string(key.str()), value));
    }
    if (command == "apply") settings.push_back({"date", {FormatDateOrTime(date_)}});
    Arguments arguments = ArgumentsFrom(command, settings, runtime, where_);
    if (command == "apply" && arguments.input.paths.empty())
      WrongCall(where_, ": apply needs its inputs");
    if (command == "publish" && arguments.folder.empty())
      WrongCall(where_, ": publish needs its dir");
    return arguments;
  }

 private:
  FlagSetting Setting(const std::string& command, std::string key, const toml::node& node) const {
    const std::string where = Cat(where_, ": ", command, ": ", EscapeControls(key));
    std::ranges::replace(key, '_', '-');
    if (key == "date") WrongCall(where, " is given by run's --date");
    std::vector<std::string> values;
    if (node.is_array()) {
      for (const toml::node& item : *node.as_array()) values.push_back(ScalarText(item, where));
    } else if (node.is_table()) {
      for (const auto& [name, item] : *node.as_table())
        values.push_back(
            Cat(name.str(), key.ends_with("types") ? ":" : "=", ScalarText(item, where)));
    } else {
      values.push_back(ScalarText(node, where));
    }
    const bool is_path = key == (command == "apply" ? "inputs" : "dir") &&
                         (command == "apply" || command == "publish");
    for (std::string& value : values) {
      if (is_path && value.empty()) WrongCall(where, " is empty");
      if (command != "init") value = Filled(value, is_path, where);
      if (is_path) value = Path(value);
    }
    if (is_path) key = command == "apply" ? "INPUT" : "DIR";
    return {key, values};
  }

  // Puts in {date}, {date:PATTERN} and {table}. In a path, another word in braces is a slip.
  std::string Filled(const std::string& text, bool is_path, const std::string& where) const {
    std::string out;
    size_t done = 0;
    for (size_t open = text.find('{'); open != std::string::npos; open = text.find('{', done)) {
      const size_t close = text.find('}', open);
      if (close == std::string::npos) break;
      const std::string word = text.substr(open + 1, close - open - 1);
      out += text.substr(done, open - done);
      done = close + 1;
      if (word == "date" || word == "table") {
        out += word == "date" ? FormatDateOrTime(date_) : name_;
      } else if (word.starts_with("date:")) {
        const std::time_t seconds = FloorDivide(date_, kSecond);
        std::tm parts{};
        out +=
            Cat(std::put_time(gmtime_r(&seconds, &parts), word.substr(word.find(':') + 1).c_str()));
      } else if (is_path) {
        WrongCall(where, ": ", Quoted("{" + word + "}"),
                  " is not {date}, {date:%Y%m%d} or {table}");
      } else {
        out += "{" + word + "}";
      }
    }
    return out + text.substr(done);
  }

  std::string folder_;
  std::string name_;
  Instant date_;
  std::string where_;
};

// The sections that are each a call of the command. A null one has only the defaults.
std::vector<const toml::node*> CallsOf(const std::string& command, const toml::node* own,
                                       const toml::node* defaults, const std::string& where) {
  const bool is_upkeep = command == "compact" || command == "vacuum";
  const toml::node* given = own != nullptr ? own : defaults;
  if (given == nullptr) return std::vector<const toml::node*>(is_upkeep ? 1 : 0);
  if (given->is_boolean() && !given->ref<bool>()) return {};
  if (own == nullptr || !own->is_array()) {
    // Defaults that lack what a step cannot do without are only for the tables that have it.
    const std::map<std::string, std::string> needs = {
        {"init", "key"}, {"apply", "inputs"}, {"publish", "dir"}};
    const bool is_lacking =
        own == nullptr && !is_upkeep && !AsTable(*given, where).contains(needs.at(command));
    return std::vector<const toml::node*>(is_lacking ? 0 : 1, own);
  }
  if (command != "apply" && command != "publish")
    WrongCall(where, ": ", command, " cannot be a list");
  std::vector<const toml::node*> calls;
  for (const toml::node& call : *own->as_array()) calls.push_back(&call);
  return calls;
}

toml::table ParseFile(FileTree& file) {
  constexpr int64_t kMostBytes = 16 << 20;
  const auto info = file.Stat("");
  if (!info || info->is_folder)
    WrongCall("there is no warehouse file ", EscapeControls(file.Locate("")));
  if (info->bytes > kMostBytes)
    WrongCall(file.Locate(""), " has more than the 16 MB that a warehouse file may have");
  try {
    return toml::parse(file.Read(""));
  } catch (const toml::parse_error& error) {
    WrongCall(file.Locate(""), ", line ", error.source().begin.line, ": ",
              EscapeControls(error.description()));
  }
}

}  // namespace

std::vector<WarehouseTable> ReadWarehouse(const std::string& path, Instant date,
                                          const Runtime& runtime) {
  const auto file = OpenFileTree(path);
  const toml::table root = ParseFile(*file);
  RequireKeys(root, {"defaults", "tables"}, path);
  const toml::table none;
  const toml::table& defaults =
      root.contains("defaults") ? AsTable(root.at("defaults"), path + ": defaults") : none;
  RequireKeys(defaults, kSteps, path + ", defaults");
  std::vector<std::pair<std::string, const toml::node*>> listed;
  for (const auto& [name, node] :
       root.contains("tables") ? AsTable(root.at("tables"), path + ": tables") : none)
    listed.emplace_back(name.str(), &node);
  if (listed.empty())
    WrongCall(path, " lists no table; give each a section such as [tables.users]");
  std::ranges::stable_sort(listed, {},
                           [](const auto& entry) { return entry.second->source().begin.line; });

  std::vector<std::string> keys = kSteps;
  keys.insert(keys.begin(), "path");
  std::vector<WarehouseTable> tables;
  std::map<std::string, std::string> owners;
  for (const auto& [name, node] : listed) {
    const std::string where = Cat(path, ", table ", Quoted(name));
    const toml::table& own = AsTable(*node, where);
    RequireKeys(own, keys, where);
    const std::string location = own["path"].value_or("");
    if (location.empty()) WrongCall(where, " needs its path");
    const TableReader reader(Parent(file->Locate("")), name, date, where);
    WarehouseTable& table = tables.emplace_back(WarehouseTable{name, reader.Path(location)});
    if (const auto [other, is_new] = owners.emplace(table.location, name); !is_new)
      WrongCall(where, " has the path of ", Quoted(other->second));
    for (const std::string& command : kSteps) {
      std::vector<Arguments>& calls = table.steps[command];
      for (const toml::node* call :
           CallsOf(command, own.get(command), defaults.get(command), where))
        calls.push_back(reader.Step(command, call, defaults.get(command), runtime));
    }
  }
  return tables;
}

std::vector<WarehouseTable> TablesAt(const std::string& path, Instant date) {
  const auto tree = OpenFileTree(path);
  const auto info = tree->Stat("");
  if (info && !info->is_folder) return ReadWarehouse(path, date, {});
  if (IsTable(*tree)) return {{tree->FolderName(), path}};
  std::vector<WarehouseTable> tables;
  for (const std::string& name : tree->List("")) {
    Subtree folder(tree, name);
    if (tree->Stat(name).value_or(FileInfo()).is_folder && IsTable(folder))
      tables.push_back({name, Child(path, name)});
  }
  if (tables.empty()) Fail("there is no zipchain table at or in ", tree->Locate(""));
  return tables;
}

}  // namespace zipchain
