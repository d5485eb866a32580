// The offset is each event's position. Every producer keeps the events of a key in one partition
// and in order, but not every message says where it stood in the database's log.
#include "follow/topic_decoder.h"

#include "base/error.h"

namespace zipchain {
namespace {

class TopicDecoder final : public RecordDecoder {
 public:
  TopicDecoder(std::shared_ptr<const TopicSelection> selection, const InputFormat& format,
               std::unique_ptr<RecordDecoder> json)
      : selection_(std::move(selection)), format_(format), json_(std::move(json)) {}

  void Decode(std::string_view record, int64_t line, const Emit& emit) override {
    const Message message = Message::Of(record);
    const MessageHead& head = message.head;
    const std::pair place(static_cast<int32_t>(head.group), static_cast<int64_t>(head.offset));
    const auto from = selection_->from.find(place.first);
    const bool is_tombstone = head.kind != 0;
    if ((from != selection_->from.end() && place.second < from->second) ||
        head.time < selection_->since || selection_->skipped.contains(place) ||
        (is_tombstone && !format_.deletes_by_tombstone))
      return;
    const std::string_view text =
        is_tombstone ? message.body.substr(0, head.step) : message.body.substr(head.step);
    uint64_t rows = 0;
    const Emit noting = [&](std::span<const JsonValue> cells, const FeedNote* given) {
      FeedNote note = given != nullptr ? *given : FeedNote();
      if (note.time == FeedNote::Time::kOfLoad) {
        note.time = FeedNote::Time::kKnown;
        note.utc = head.time;
      }
      if (is_tombstone) note.image = FeedNote::Image::kDeletion;
      note.position = {.offset = {head.offset, rows++},
                       .server = (selection_->epoch << 12) + head.group + 1,
                       .kind = LogPosition::Kind::kTopic};
      emit(cells, &note);
    };
    try {
      RequireJson(text, is_tombstone);
      if (!Trim(text).empty()) json_->Decode(text, line, noting);
    } catch (const BadValue& bad) {
      throw BadValue(Cat(bad.what(), "; to leave the message out, add --skip-message ", place.first,
                         ":", place.second));
    }
  }

  std::map<std::string, Type> DeclaredTypes() const override { return json_->DeclaredTypes(); }

 private:
  void RequireJson(std::string_view text, bool is_tombstone) const {
    if (text.starts_with('\0') || text.starts_with("Obj\x01"))
      throw BadValue(
          "is Avro, or another format of a schema registry, which zipchain does not read; let the "
          "connector use JsonConverter");
    if (is_tombstone && (selection_->is_shared || !Trim(text).starts_with('{')))
      throw BadValue(
          "is a tombstone whose key does not tell which row it deletes; give each table its own "
          "topic and keys of JSON, or set the transform's delete.tombstone.handling.mode to "
          "rewrite");
  }

  std::shared_ptr<const TopicSelection> selection_;
  const InputFormat& format_;
  std::unique_ptr<RecordDecoder> json_;
};

}  // namespace

OpenedUnits OpenTopicMessages(const Context& context, const Records& records,
                              TopicSelection selection, const Input& input,
                              const TableHints& hints) {
  const InputFormat& format = *InputFormatNamed(input.format);
  int64_t room = context.memory().kept_stream();
  const FileReading reading{context, input, hints, room};
  const FormatReader reader = format.reader(reading);
  const DecoderMaker decoders =
      [&format, json = reader.decoders,
       shared = std::make_shared<const TopicSelection>(std::move(selection))](const Records& own) {
        return std::make_unique<TopicDecoder>(shared, format, json(own));
      };
  OpenedUnits opened{records.name, {OpenJsonInput(reading, records, decoders)}};
  opened.units[0].is_feed = true;
  opened.units[0].format = format.name;
  if (reader.conclude) reader.conclude(opened);
  return opened;
}

}  // namespace zipchain
