#include "input/feeds/debezium.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "input/feeds/feed.h"

namespace zipchain {
namespace {

const JsonValue& FieldNamed(const JsonValue& schema, std::string_view name) {
  for (const JsonValue& field : schema["fields"].items) {
    if (field["field"].text == name) return field;
  }
  return schema[""];
}

// What Debezium makes up for a column that PostgreSQL did not send.
bool IsFiller(const JsonValue& value) {
  return value.is_null() || value.text.empty() || value.text == "0" || value.text == "0.0" ||
         value.text == "false" || value.text == "AA==";
}

bool IsOfNoRow(const JsonValue& message) {
  return !message["ddl"].is_null() || !message["tableChanges"].is_null() ||
         !message["status"].is_null() ||                              // a transaction's bounds
         (message.items.size() == 1 && !message["ts_ms"].is_null());  // a heartbeat
}

// The three hexadecimal numbers of an LSN such as 00000031:00000b10:0004.
std::array<uint64_t, 3> SqlServerLsn(std::string_view text) {
  std::array<uint64_t, 3> numbers{};
  for (size_t i = 0; const std::string_view part : Split(text, ":")) {
    if (i < numbers.size()) std::from_chars(part.begin(), part.end(), numbers[i++], 16);
  }
  return numbers;
}

// Avro's JSON wraps each value that may be NULL in the name of its type.
void RequireNoAvro(const JsonValue& row) {
  if (row.items.size() == 1 && row.items[0].name.ends_with(".Value") && row.items[0].is_nested())
    throw BadValue(
        "is Avro as a console consumer prints it, which has lost its types; let the connector use "
        "JsonConverter");
}

}  // namespace

const JsonValue& Debezium::MessageIn(const JsonValue& record) {
  schema_ = &record["schema"];
  const JsonValue* payload = record.Find("payload");
  return payload != nullptr ? *payload : record;
}

TableName Debezium::TableOf(const JsonValue& message) const {
  const JsonValue& source = message["source"];
  return {source["db"].text, source["schema"].text, source["table"].text};
}

void Debezium::Read(const JsonValue& message, std::vector<FeedEvent>& events) {
  const JsonValue& source = message["source"];
  values_.connector = source["connector"].text;
  const auto note = [&] {
    return NoteWithTime(source, "ts_ms", kSecond / 1000,
                        may_lack_time_ || values_.connector.empty() || source["table"].is_null());
  };
  if (message["op"].is_null() && IsOfNoRow(message)) {
    // The connector's own snapshot begins by dropping every table from its picture of the schema.
    const bool is_of_snapshot = !source["snapshot"].is_null() && source["snapshot"].text != "false";
    if (!is_of_snapshot && RemovesRows(message["ddl"].text)) events.push_back({.note = note()});
    return;
  }
  const std::string_view op = Required(message, "op", JsonValue::Kind::kString).text;
  if (op == "t") Truncates();
  if (op == "m") return;
  if (op != "c" && op != "u" && op != "d" && op != "r")
    Malformed(Cat("its op ", Quoted(op), " is unknown"));

  inserts_ = op == "c";
  FeedEvent event{&Required(message, op == "d" ? "before" : "after", JsonValue::Kind::kObject),
                  op == "u" ? &message["before"] : nullptr, note()};
  RequireNoAvro(*event.row);
  if (op == "d") event.note.image = FeedNote::Image::kDeletion;
  if (op == "c" || op == "r") event.note.trace.move = RowTrace::Move::kArrives;
  // A row of the first snapshot may have the time 0, and must not overrule the events of its day.
  if (event.note.time == FeedNote::Time::kKnown && event.note.utc == 0)
    event.note.time = FeedNote::Time::kStartOfLoad;
  event.note.position = PositionOf(source, op == "r");
  if (values_.of_postgres() && op != "r")
    event.note.trace.transaction = static_cast<uint32_t>(NumberAtEnd(source["txId"].text));
  if (values_.of_postgres() && !findings_.is_settled(Doubt::kKeys)) LookAtKey(event);
  events.push_back(event);
}

LogPosition Debezium::PositionOf(const JsonValue& source, bool is_read) const {
  if (!values_.of_postgres() && !source["file"].is_null()) {
    LogPosition position =
        BinlogPosition(source, {NumberAtEnd(source["file"].text), NumberAtEnd(source["pos"].text),
                                NumberAtEnd(source["row"].text)});
    position.is_read = is_read;
    if (is_read) position.gtid_number = 0;
    return position.offset != LogPosition().offset || position.gtid_number != 0 ? position
                                                                                : LogPosition();
  }
  if (is_read) return {};  // a transaction that a snapshot missed may have begun before it
  if (const JsonValue& commit = source["commit_lsn"];
      commit.text.find(':') != std::string_view::npos) {
    const auto [file, block, slot] = SqlServerLsn(commit.text);
    const auto change = SqlServerLsn(source["change_lsn"].text);
    return {
        .offset = {(file << 32) | block, slot, (change[0] << 48) | (change[1] << 16) | change[2]},
        .kind = LogPosition::Kind::kSqlServer};
  }
  // An insert is logged before it waits for a rival's deletion of its key, so `lsn` alone is not
  // the order of commits. `sequence` starts with the commit before the event's, or with null.
  const std::string_view sequence = source["sequence"].text;
  const uint64_t own = NumberAtEnd(source["lsn"].text);
  const uint64_t commit = NumberAtEnd(sequence.substr(0, sequence.find("\",")));
  if (own == 0 && commit == 0) return {};
  return {.offset = {commit != 0 ? commit : own, own}, .kind = LogPosition::Kind::kWal};
}

const JsonValue& Debezium::RowSchema() const { return FieldNamed(*schema_, "after"); }

void Debezium::Describe(FeedColumn& column) const {
  using ColumnKind = SourceType::Kind;
  const JsonValue& field = FieldNamed(RowSchema(), column.name);
  if (field["optional"].text == "true" && !field["default"].is_null() &&
      !settings_.connector.says_of_nulls)
    column.default_for_null = field["default"].text;
  SourceType sent = SourceTypeOf(field);
  if (column.flagged) column.declared = column.source.Stored(values_.of_postgres());
  if (sent.is_base64 && column.source.kind == ColumnKind::kBytes) column.source.is_base64 = true;
  const bool says_little =
      sent.kind == ColumnKind::kUnknown || sent.kind == ColumnKind::kInteger ||
      sent.kind == ColumnKind::kBoolean || sent.kind == ColumnKind::kBytes ||
      (sent.kind == ColumnKind::kText && column.source.kind == ColumnKind::kBytes);
  if (column.flagged && says_little) return;
  // The schema knows how a value is sent, but not how many digits of a time a SELECT shows.
  if (column.flagged && !sent.digits && sent.kind != ColumnKind::kDecimal)
    sent.digits = column.source.digits;
  column.source = sent;
  if (!column.flagged && sent.kind != ColumnKind::kInteger && sent.kind != ColumnKind::kInterval)
    column.declared = sent.Stored(values_.of_postgres());
}

bool Debezium::Respell(JsonValue& value, const FeedColumn& column) {
  if (IsStandIn(value, settings_.connector.stand_in)) {
    // PostgreSQL's change of a key comes as a deletion and an insert.
    if (inserts_)
      Undecodable(value, column,
                  "stands for a value that stayed with the row's former key; give the source table "
                  "REPLICA IDENTITY FULL");
    return false;
  }
  values_.Respell(value, column);
  return true;
}

// Unless the replica identity is FULL, a deleted row has fillers and defaults beside its key.
void Debezium::Trace(const JsonValue& row, RowTrace& trace) const {
  if (trace.transaction == 0) return;
  bool has_a_value = trace.move == RowTrace::Move::kArrives || trace.is_of_update;
  for (size_t place = 0; const JsonValue& value : row.items) {
    if (IsFiller(value)) {
      trace.fillers |= 1U << (place % 32);
    } else if (!has_a_value && !IsKeyName(settings_.hints, value.name)) {
      has_a_value = FieldNamed(RowSchema(), value.name)["default"].text != value.text;
    }
    ++place;
  }
  if (has_a_value) trace.image = ShortHash(row.text);
  trace.is_sure = !schema_->is_null();
}

// PostgreSQL sends only the replica identity of a deleted row, which need not be the table's key.
void Debezium::LookAtKey(const FeedEvent& event) {
  const JsonValue* filler = nullptr;
  bool has_other = false;
  for (const JsonValue& value : event.row->items) {
    if (!IsFiller(value)) {
      has_other = has_other || !IsKeyName(settings_.hints, value.name);
    } else if (IsKeyName(settings_.hints, value.name)) {
      filler = &value;
    }
  }
  const bool deletes = event.note.image == FeedNote::Image::kDeletion;
  if (deletes ? filler == nullptr
              : filler != nullptr || (event.before != nullptr && !event.before->is_null())) {
    findings_.Settle(Doubt::kKeys);
  } else if (deletes && has_other) {
    findings_.Raise(Doubt::kKeys, [&] {
      return Cat(
          "deletes a row whose key ", Quoted(filler->name), " is ", Quoted(filler->ToText()),
          ", which Debezium sends for a column outside the replica identity; give the source "
          "table REPLICA IDENTITY FULL, or key the table by its primary key");
    });
  }
}

InputFormat DebeziumFeedFormat(std::string name, MakeDialect* make_dialect) {
  InputFormat format = FeedFormat(std::move(name), make_dialect);
  Append(format.takes, std::array{"decimals", "connector-config"});
  return format;
}

InputFormat DebeziumFormat() { return DebeziumFeedFormat("debezium", MakeDialectOf<Debezium>); }

}  // namespace zipchain
