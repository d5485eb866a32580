// A change is its letter, the oid of its table, and one or two tuples:
//
//   I oid N tuple
//   U oid [K|O tuple] N tuple
//   D oid K|O tuple
//
// K has only the replica identity of the row before, and comes with an update only if that has
// changed. O has all of the row before.
//
// A tuple is its count of values, each n for NULL, t and a text, or u for a large one that has not
// changed. Such a value is taken from the row before if that has it, and else the row is partial.
#include "follow/pgoutput.h"

#include "base/error.h"
#include "input/feeds/dialect.h"

namespace zipchain {
namespace {

struct TupleValue {
  char kind = 'n';
  std::string_view text;
};
using Tuple = std::vector<TupleValue>;

class ChangeDecoder final : public RecordDecoder {
 public:
  ChangeDecoder(std::shared_ptr<const ChangeSelection> selection, TableHints hints)
      : selection_(std::move(selection)),
        hints_(std::move(hints)),
        log_(ShortHash(Cat(selection_->since))) {}

  void Decode(std::string_view record, int64_t line, const Emit& emit) override {
    const auto [head, body] = Message::Of(record);
    const Relation& relation = selection_->relations.at(head.kind);
    if (relation.oid != selection_->oid || head.offset < selection_->from ||
        head.offset >= selection_->until)
      return;
    if (&relation != relation_) Bind(relation);
    WireReader message(body);
    const char operation = message.Letter();
    if (operation == 'T') throw BadValue("truncates the table, which names no keys");
    message.Number(4);
    char tuple = message.Letter();
    const bool is_whole_before = tuple == 'O';
    before_.clear();
    if (tuple != 'N') ReadTuple(message, before_);
    if (operation != 'I' && !has_key_in_identity_)
      throw BadValue(
          "does not say which key its row had, since the key was not in the replica identity");
    const FeedNote note = NoteOf(head, line);
    if (operation == 'D') return EmitDeletion(note, is_whole_before, false, emit);
    if (tuple != 'N') tuple = message.Letter();
    if (tuple != 'N') throw BadValue("is a change with no row");
    ReadTuple(message, after_);
    EmitRow(note, operation == 'I', is_whole_before, emit);
  }

 private:
  void Bind(const Relation& relation) {
    relation_ = &relation;
    used_.clear();
    is_key_.clear();
    has_key_in_identity_ = true;
    for (size_t i = 0; const Relation::Attribute& column : relation.columns) {
      if (!hints_.is_unused(column.name)) used_.push_back(i);
      is_key_.push_back(IsKeyName(hints_, column.name));
      if (is_key_[i++] && !column.is_in_identity) has_key_in_identity_ = false;
    }
  }

  void ReadTuple(WireReader& message, Tuple& tuple) const {
    tuple.resize(message.Number(2));
    if (tuple.size() != relation_->columns.size())
      throw BadValue("has another count of values than its table has columns");
    for (TupleValue& value : tuple) {
      value = {message.Letter()};
      if (value.kind == 't') {
        value.text = message.Bytes(message.Number(4));
      } else if (value.kind != 'n' && value.kind != 'u') {
        throw BadValue("has a value that is not text");
      }
    }
  }

  // A transaction takes its time just before it commits, so one that the snapshot lacks may bear an
  // earlier time than the snapshot. So may any in the hour that clocks repeat.
  FeedNote NoteOf(const MessageHead& head, int64_t line) {
    if (head.time != own_time_) {
      own_time_ = head.time;
      const Instant since = selection_->since;
      const bool is_early =
          head.time < since || (head.time < since + kDay && !hints_.counts_in_utc &&
                                hints_.zone.WallClock(head.time) < hints_.zone.WallClock(since));
      time_ = is_early ? since : head.time;
    }
    FeedNote note{.utc = time_,
                  .position = {.offset = {head.offset, head.step, static_cast<uint64_t>(line)},
                               .server = log_,
                               .kind = LogPosition::Kind::kWal},
                  .time = FeedNote::Time::kKnown};
    // Two images can be compared only if they have the same columns.
    note.trace.transaction = (head.group + (head.kind << 24)) | (1U << 31);
    return note;
  }

