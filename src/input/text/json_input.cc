#include "input/text/json_input.h"

#include <arrow/array/builder_binary.h>
#include <arrow/record_batch.h>

#include <unordered_map>

#include "base/error.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "input/text/json_types.h"
#include "input/text/text_stream.h"
#include "values/widening.h"

namespace zipchain {
namespace {

// The columns in the order in which they were first seen.
class JsonColumns {
 public:
  const arrow::FieldVector& fields() const { return fields_; }

  // Rows mostly repeat the order of their members, so `likely` is tried first.
  std::optional<size_t> Find(const std::string& name, size_t likely) const {
    if (likely < fields_.size() && fields_[likely]->name() == name) return likely;
    const auto found = places_.find(Lower(Trim(name)));
    return found == places_.end() ? std::nullopt : std::optional(found->second);
  }

  void Include(const std::string& name, const Type& guess, size_t likely) {
    if (const auto place = Find(name, likely)) {
      const Type merged = MergeGuesses(fields_[*place]->type(), guess);
      if (merged != fields_[*place]->type()) fields_[*place] = fields_[*place]->WithType(merged);
    } else if (fields_.size() <= kMaxColumns) {  // one too many is enough to be refused
      places_[Lower(Trim(name))] = fields_.size();
      fields_.push_back(arrow::field(std::string(Trim(name)), guess));
    }
  }

  std::map<std::string, Type> declared;

 private:
  arrow::FieldVector fields_;
  std::unordered_map<std::string, size_t> places_;
};

class LineReader {
 public:
  LineReader(std::string file, LineDecoder decoder)
      : file_(std::move(file)), decoder_(std::move(decoder)) {}

  JsonColumns Survey(const TextBlock& block) const {
    JsonColumns columns;
    ForEachLine(block, [&](JsonRows said, int64_t /*line*/) {
      for (const JsonValue& row : said.rows) {
        size_t place = 0;
        for (const JsonValue& value : row.items)
          columns.Include(value.name, GuessType(value), place++);
      }
      for (auto& [name, type] : said.types) columns.declared[name] = std::move(type);
    });
    return columns;
  }

  DecodedRows Parse(const TextBlock& block, const JsonColumns& columns) const {
    std::vector<arrow::StringBuilder> builders(columns.fields().size());
    DecodedRows chunk;
    ForEachLine(block, [&](const JsonRows& said, int64_t line) {
      for (const JsonValue& row : said.rows) {
        chunk.lines.push_back(line);
        AppendRow(row, columns, std::ssize(chunk.lines), builders);
      }
    });
    std::vector<Array> arrays;
    for (arrow::StringBuilder& builder : builders) arrays.push_back(Unwrap(builder.Finish()));
    chunk.rows = MakeBatch(arrow::Schema(columns.fields()).field_names(), arrays);
    return chunk;
  }

 private:
  static void AppendRow(const JsonValue& row, const JsonColumns& columns, int64_t length,
                        std::vector<arrow::StringBuilder>& builders) {
    size_t likely = 0;
    for (const JsonValue& value : row.items) {
      const auto place = columns.Find(value.name, likely++);
      if (!place) throw BadValue("changed while it was being read; run the command again");
      arrow::StringBuilder& builder = builders[*place];
      if (builder.length() == length) {
        throw BadValue(Cat("has the repeated column name ", Quoted(value.name), "; keep one"));
      }
      Check(value.is_null() ? builder.AppendNull() : builder.Append(value.ToText()));
    }
    for (arrow::StringBuilder& builder : builders) {
      if (builder.length() < length) Check(builder.AppendNull());
    }
  }

  template <typename Visit>
  void ForEachLine(const TextBlock& block, const Visit& visit) const {
    int64_t line = block.first_line;
    for (std::string_view rest = block.text; !rest.empty(); ++line) {
      const std::string_view text(
          rest.begin(), std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; }));
      rest.remove_prefix(text.size());
      rest.remove_prefix(std::min<size_t>(rest.size(), rest.starts_with("\r\n") ? 2 : 1));
      try {
        if (!Trim(text).empty()) visit(Decode(JsonValue::Parse(text)), line);
      } catch (const BadValue& bad) {
        Refuse(file_, ", line ", line, " ", bad.what());
      }
    }
  }

  JsonRows Decode(JsonValue value) const {
    if (decoder_) return decoder_(std::move(value));
    if (value.kind != JsonValue::Kind::kObject) {
      throw BadValue("is not a JSON object; JSON Lines has one object to a line");
    }
    JsonRows said;
    said.rows.push_back(std::move(value));
    return said;
  }

  std::string file_;
  LineDecoder decoder_;
};

// A tree of JSON takes many times the bytes of its text.
size_t JsonBlockBytes(const Context& context) { return BlockBytes(context) / 2; }

JsonColumns SurveyFile(const Context& context, TextStream& text, const LineReader& reader) {
  Pipeline<JsonColumns> surveys(context, [&]() -> std::function<JsonColumns()> {
    auto block = text.Next(JsonBlockBytes(context), WholeLines);
    if (!block) return {};
    return [&reader, block = std::move(*block)] { return reader.Survey(block); };
  });
  JsonColumns columns;
  while (const auto survey = surveys.Next()) {
    for (const auto& field : survey->fields()) columns.Include(field->name(), field->type(), 0);
    for (const auto& [name, type] : survey->declared) columns.declared[name] = type;
  }
  return columns;
}

}  // namespace

InputFile OpenJsonInput(const Context& context, const FileBytes& file, const Input& input,
                        const LineDecoder& decoder) {
  if (!input.columns.empty())
    WrongCall("--columns does not apply to JSON, which names its columns");
  const auto reader = std::make_shared<const LineReader>(file.name, decoder);
  TextStream text(file, input.encoding);
  const auto columns = std::make_shared<const JsonColumns>(SurveyFile(context, text, *reader));
  InputFile opened{.name = file.name, .typing = Typing::kInferred};
  for (const auto& field : columns->fields()) {
    const auto declared = columns->declared.find(field->name());
    opened.columns.push_back(
        field->WithType(declared != columns->declared.end() ? declared->second : field->type()));
  }
  NameColumns(opened, {});
  opened.read = [=, encoding = input.encoding](const ColumnFilter& /*needed*/) -> InputPieces {
    return
        [=, stream = std::make_shared<TextStream>(file, encoding)]() -> std::optional<InputPiece> {
          // Each row is filled up to all the columns, however few it names.
          auto block = stream->Next(JsonBlockBytes(context), WholeLines,
                                    RowsOfCells(context, std::ssize(columns->fields())));
          if (!block) return std::nullopt;
          // A message may hold any number of rows, but none shorter than {}.
          const int64_t most_rows = decoder ? std::ssize(block->text) : block->lines + 1;
          return InputPiece{
              most_rows, block->share, [reader, columns, block = std::move(block)]() mutable {
                return block ? reader->Parse(*std::exchange(block, std::nullopt), *columns)
                             : DecodedRows();
              }};
        };
  };
  return opened;
}

}  // namespace zipchain
