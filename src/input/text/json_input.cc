#include "input/text/json_input.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "input/feeds/connector_settings.h"
#include "input/text/json_records.h"
#include "input/text/json_types.h"
#include "input/text/row_tape.h"
#include "values/widening.h"

namespace zipchain {
namespace {

// The columns in the order in which they were first seen.
struct JsonColumns {
  struct Seen {
    std::string name;
    Type guess;
    int64_t first_line = 0;
    uint32_t classes = 0;  // those of GuessClass that the guess covers
    int64_t last_row = -1;
  };

  // Null beyond the limit, of which one more is enough to be refused.
  Seen* Include(std::string_view name, int64_t line) {
    if (const auto place = indices.Find(Trim(name))) return &all[*place];
    if (all.size() > kMaxColumns) return nullptr;
    indices.Add(Trim(name), all.size());
    return &all.emplace_back(Seen{std::string(Trim(name)), arrow::null(), line});
  }

  std::vector<Seen> all;
  NameIndex indices;
  std::map<std::string, Type> declared;
};

class PlainRows final : public RecordDecoder {
 public:
  void Decode(std::string_view record, int64_t /*line*/, const Emit& emit) override {
    if (Trim(record) == "{")
      throw BadValue(
          "opens a document of many lines; name the member that holds its rows with --rows-at");
    const JsonValue row = document_.Parse(record);
    if (row.kind != JsonValue::Kind::kObject)
      throw BadValue("is not a JSON object; each line, or each item of an array, must be one");
    for (const JsonValue& cell : row.items) {
      if (IsStandIn(cell, usual_.stand_in))
        throw BadValue(Cat("has Debezium's stand-in for an unchanged value in the column ",
                           Quoted(cell.name),
                           "; load such rows with --input-format debezium-flat"));
    }
    emit(row.items, nullptr);
  }

 private:
  JsonDocument document_;
  ConnectorSettings usual_;
};

// Every value goes in as text, which the table's type then reads.
struct ParsedBlock {
  void Add(std::span<const JsonValue> cells, const FeedNote* note, int64_t line) {
    tape.BeginRow(line, note);
    // Rows mostly repeat the order of their members.
    size_t place = 0;
    for (const JsonValue& cell : cells) {
      JsonColumns::Seen* seen = place < columns.all.size() && cell.IsNamed(columns.all[place].name)
                                    ? &columns.all[place]
                                    : columns.Include(cell.name, line);
      if (seen == nullptr) continue;
      if (std::exchange(seen->last_row, rows) == rows)
        throw BadValue(Cat("has the repeated column name ", Quoted(cell.name), "; keep one"));
      const uint32_t bit = 1U << GuessClass(cell);
      if (cell.is_nested() || (seen->classes & bit) == 0)
        seen->guess = MergeGuesses(seen->guess, GuessType(cell));
      seen->classes |= bit;
      place = seen - columns.all.data();
      if (cell.is_nested()) {
        tape.Add(place++, cell.ToText());
      } else {
        tape.Add(place++, cell.is_null() ? std::nullopt : std::optional(cell.text));
      }
    }
    tape.EndRow();
    ++rows;
  }

  int64_t bytes() const {
    return tape.bytes() + (std::ssize(columns.all) * 2 * int64_t{sizeof(JsonColumns::Seen)});
  }

  JsonColumns columns;
  RowTape tape;
  int64_t rows = 0;
  InputPiece piece;  // with no `next`
};
using Parsed = std::shared_ptr<const ParsedBlock>;

class JsonFile {
 public:
  // Keeps the first blocks, as far as `room` reaches, and takes them from it.
  JsonFile(Context context, Records records, DecoderMaker feed, int64_t& room)
      : context_(std::move(context)), records_(std::move(records)), feed_(std::move(feed)) {
    const std::unique_ptr<RecordStream> stream = records_.open();
    Pipeline<Parsed> blocks(context_, [&]() -> std::function<Parsed()> {
      auto block = stream->Next(BlockBytes(context_));
      if (!block) return {};
      return [this, block = std::move(*block)] { return Parse(block); };
    });
    while (const auto parsed = blocks.Next()) {
      for (const JsonColumns::Seen& own : (*parsed)->columns.all) {
        if (auto* seen = columns_.Include(own.name, own.first_line))
          seen->guess = MergeGuesses(seen->guess, own.guess);
      }
      for (const auto& [name, type] : (*parsed)->columns.declared) columns_.declared[name] = type;
      is_all_kept_ = is_all_kept_ && (*parsed)->bytes() <= room;
      if (!is_all_kept_) continue;
      room -= (*parsed)->bytes();
      kept_.push_back(*parsed);
    }
    for (const JsonColumns::Seen& seen : columns_.all) names_->push_back(seen.name);
  }