  // Only where two rows can share a key for a while, which takes REPLICA IDENTITY FULL, must a
  // deletion be told from that of another row.
  void Trace(const Tuple& tuple, RowTrace::Move move, FeedNote& note) {
    note.trace.move = move;
    if (!selection_->has_whole_images) return;
    image_.clear();
    for (const TupleValue& value : tuple)
      image_.append(1, value.kind).append(value.text).append(1, '\0');
    note.trace.image = ShortHash(image_);
    note.trace.is_sure = true;
  }

  JsonValue CellOf(size_t column, const TupleValue& value) const {
    const bool is_null = value.kind != 't' || std::ranges::count(selection_->nulls, value.text) > 0;
    return {is_null ? JsonValue::Kind::kNull : JsonValue::Kind::kString,
            relation_->columns[column].name, value.text};
  }

  void EmitDeletion(FeedNote note, bool is_whole, bool is_of_update, const Emit& emit) {
    if (before_.empty()) throw BadValue("is a deletion with no row");
    cells_.clear();
    for (const size_t i : used_)
      cells_.push_back(CellOf(i, is_key_[i] ? before_[i] : TupleValue()));
    note.image = FeedNote::Image::kDeletion;
    note.trace.is_of_update = is_of_update;
    Trace(before_, RowTrace::Move::kLeaves, note);
    if (!is_whole) note.trace.image = 0;
    emit(cells_, &note);
  }

  void EmitRow(FeedNote note, bool inserts, bool is_whole_before, const Emit& emit) {
    for (size_t i = 0; i < before_.size(); ++i) {
      if (after_[i].kind == 'u' && before_[i].kind == 't') after_[i] = before_[i];
      note.changes_key |=
          is_key_[i] && (after_[i].kind != before_[i].kind || after_[i].text != before_[i].text);
    }
    if (note.changes_key) {
      FeedNote former = note;
      former.changes_key = false;
      EmitDeletion(former, is_whole_before, true, emit);
    }
    cells_.clear();
    for (const size_t i : used_) {
      if (after_[i].kind != 'u') cells_.push_back(CellOf(i, after_[i]));
    }
    if (cells_.size() < used_.size()) note.image = FeedNote::Image::kPartial;
    note.trace.is_of_update = note.changes_key;
    if (inserts || note.changes_key) Trace(after_, RowTrace::Move::kArrives, note);
    emit(cells_, &note);
  }

  std::shared_ptr<const ChangeSelection> selection_;
  TableHints hints_;
  uint32_t log_;  // each snapshot begins another, since it may be of another server
  const Relation* relation_ = nullptr;
  std::vector<size_t> used_;
  std::vector<bool> is_key_;
  bool has_key_in_identity_ = true;
  Instant own_time_ = kMinInstant;
  Instant time_ = 0;
  Tuple before_;
  Tuple after_;
  std::vector<JsonValue> cells_;
  std::string image_;
};

}  // namespace

std::string_view WireReader::Bytes(size_t count) {
  if (count > rest_.size()) throw BadValue("is a message of the log that is cut short");
  return std::exchange(rest_, rest_.substr(count)).substr(0, count);
}

uint64_t WireReader::Number(size_t bytes) {
  uint64_t number = 0;
  for (const uint8_t byte : Bytes(bytes)) number = (number << 8) | byte;
  return number;
}

std::string_view WireReader::Text() {
  const std::string_view text = Bytes(rest_.find('\0'));
  Letter();
  return text;
}

Relation Relation::Parse(WireReader message) {
  Relation relation{.oid = static_cast<uint32_t>(message.Number(4))};
  // The schema, the name and the kind of replica identity are not needed.
  message.Text();
  message.Text();
  message.Letter();
  relation.columns.resize(message.Number(2));
  for (Attribute& column : relation.columns) {
    column.is_in_identity = (message.Number(1) & 1) != 0;
    column.name = message.Text();
    column.type = static_cast<uint32_t>(message.Number(4));
    column.modifier = static_cast<int32_t>(message.Number(4));
  }
  return relation;
}

DecoderMaker ChangeDecoders(ChangeSelection selection, const TableHints& hints) {
  return [shared = std::make_shared<const ChangeSelection>(std::move(selection)), hints](
             const Records& /*records*/) { return std::make_unique<ChangeDecoder>(shared, hints); };
}

}  // namespace zipchain
