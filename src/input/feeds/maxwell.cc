// Maxwell's messages. They have no types, so only --source-types tells a TIMESTAMP, which is in
// UTC.
#include "base/text.h"
#include "input/feeds/feed.h"
#include "input/feeds/spelling.h"

namespace zipchain {
namespace {

class Maxwell final : public FeedDialect {
 public:
  using FeedDialect::FeedDialect;

  void Read(const JsonValue& message, std::vector<FeedEvent>& events) override {
    const std::string type = Lower(Required(message, "type", JsonValue::Kind::kString).text);
    if (type.ends_with("truncate")) Truncates();
    const auto note = [&] {
      return NoteWithTime(message, "ts", kSecond, message["table"].is_null());
    };
    if (type.starts_with("table-") || type.starts_with("database-")) {
      if (type.ends_with("-drop") || RemovesRows(message["sql"].text))
        events.push_back({.note = note()});
      return;
    }
    if (type == "bootstrap-start" || type == "bootstrap-complete") return;
    if (type != "insert" && type != "update" && type != "delete" && type != "bootstrap-insert")
      Malformed(Cat("its type ", Quoted(type), " is unknown"));

    FeedEvent event{&Required(message, "data", JsonValue::Kind::kObject), nullptr, note()};
    if (type.ends_with("insert")) event.note.trace.move = RowTrace::Move::kArrives;
    if (type == "delete") event.note.image = FeedNote::Image::kDeletion;
    if (type == "update") {
      event.before = &message["old"];
      // With a minimal row image it has no former value to give, unless the key changed.
      event.note.image =
          event.before->items.empty() ? FeedNote::Image::kPartial : FeedNote::Image::kMayLack;
    }
    const std::string_view position = message["position"].text;
    if (const size_t colon = position.rfind(':'); colon != std::string_view::npos) {
      // The last row of a transaction has "commit" in the place of its offset.
      const bool is_last = message["xoffset"].is_null() && message["commit"].text == "true";
      event.note.position =
          BinlogPosition(message, {NumberAtEnd(position.substr(0, colon)), NumberAtEnd(position),
                                   is_last ? UINT64_MAX : NumberAtEnd(message["xoffset"].text)});
    }
    events.push_back(event);
  }

  bool Respell(JsonValue& value, const FeedColumn& column) override {
    using ColumnKind = SourceType::Kind;
    switch (column.source.kind) {
      case ColumnKind::kTimestamp:
      case ColumnKind::kZoned:
        Set(value, InstantText(value.text, column, settings_.hints.zone, false));
        break;
      case ColumnKind::kBytes:
        Set(value, BytesText(BytesOfBase64(value, column), column, false));
        break;
      case ColumnKind::kBits:
        // It sends a bit(64) as a signed number.
        if (const auto bits = ParseInteger(value.text)) Set(value, BitsText(*bits, column));
        break;
      case ColumnKind::kEnum:
        Set(value, Label(value.text, column));
        break;
      case ColumnKind::kFloat:
      case ColumnKind::kDouble:
        DropEmptyFraction(value, column);
        break;
      default:
        if (column.source.kind == ColumnKind::kJson || value.is_nested())
          RespellNested(value, column);
    }
    return true;
  }

 private:
  // It may send a label as the DDL spells it, with each apostrophe doubled.
  static std::string Label(std::string_view sent, const FeedColumn& column) {
    const std::vector<std::string>& labels = column.source.labels;
    const std::vector<std::string_view> parts = Split(sent, "''");
    const std::string plain = Join({parts.begin(), parts.end()}, "'");
    return std::ranges::count(labels, sent) == 0 && std::ranges::count(labels, plain) > 0
               ? plain
               : std::string(sent);
  }

  // Only a set and a JSON column are sent so.
  void RespellNested(JsonValue& value, const FeedColumn& column) {
    if (column.target && column.target->num_fields() > 0) return;
    std::string text;
    if (column.source.kind == SourceType::Kind::kSet) {
      for (const JsonValue& label : value.items)
        text.append(&label == value.items.data() ? "" : ",").append(Label(label.text, column));
      return Set(value, text);
    }
    const auto is_label = [](const JsonValue& item) {
      return item.kind == JsonValue::Kind::kString;
    };
    if (!column.flagged && value.kind == JsonValue::Kind::kArray &&
        std::ranges::all_of(value.items, is_label)) {
      Undecodable(value, column,
                  Cat("may be a set or JSON; say which with --source-types ", column.name,
                      ":set or ", column.name, ":json"));
    }
    value.AppendJson(text, true);
    Set(value, text);
  }
};

}  // namespace

InputFormat MaxwellFormat() { return FeedFormat("maxwell", MakeDialectOf<Maxwell>); }

}  // namespace zipchain
