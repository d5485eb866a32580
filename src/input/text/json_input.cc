#include "input/text/json_input.h"

#include <arrow/array/builder_binary.h>
#include <arrow/record_batch.h>
#include <arrow/util/bit_util.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "input/text/json_records.h"
#include "input/text/json_types.h"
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
  };

  // Rows mostly repeat the order of their members, so `likely` is tried first.
  std::optional<size_t> Find(std::string_view name, size_t likely) const {
    return likely < all.size() && all[likely].name == name ? likely : places.Find(Trim(name));
  }

  // Null beyond the limit, of which one more is enough to be refused.
  Seen* Include(std::string_view name, size_t likely, int64_t line) {
    if (const auto place = Find(name, likely)) return &all[*place];
    if (all.size() > kMaxColumns) return nullptr;
    places.Add(Trim(name), all.size());
    return &all.emplace_back(Seen{std::string(Trim(name)), arrow::null(), line});
  }

  std::vector<Seen> all;
  NameIndex places;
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
    emit(row.items, nullptr);
  }

 private:
  JsonDocument document_;
};

// Every value goes in as text, which the table's type then reads.
class TextRows {
 public:
  explicit TextRows(const JsonColumns& columns)
      : columns_(columns),
        texts_(columns.all.size()),
        named_row_((texts_.size() + 7) / 8),
        named_(arrow::fixed_size_binary(static_cast<int32_t>(named_row_.size()))),
        notes_(arrow::fixed_size_binary(sizeof(FeedNote))) {}

  void Add(std::span<const JsonValue> cells, const FeedNote* note) {
    std::ranges::fill(named_row_, 0);
    size_t likely = 0;
    for (const JsonValue& cell : cells) {
      const auto place = columns_.Find(cell.name, likely);
      if (!place) throw BadValue("changed while it was being read; run the command again");
      likely = *place + 1;
      arrow::StringBuilder& text = texts_[*place];
      if (text.length() > named_.length())
        throw BadValue(Cat("has the repeated column name ", Quoted(cell.name), "; keep one"));
      if (text.length() < named_.length()) Check(text.AppendNulls(named_.length() - text.length()));
      Check(cell.is_null()     ? text.AppendNull()
            : cell.is_nested() ? text.Append(cell.ToText())
                               : text.Append(cell.text));
      arrow::bit_util::SetBit(named_row_.data(), static_cast<int64_t>(*place));
    }
    Check(named_.Append(named_row_.data()));
    if (note != nullptr) Check(notes_.Append(reinterpret_cast<const uint8_t*>(note)));
  }

  Batch Finish() {
    std::vector<std::string> names;
    std::vector<Array> arrays;
    for (arrow::StringBuilder& text : texts_) {
      Check(text.AppendNulls(named_.length() - text.length()));
      names.push_back(columns_.all[arrays.size()].name);
      arrays.push_back(Unwrap(text.Finish()));
    }
    for (auto* builder : {&named_, &notes_}) {
      if (builder->length() == 0) continue;
      names.emplace_back(builder == &named_ ? kNamedColumn : kNoteColumn);
      arrays.push_back(Unwrap(builder->Finish()));
    }
    return MakeBatch(names, arrays);
  }

 private:
  const JsonColumns& columns_;
  std::vector<arrow::StringBuilder> texts_;
  std::vector<uint8_t> named_row_;
  arrow::FixedSizeBinaryBuilder named_;
  arrow::FixedSizeBinaryBuilder notes_;
};

struct BlockReader {
  JsonColumns Survey(const JsonBlock& block) const {
    JsonColumns columns;
    int64_t line = 0;
    columns.declared =
        ForEachRow(block, line, [&](std::span<const JsonValue> cells, const FeedNote* /*note*/) {
          size_t likely = 0;
          for (const JsonValue& cell : cells) {
            JsonColumns::Seen* seen = columns.Include(cell.name, likely, line);
            if (seen == nullptr) continue;
            likely = seen - columns.all.data() + 1;
            const uint32_t bit = 1U << GuessClass(cell);
            if (cell.is_nested() || (seen->classes & bit) == 0)
              seen->guess = MergeGuesses(seen->guess, GuessType(cell));
            seen->classes |= bit;
          }
        });
    return columns;
  }

