// Canal's flat messages. Every value is a string, and mysqlType says what it stands for.
#include <charconv>

#include "base/text.h"
#include "history/time_text.h"
#include "input/feeds/feed.h"
#include "input/feeds/spelling.h"

namespace zipchain {
namespace {

class Canal final : public FeedDialect {
 public:
  using FeedDialect::FeedDialect;

  void Read(const JsonValue& message, std::vector<FeedEvent>& events) override {
    const std::string type = Lower(Required(message, "type", JsonValue::Kind::kString).text);
    if (type == "truncate") Truncates();
    if (type == "tidb_watermark" || (type == "query" && !RemovesRows(message["sql"].text))) return;
    FeedNote note = NoteWithTime(message, "es", kSecond / 1000,
                                 message["table"].is_null() || message["ts"].is_null());
    if (message["isDdl"].text == "true" || type == "query") {
      if (RemovesRows(message["sql"].text)) events.push_back({.note = note});
      return;
    }
    if (type != "insert" && type != "update" && type != "delete")
      Malformed(Cat("its type ", Quoted(type), " is unknown"));

    types_ = &message["mysqlType"];
    if (type == "insert") note.trace.move = RowTrace::Move::kArrives;
    if (type != "insert")
      note.image = type == "delete" ? FeedNote::Image::kDeletion : FeedNote::Image::kMayLack;
    const std::span<const JsonValue> old = message["old"].items;
    for (size_t i = 0;
         const JsonValue& row : Required(message, "data", JsonValue::Kind::kArray).items) {
      if (row.kind != JsonValue::Kind::kObject)
        Malformed("its \"data\" holds something other than rows");
      if (type == "update" && message.Find("pkNames") != nullptr &&
          std::ranges::none_of(row.items, [&](const JsonValue& cell) {
            return IsKeyName(settings_.hints, cell.name);
          })) {
        throw BadValue(
            "is an update without the key, which Canal drops from a minimal row image; set "
            "binlog_row_image to FULL or NOBLOB");
      }
      events.push_back({&row, type == "update" && i < old.size() ? &old[i] : nullptr, note});
      ++i;
    }
  }

  std::string_view TypesText() const override { return types_->text; }

  void Describe(FeedColumn& column) const override {
    const SourceType sent = SourceType::Parse((*types_)[column.name].text);
    if (column.flagged) {
      if (column.source.labels.empty()) column.source.labels = sent.labels;
      return;
    }
    column.source = sent;
    if (sent.kind != SourceType::Kind::kUnknown)
      column.declared = sent.kind == SourceType::Kind::kBytes ? arrow::binary() : arrow::utf8();
  }

  bool Respell(JsonValue& value, const FeedColumn& column) override {
    using ColumnKind = SourceType::Kind;
    switch (column.source.kind) {
      case ColumnKind::kTimestamp:
      case ColumnKind::kZoned:
        if (!column.flagged) RequireZoneOfJvm(value, column);
        Set(value, InstantText(value.text, column, settings_.hints.zone, false));
        break;
      case ColumnKind::kBytes:
        Set(value, BytesText(BytesOfLatin1(value, column), column, false));
        break;
      case ColumnKind::kBits:
      case ColumnKind::kEnum:
      case ColumnKind::kSet:
        if (const auto number = NumberIn(value.text))
          Set(value, column.source.kind == ColumnKind::kBits ? BitsText(*number, column)
                                                             : Labels(value, *number, column));
        break;
      case ColumnKind::kFloat:
      case ColumnKind::kDouble:
        DropEmptyFraction(value, column);
        break;
      default:
        break;
    }
    return true;
  }

 private:
  // Canal writes a timestamp in its JVM's zone, which is UTC or the table's.
  void RequireZoneOfJvm(const JsonValue& value, const FeedColumn& column) const {
    const Zone& zone = settings_.hints.zone;
    const auto time = ParseTime(value.text);
    if (!time || !zone.is_named() || zone.WallClock(time->instant) == time->instant) return;
    Undecodable(
        value, column,
        Cat("is in the zone of Canal's JVM; if that is UTC, give --source-types ", column.name,
            ":timestamp, and if it is the table's, ", column.name, ":datetime"));
  }

  static std::optional<uint64_t> NumberIn(std::string_view text) {
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error == std::errc() && end == text.end()) return number;
    return ParseInteger(text);
  }

  // An enum is sent as its number, from 1, and a set as a mask.
  static std::string Labels(const JsonValue& value, uint64_t number, const FeedColumn& column) {
    const std::vector<std::string>& labels = column.source.labels;
    const bool is_enum = column.source.kind == SourceType::Kind::kEnum;
    if ((is_enum ? number : std::bit_width(number)) > labels.size())
      Undecodable(value, column,
                  "is beyond the labels of its type; give them all with --source-types");
    if (is_enum) return number == 0 ? "" : labels[number - 1];
    std::vector<std::string> chosen;
    for (size_t i = 0; number != 0; ++i, number >>= 1) {
      if ((number & 1) != 0) chosen.push_back(labels[i]);
    }
    return Join(chosen, ",");
  }

  static std::string BytesOfLatin1(const JsonValue& value, const FeedColumn& column) {
    std::string bytes;
    for (size_t i = 0; i < value.text.size(); ++i) {
      const auto lead = static_cast<uint8_t>(value.text[i]);
      if (lead >= 0x80 && ((lead & 0xfe) != 0xc2 || ++i == value.text.size()))
        Undecodable(value, column,
                    "is not bytes as Latin-1; if it is text, say so with --source-types");
      bytes += static_cast<char>(lead < 0x80 ? lead : (lead << 6) | (value.text[i] & 0x3f));
    }
    return bytes;
  }

  const JsonValue* types_ = nullptr;
};

}  // namespace

InputFormat CanalFormat() { return FeedFormat("canal", MakeDialectOf<Canal>); }

}  // namespace zipchain
