// Debezium's messages, with their schemas or without, and as Flink writes them.
#include "base/text.h"
#include "input/feeds/debezium_values.h"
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
  return value.text.empty() || value.text == "0" || value.text == "0.0" || value.text == "false" ||
         value.text == "AA==";
}

class Debezium final : public FeedDialect {
 public:
  Debezium(const FeedSettings& settings, JsonDocument& document, FeedFindings& findings)
      : FeedDialect(settings, document, findings), values_(settings, document, findings) {}

  const JsonValue& MessageIn(const JsonValue& record) override {
    schema_ = &record["schema"];
    const JsonValue* payload = record.Find("payload");
    return payload != nullptr ? *payload : record;
  }

  TableName TableOf(const JsonValue& message) const override {
    const JsonValue& source = message["source"];
    return {source["db"].text, source["schema"].text, source["table"].text};
  }

  void Read(const JsonValue& message, std::vector<FeedEvent>& events) override {
    if (message["op"].is_null() && IsOfNoRow(message)) return;
    const std::string_view op = Required(message, "op", JsonValue::Kind::kString).text;
    if (op == "t") Truncates();
    if (op == "m") return;
    if (op != "c" && op != "u" && op != "d" && op != "r")
      Malformed(Cat("its op ", Quoted(op), " is unknown"));

    const JsonValue& source = message["source"];
    values_.connector = source["connector"].text;
    inserts_ = op == "c";
    FeedEvent event{&Required(message, op == "d" ? "before" : "after", JsonValue::Kind::kObject),
                    op == "u" ? &message["before"] : nullptr,
                    NoteWithTime(source, "ts_ms", kSecond / 1000)};
    if (op == "d") event.note.image = FeedNote::Image::kDeletion;
    // A row of the first snapshot may have the time 0, and must not overrule the events of its day.
    if (event.note.time == FeedNote::Time::kKnown && event.note.utc == 0)
      event.note.time = FeedNote::Time::kStartOfLoad;
    if (!values_.of_postgres() && !source["file"].is_null()) {
      event.note.position = {NumberAtEnd(source["file"].text), NumberAtEnd(source["pos"].text),
                             NumberAtEnd(source["row"].text)};
    } else if (op != "r") {  // a transaction that a snapshot missed may have begun before it
      event.note.position = PostgresPosition(source);
    }
    if (values_.of_postgres() && !findings_.keys_are_real) LookAtKey(event);
    events.push_back(event);
  }

  std::string_view TypesText() const override { return schema_->text; }

  void Describe(FeedColumn& column) const override {
    using ColumnKind = SourceType::Kind;
    SourceType sent = SourceTypeOf(FieldNamed(FieldNamed(*schema_, "after"), column.name));
    if (column.flagged) column.declared = column.source.Stored(values_.of_postgres());
    const bool says_little = sent.kind == ColumnKind::kUnknown ||
                             sent.kind == ColumnKind::kInteger ||
                             sent.kind == ColumnKind::kBoolean || sent.kind == ColumnKind::kBytes;
    if (column.flagged && says_little) return;
    // The schema knows how a value is sent, but not how many digits of a time a SELECT shows.
    if (column.flagged && !sent.digits && sent.kind != ColumnKind::kDecimal)
      sent.digits = column.source.digits;
    column.source = sent;
    if (!column.flagged && sent.kind != ColumnKind::kInteger && sent.kind != ColumnKind::kInterval)
      column.declared = sent.Stored(values_.of_postgres());
  }

  bool Respell(JsonValue& value, const FeedColumn& column) override {
    if (IsStandIn(value)) {
      // PostgreSQL's change of a key comes as a deletion and an insert.
      if (inserts_)
        Undecodable(value, column,
                    "stands for a value that stayed with the row's former key; give the source "
                    "table REPLICA IDENTITY FULL");
      return false;
    }
    values_.Respell(value, column);
    return true;
  }

 private:
  // An insert is logged before it waits for a rival's deletion of its key, so `lsn` alone is not
  // the order of commits. `sequence` starts with the commit before the event's, or with null.
  static std::array<uint64_t, 3> PostgresPosition(const JsonValue& source) {
    const std::string_view sequence = source["sequence"].text;
    const uint64_t own = NumberAtEnd(source["lsn"].text);
    const uint64_t commit = NumberAtEnd(sequence.substr(0, sequence.find("\",")));
    return {commit != 0 ? commit : own, own, 0};
  }

  static bool IsOfNoRow(const JsonValue& message) {
    return !message["ddl"].is_null() || !message["tableChanges"].is_null() ||
           !message["status"].is_null() ||                              // a transaction's bounds
           (message.items.size() == 1 && !message["ts_ms"].is_null());  // a heartbeat
  }

  // PostgreSQL sends only the replica identity of a deleted row, which need not be the table's key.
  void LookAtKey(const FeedEvent& event) {
    const JsonValue* filler = nullptr;
    bool has_other = false;
    for (const JsonValue& value : event.row->items) {
      if (!IsFiller(value)) {
        has_other = has_other || !IsKeyName(settings_.hints, value.name);
      } else if (IsKeyName(settings_.hints, value.name)) {
        filler = &value;
      }
    }
    if (event.note.image != FeedNote::Image::kDeletion) {
      findings_.keys_are_real =
          filler != nullptr || (event.before != nullptr && !event.before->is_null());
    } else if (filler == nullptr) {
      findings_.keys_are_real = true;
    } else if (has_other && findings_.doubtful_deletion.empty()) {
      findings_.doubtful_deletion =
          Cat(" deletes a row whose key ", Quoted(filler->name), " is ", Quoted(filler->ToText()),
              ", which Debezium sends for a column outside the replica identity; give the source "
              "table REPLICA IDENTITY FULL, or key the table by its primary key");
    }
  }

  DebeziumValues values_;
  const JsonValue* schema_ = nullptr;
  bool inserts_ = false;
};

}  // namespace

InputFormat DebeziumFormat() { return FeedFormat("debezium", MakeDialectOf<Debezium>); }

}  // namespace zipchain