  DecodedRows Parse(const JsonBlock& block, const JsonColumns& columns) const {
    TextRows rows(columns);
    DecodedRows decoded;
    int64_t line = 0;
    ForEachRow(block, line, [&](std::span<const JsonValue> cells, const FeedNote* note) {
      rows.Add(cells, note);
      decoded.lines.push_back(line);
    });
    decoded.rows = rows.Finish();
    return decoded;
  }

  std::map<std::string, Type> ForEachRow(const JsonBlock& block, int64_t& line,
                                         const RecordDecoder::Emit& emit) const {
    const std::unique_ptr<RecordDecoder> decoder =
        feed ? feed(file) : std::make_unique<PlainRows>();
    try {
      block.ForEachRecord(
          [&](std::string_view record, int64_t at) { decoder->Decode(record, line = at, emit); });
    } catch (const BadValue& bad) {
      Refuse(file, ", line ", line, " ", bad.what());
    }
    return decoder->DeclaredTypes();
  }

  std::string file;
  DecoderMaker feed;
};

JsonColumns SurveyFile(const Context& context, JsonRecords& records, const BlockReader& reader) {
  Pipeline<JsonColumns> surveys(context, [&]() -> std::function<JsonColumns()> {
    auto block = records.Next(BlockBytes(context), INT64_MAX);
    if (!block) return {};
    return [&reader, block = std::make_shared<JsonBlock>(std::move(*block))] {
      return reader.Survey(*block);
    };
  });
  JsonColumns columns;
  while (const auto survey = surveys.Next()) {
    for (const JsonColumns::Seen& own : survey->all) {
      if (auto* seen = columns.Include(own.name, 0, own.first_line))
        seen->guess = MergeGuesses(seen->guess, own.guess);
    }
    for (const auto& [name, type] : survey->declared) columns.declared[name] = type;
  }
  return columns;
}

}  // namespace

InputFile OpenJsonInput(const Context& context, const FileBytes& file, const Input& input,
                        const DecoderMaker& feed) {
  if (!input.columns.empty())
    WrongCall("--columns does not apply to JSON, which names its columns");
  const BlockReader reader{file.name, feed};
  JsonRecords first_reading(file, input);
  const auto columns =
      std::make_shared<const JsonColumns>(SurveyFile(context, first_reading, reader));

  InputFile opened{.name = file.name, .typing = Typing::kInferred};
  for (const JsonColumns::Seen& seen : columns->all) {
    opened.columns.push_back(arrow::field(seen.name, seen.guess));
    opened.first_lines.push_back(seen.first_line);
  }
  NameColumns(opened, {});
  for (const auto& [name, type] : columns->declared) opened.source_types[Lower(name)] = type;
  opened.read = [=](const ColumnFilter& /*needed*/) -> InputPieces {
    return
        [=, records = std::make_shared<JsonRecords>(file, input)]() -> std::optional<InputPiece> {
          // Each row is filled up to all the columns, however few it names.
          auto next =
              records->Next(BlockBytes(context), RowsOfCells(context, std::ssize(columns->all)));
          if (!next) return std::nullopt;
          auto block = std::make_shared<const JsonBlock>(std::move(*next));
          // A message may hold any number of rows, but none shorter than {}.
          return InputPiece{feed ? std::ssize(block->text) : block->most_records(), block->share,
                            [reader, columns, block]() mutable {
                              return block ? reader.Parse(*std::exchange(block, nullptr), *columns)
                                           : DecodedRows();
                            }};
        };
  };
  return opened;
}

}  // namespace zipchain
