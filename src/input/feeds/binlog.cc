#include "input/feeds/binlog.h"

#include <algorithm>
#include <mutex>

#include "base/error.h"
#include "history/time.h"
#include "input/feeds/debezium_values.h"

namespace zipchain {
namespace {

using Kind = JsonValue::Kind;

struct Change {
  JsonValue row;
  JsonValue old;  // the values before an update, where the message has them
};

// A message in the terms that the three formats share.
struct Event {
  bool deletes = false;
  std::vector<Change> changes;
  std::optional<Instant> time;
  std::string position;
  std::map<std::string, Type> types;
};

[[noreturn]] void Malformed(const std::string& why) {
  throw BadValue(
      Cat("is a malformed message: ", why, "; mend or remove it, or check --input-format"));
}

[[noreturn]] void Truncates() {
  throw BadValue(
      "truncates the table, which names no keys; load the table as it is afterwards with "
      "--snapshot, and the feed without this message");
}

const JsonValue& Required(const JsonValue& message, const char* name, Kind kind) {
  if (message[name].kind != kind)
    Malformed(Cat("its \"", name, "\" is missing or of the wrong kind"));
  return message[name];
}

Instant TimeIn(const JsonValue& message, const char* name, Instant unit) {
  const auto number = ParseInteger(message[name].text);
  if (!number || *number < 0) Malformed(Cat("its \"", name, "\" is not a time since 1970"));
  // Some producers count in a finer unit than the format says.
  constexpr Instant kYear5000 = 1'106'685 * kDay;
  return *number < kYear5000 / unit ? *number * unit : FromEpochNumber(*number);
}

// The digits at the end of a text such as "mysql-bin.000123", at a fixed width.
std::string Sortable(std::string_view text) {
  return Hex(ParseInteger(text.substr(text.find_last_not_of("0123456789") + 1)).value_or(0));
}

Event FromMaxwell(const JsonValue& message) {
  const std::string& type = Required(message, "type", Kind::kString).text;
  if (type.ends_with("truncate")) Truncates();
  if (type == "bootstrap-start" || type == "bootstrap-complete" || type.starts_with("table-") ||
      type.starts_with("database-")) {
    return {};
  }
  if (type != "insert" && type != "update" && type != "delete" && type != "bootstrap-insert") {
    Malformed(Cat("its type ", Quoted(type), " is unknown"));
  }
  Event event{.deletes = type == "delete",
              .changes = {{Required(message, "data", Kind::kObject), message["old"]}},
              .time = TimeIn(message, "ts", kSecond)};
  if (const auto parts = Split(message["position"].text, ":"); parts.size() == 2) {
    // The last row of a transaction has "commit" in the place of its offset.
    const bool is_last = message["xoffset"].is_null() && message["commit"].text == "true";
    event.position = Sortable(parts[0]) + Sortable(parts[1]) +
                     (is_last ? Hex(UINT64_MAX) : Sortable(message["xoffset"].text));
  }
  return event;
}

Event FromCanal(const JsonValue& message) {
  const std::string type = Lower(Required(message, "type", Kind::kString).text);
  if (type == "truncate") Truncates();
  if (message["isDdl"].text == "true" || type == "query") return {};
  if (type != "insert" && type != "update" && type != "delete") {
    Malformed(Cat("its type ", Quoted(type), " is unknown"));
  }
  Event event{.deletes = type == "delete", .time = TimeIn(message, "es", kSecond / 1000)};
  const std::vector<JsonValue>& old = message["old"].items;
  for (const JsonValue& row : Required(message, "data", Kind::kArray).items) {
    if (row.kind != Kind::kObject) Malformed("its \"data\" holds something other than rows");
    event.changes.push_back(
        {row, event.changes.size() < old.size() ? old[event.changes.size()] : JsonValue()});
  }
  return event;
}

Event FromDebezium(const JsonValue& message, const JsonValue& schema) {
  const bool has_no_row =
      !message["ddl"].is_null() || !message["tableChanges"].is_null() ||
      !message["status"].is_null() ||                              // a transaction's bounds
      (message.items.size() == 1 && !message["ts_ms"].is_null());  // a heartbeat
  if (message["op"].is_null() && has_no_row) return {};
  const std::string& op = Required(message, "op", Kind::kString).text;
  if (op == "t") Truncates();
  if (op == "m") return {};
  if (op != "c" && op != "u" && op != "d" && op != "r")
    Malformed(Cat("its op ", Quoted(op), " is unknown"));
  const JsonValue& source = Required(message, "source", Kind::kObject);
  Event event{.deletes = op == "d",
              .changes = {{Required(message, op == "d" ? "before" : "after", Kind::kObject),
                           op == "u" ? message["before"] : JsonValue()}}};
  if (const Instant time = TimeIn(source, "ts_ms", kSecond / 1000); time != 0) event.time = time;
  event.position = Sortable(source["file"].text) + Sortable(source["pos"].text) +
                   Sortable(source["row"].text) + Sortable(source["lsn"].text);
  event.types = DeclaredTypes(schema);
  return event;
}

class Feed {
 public:
  Feed(const Input& input, TableHints hints)
      : format_(input.format), wanted_(input.source_table), hints_(std::move(hints)) {}

