// Debezium's rows after ExtractNewRecordState. Each is put back into the envelope that it came in:
//
//   {"id":1,"v":"a","__op":"u","__lsn":7}  ->
//   {"op":"u","after":{"id":1,"v":"a"},"source":{"lsn":7}}
#include "base/error.h"
#include "input/feeds/debezium.h"

namespace zipchain {
namespace {

// Gives the name in the envelope of a member that `add.fields` has added, or nothing for a column.
std::string_view AddedField(std::string_view name) {
  static const std::vector<std::string> known = {
      "deleted", "op",    "ts_ms",      "ts_us",      "ts_ns",          "connector", "name",
      "version", "db",    "schema",     "table",      "snapshot",       "sequence",  "lsn",
      "txId",    "xmin",  "server_id",  "gtid",       "file",           "pos",       "row",
      "thread",  "query", "commit_lsn", "change_lsn", "event_serial_no"};
  if (!name.starts_with("__")) return {};
  name.remove_prefix(2);
  return name.starts_with("source_") || name.starts_with("transaction_") || FindName(known, name)
             ? name
             : "";
}

class FlatDebezium final : public Debezium {
 public:
  FlatDebezium(const FeedSettings& settings, JsonDocument& document, FeedFindings& findings)
      : Debezium(settings, document, findings) {
    may_lack_time_ = true;
  }

  const JsonValue& MessageIn(const JsonValue& record) override {
    const bool is_wrapped = record.items.size() == 2 && record.Find("schema") != nullptr &&
                            record.Find("payload") != nullptr;
    const JsonValue& row = is_wrapped ? record["payload"] : record;
    schema_ = &record[is_wrapped ? "schema" : ""];
    if (row.is_null() && !marks_deletions_)
      throw BadValue(
          "is a deletion whose key is not in the file; set the transform's "
          "delete.tombstone.handling.mode to rewrite");
    if (row.kind != JsonValue::Kind::kObject) return row;
    marks_deletions_ = row.Find("__deleted") != nullptr || row.Find("__op") != nullptr;

    cells_.clear();
    source_.clear();
    for (JsonValue member : row.items) {
      const std::string_view field = AddedField(member.name);
      if (field.empty()) cells_.push_back(member);
      // That `ts_ms` is when the connector saw the event.
      if (field.empty() || field == "ts_ms") continue;
      member.name =
          field.starts_with("source_") ? field.substr(std::string_view("source_").size()) : field;
      source_.push_back(member);
    }
    const JsonValue source{.items = source_};
    if (source["connector"].is_null())
      source_.push_back({JsonValue::Kind::kString, "connector",
                         source["lsn"].is_null() ? "debezium" : "postgresql"});
    const std::string_view op = row["__deleted"].text == "true" ? "d"
                                : row["__op"].is_null()         ? "u"
                                                                : row["__op"].text;
    members_ = {JsonValue{JsonValue::Kind::kString, "op", op},
                {JsonValue::Kind::kObject, op == "d" ? "before" : "after", {}, cells_},
                {JsonValue::Kind::kObject, "source", {}, source_}};
    return envelope_ = {.kind = JsonValue::Kind::kObject, .items = members_};
  }

  // A row's text has the added fields too, so two images of it cannot be compared.
  void Trace(const JsonValue& /*row*/, RowTrace& /*trace*/) const override {}

 private:
  const JsonValue& RowSchema() const override { return *schema_; }

  bool marks_deletions_ = true;  // whether the last row did
  std::vector<JsonValue> cells_;
  std::vector<JsonValue> source_;
  std::array<JsonValue, 3> members_;
  JsonValue envelope_;
};

}  // namespace

InputFormat FlatDebeziumFormat() {
  InputFormat format = DebeziumFeedFormat("debezium-flat", MakeDialectOf<FlatDebezium>);
  format.deletes_by_tombstone = true;
  return format;
}

}  // namespace zipchain