  const JsonColumns& columns() const { return columns_; }

  // `records` is null at first, and is opened when the kept blocks have been given.
  std::optional<InputPiece> Piece(size_t index, std::shared_ptr<RecordStream>& records) const {
    if (index < kept_.size()) {
      InputPiece piece = kept_[index]->piece;
      piece.next = Play(*kept_[index]);
      return piece;
    }
    if (is_all_kept_) return std::nullopt;
    if (!records) {
      records = records_.open();
      for (size_t i = 0; i < kept_.size(); ++i) records->Next(BlockBytes(context_));
    }
    auto block = records->Next(BlockBytes(context_));
    if (!block) return std::nullopt;
    InputPiece piece = PieceOf(*block);
    piece.next = [this, block = std::move(*block),
                  rows = std::function<DecodedRows()>()]() mutable {
      if (!rows) rows = Play(*Parse(std::exchange(block, {})));
      return rows();
    };
    return piece;
  }

 private:
  InputPiece PieceOf(const RecordBlock& block) const {
    // A message may hold any number of rows, but none shorter than {}.
    return {feed_ ? std::ssize(block.text) : block.most_records(), block.share};
  }

  Parsed Parse(const RecordBlock& block) const {
    const auto parsed = std::make_shared<ParsedBlock>();
    parsed->piece = PieceOf(block);
    int64_t line = 0;
    const RecordDecoder::Emit emit = [&](std::span<const JsonValue> cells, const FeedNote* note) {
      parsed->Add(cells, note, line);
    };
    const std::unique_ptr<RecordDecoder> decoder =
        feed_ ? feed_(records_) : std::make_unique<PlainRows>();
    try {
      block.ForEachRecord(
          [&](std::string_view record, int64_t at) { decoder->Decode(record, line = at, emit); });
    } catch (const BadValue& bad) {
      Refuse(records_.name, ", ", records_.label(line), " ", bad.what());
    }
    parsed->columns.declared = decoder->DeclaredTypes();
    parsed->tape.Close();
    return parsed;
  }

  std::function<DecodedRows()> Play(const ParsedBlock& parsed) const {
    std::vector<size_t> places;
    for (const JsonColumns::Seen& own : parsed.columns.all) {
      const auto place = columns_.indices.Find(own.name);
      if (!place) Refuse(records_.name, " changed while it was being read; run the command again");
      places.push_back(*place);
    }
    // Each row is filled up to all the columns, however few it names.
    return parsed.tape.Play(names_, std::move(places), RowsOfCells(context_, std::ssize(*names_)));
  }

  Context context_;
  Records records_;
  DecoderMaker feed_;
  JsonColumns columns_;
  std::shared_ptr<std::vector<std::string>> names_ = std::make_shared<std::vector<std::string>>();
  std::vector<Parsed> kept_;
  bool is_all_kept_ = true;
};

}  // namespace

InputUnit OpenJsonInput(const FileReading& reading, const Records& records,
                        const DecoderMaker& feed) {
  if (!reading.input.columns.empty())
    WrongCall("--columns does not apply to JSON, which names its columns");
  const auto json = std::make_shared<const JsonFile>(reading.context, records, feed, reading.room);

  InputUnit opened{.name = records.name, .typing = Typing::kInferred, .label = records.label};
  for (const JsonColumns::Seen& seen : json->columns().all) {
    opened.columns.push_back(arrow::field(seen.name, seen.guess));
    opened.first_lines.push_back(seen.first_line);
  }
  NameColumns(opened, {});
  for (const auto& [name, type] : json->columns().declared) opened.source_types[Lower(name)] = type;
  opened.read = [json](const ColumnChoice& /*choice*/) -> InputPieces {
    return [json, index = size_t{0}, stream = std::shared_ptr<RecordStream>()]() mutable {
      return json->Piece(index++, stream);
    };
  };
  return opened;
}

InputFormat JsonLinesFormat() {
  return {.name = "jsonl",
          .reader =
              [](const FileReading& reading) {
                return FormatReader{
                    [reading](const FileBytes& file, const TableHints& /*hints*/) {
                      return OpenJsonInput(reading, JsonRecordsOf(file, reading.input), nullptr);
                    },
                    nullptr,
                    [](const Records& /*records*/) { return std::make_unique<PlainRows>(); }};
              },
          .detect =
              [](const FileBytes& file, const Input& input) {
                constexpr size_t kEnough = 4096;
                return StartsAsJson(TextStream(file, input.encoding).Peek(kEnough));
              },
          .deletes_by_tombstone = true};
}

}  // namespace zipchain