  JsonRows Decode(const JsonValue& line) {
    const bool debezium = format_ == "debezium";
    const bool wrapped =
        debezium && std::ranges::count(line.items, "payload", &JsonValue::name) > 0;
    const JsonValue& message = wrapped ? line["payload"] : line;
    if (message.is_null()) return {};
    if (message.kind != Kind::kObject) Malformed("it is not a JSON object");
    const JsonValue& origin = debezium ? message["source"] : message;
    const std::string& database = origin[debezium ? "db" : "database"].text;
    const std::string& table = origin["table"].text;
    const std::string full_name = database + "." + table;
    if (!wanted_.empty() && !table.empty() && !SameName(wanted_, table) &&
        !SameName(wanted_, full_name))
      return {};

    Event event = debezium ? FromDebezium(message, line["schema"])
                           : (format_ == "canal" ? FromCanal : FromMaxwell)(message);
    if (!event.changes.empty()) CheckSameTable(full_name);
    JsonRows said;
    for (Change& change : event.changes) {
      if (event.deletes && debezium) KeepKey(change.row);
      KeepKey(change.old);
      if (debezium) {
        DecodeDebeziumRow(change.row, line["schema"], hints_);
        DecodeDebeziumRow(change.old, line["schema"], hints_);
      }
      if (auto old_key = FormerKey(change))
        said.rows.push_back(Stamped(std::move(*old_key), event, true));
      said.rows.push_back(Stamped(std::move(change.row), event, event.deletes));
    }
    if (!event.deletes) said.types = std::move(event.types);
    return said;
  }

 private:
  void CheckSameTable(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    if (table_.empty()) table_ = name;
    if (SameName(table_, name)) return;
    throw BadValue(Cat("is of the table ", Quoted(name), ", but the feed also has ", Quoted(table_),
                       "; choose one with --source-table"));
  }

  // Debezium may fill the other columns of a former row with stand-ins.
  void KeepKey(JsonValue& row) const {
    for (JsonValue& value : row.items) {
      if (!IsKey(value.name)) value = {.name = value.name};
    }
  }

  bool IsKey(const std::string& name) const {
    return std::ranges::any_of(
        hints_.header, [&](const auto& aliases) { return FindName(aliases, name).has_value(); });
  }

  // The row under the key that an update took from it, if there is one.
  std::optional<JsonValue> FormerKey(const Change& change) const {
    std::optional<JsonValue> former;
    for (size_t i = 0; i < change.row.items.size(); ++i) {
      const JsonValue& now = change.row.items[i];
      const JsonValue& before = change.old[now.name];
      if (before.is_null() || before.ToText() == now.ToText()) continue;
      if (!former) former = change.row;
      former->items[i] = before;
    }
    return former;
  }

  static JsonValue Stamped(JsonValue row, const Event& event, bool deletes) {
    const auto add = [&](const char* name, const std::string& text) {
      row.items.push_back({text.empty() ? Kind::kNull : Kind::kString, name, text, {}});
    };
    add(kBinlogDeleted, deletes ? "true" : "");
    add(kBinlogTime, event.time ? FormatTime(*event.time) + "Z" : "");
    add(kBinlogPosition, event.position);
    return row;
  }

  std::string format_;
  std::string wanted_;
  TableHints hints_;
  std::mutex mutex_;
  std::string table_;
};

}  // namespace

bool IsBinlog(std::string_view format) {
  return format == "maxwell" || format == "canal" || format == "debezium";
}

LineDecoder BinlogDecoder(const Input& input, const TableHints& hints) {
  return [feed = std::make_shared<Feed>(input, hints)](const JsonValue& line) {
    return feed->Decode(line);
  };
}

}  // namespace zipchain
