// CSV in all its forms, Hive's text, and the dumps of MySQL and PostgreSQL.

#include <arrow/record_batch.h>

#include <algorithm>

#include "base/error.h"
#include "input/input_file.h"
#include "input/text/dump_values.h"
#include "input/text/header.h"
#include "input/text/records.h"
#include "input/text/text_column.h"
#include "input/text/text_stream.h"
#include "values/json.h"

namespace zipchain {
namespace {

constexpr size_t kHeadBytes = size_t{1} << 20;
class BlockParser {
 public:
  BlockParser(std::string file, Header header, const Input& input)
      : file_(std::move(file)),
        header_(std::move(header)),
        nulls_(NullSpellings(input)),
        empty_is_null_(nulls_.empty() && header_.dialect.quoting && input.format != "mysql"),
        ragged_(input.ragged) {
    // `mysql -B` writes a header, and NULL as the word. PostgreSQL's CSV means \N as it stands.
    const bool has_own =
        input.format == "mysql" || (input.format == "postgres" && !header_.dialect.quoting);
    if (has_own || (nulls_.empty() && input.format != "postgres"))
      nulls_.emplace_back(input.format == "mysql" && input.columns.empty() ? "NULL" : "\\N");
    if (input.format == "postgres") empty_is_null_ = header_.dialect.quoting;
  }

  const Header& header() const { return header_; }

  size_t WholeRecords(std::string_view text, int64_t line) const {
    const TextDialect& dialect = header_.dialect;
    const bool has_quotes = dialect.quoting && text.find('"') != std::string_view::npos;
    if (!has_quotes && dialect.escapes <= TextDialect::Escapes::kInQuotes)
      return WholeLines(text, line);
    RecordCutter records(text, header_.dialect, line, false);
    for (std::vector<TextField> fields; Next(records, fields);) {
    }
    return records.consumed();
  }

  // Short rows are filled up, so a block may make several batches.
  DecodedRows Parse(RecordCutter& records, std::string_view text, int64_t most_rows) const {
    const size_t width = header_.names.size();
    std::vector<TextColumn> texts;
    while (texts.size() < width) texts.emplace_back(text, most_rows);
    DecodedRows chunk;

    std::string buffer;
    for (std::vector<TextField> fields;
         std::ssize(chunk.lines) < most_rows && Next(records, fields);) {
      if (IsBlank(fields)) continue;
      CheckLength(fields, records.line());
      for (size_t i = 0; i < std::min(width, fields.size()); ++i) {
        if (!IsNull(fields[i]))
          texts[i].Put(std::ssize(chunk.lines), fields[i].Value(header_.dialect, buffer));
      }
      chunk.lines.push_back(records.line());
    }
    if (chunk.lines.empty()) return {};
    std::vector<std::string> names;
    std::vector<Array> columns;
    for (size_t i = 0; i < width; ++i) {
      if (header_.names[i].empty()) continue;
      names.emplace_back(Trim(header_.names[i]));
      columns.push_back(texts[i].Finish(std::ssize(chunk.lines)));
    }
    chunk.rows = MakeBatch(names, columns);
    return chunk;
  }

 private:
  bool Next(RecordCutter& records, std::vector<TextField>& fields) const {
    try {
      return records.Next(fields);
    } catch (const BadValue& bad) {
      Refuse(file_, ", line ", bad.index, ": ", bad.what());
    }
  }

  bool IsNull(const TextField& field) const {
    if (field.quoted) return false;
    return (field.raw.empty() && empty_is_null_) ||
           std::ranges::any_of(nulls_, [&](const std::string& null) { return field.raw == null; });
  }

  // A spreadsheet saves an empty row as its delimiters alone.
  bool IsBlank(const std::vector<TextField>& fields) const {
    if (!header_.dialect.quoting) return fields.size() == 1 && fields[0].raw.empty();
    return std::ranges::all_of(
        fields, [](const TextField& field) { return !field.quoted && Trim(field.raw).empty(); });
  }

  void CheckLength(const std::vector<TextField>& fields, int64_t line) const {
    for (size_t i = 0; i < header_.names.size(); ++i) {
      if (header_.names[i].empty() && i < fields.size() && !Trim(fields[i].raw).empty()) {
        Refuse(file_, ", line ", line, ": column ", i + 1, " holds ", Quoted(fields[i].raw),
               " but has no name in the header; give it one");
      }
    }
    if (fields.size() != header_.names.size() && !ragged_) {
      Refuse(file_, ", line ", line, ": the row has ", fields.size(), " fields, not ",
             header_.names.size(),
             "; mend it, check --delimiter, or pad and cut such rows as Hive does with --ragged");
    }
  }

  std::string file_;
  Header header_;
  std::vector<std::string> nulls_;
  bool empty_is_null_;
  bool ragged_;
};

}  // namespace

InputFile OpenDelimitedInput(const Context& context, const FileBytes& file, const Input& input,
                             const TableHints& hints) {
  InputFile opened{.name = file.name, .typing = Typing::kText};
  if (input.format == "hive") opened.notation = Notation::kHive;
  if (input.format == "mysql") opened.notation = Notation::kMysql;
  TextStream text(file, input.encoding);
  const std::string_view head = text.Peek(kHeadBytes);
  const auto is_blank = [&](size_t from) {
    return head.size() < kHeadBytes &&
           head.find_first_not_of(" \t\r\n", from) == std::string_view::npos;
  };
  if (is_blank(0)) return opened;
  const bool headless = input.format == "hive" || !input.columns.empty();
  const Header header = HeaderOf(file.name, head, input, hints);

  for (const std::string& name : header.names) {
    if (headless || !name.empty()) opened.columns.push_back(arrow::field(name, arrow::utf8()));
  }
  if (is_blank(header.bytes)) return opened;
  NameColumns(opened, {});

  const auto parser = std::make_shared<const BlockParser>(file.name, header, input);
  opened.read = [=, skipped = header.bytes,
                 encoding = input.encoding](const ColumnFilter& /*needed*/) -> InputPieces {
    const auto stream = std::make_shared<TextStream>(file, encoding);
    stream->Peek(skipped);
    stream->Skip(skipped);
    return [=]() -> std::optional<InputPiece> {
      auto block =
          stream->Next(BlockBytes(context), std::bind_front(&BlockParser::WholeRecords, parser));
      if (!block) return std::nullopt;
      const auto text = std::make_shared<const TextBlock>(std::move(*block));
      return InputPiece{
          text->lines + 1, text->share,
          [parser, text,
           records = RecordCutter(text->text, parser->header().dialect, text->first_line, true),
           most_rows = RowsOfCells(context, std::ssize(parser->header().names))]() mutable {
            return parser->Parse(records, text->text, std::min(most_rows, text->lines + 1));
          }};
    };
  };
  ApplySourceTypes(opened, input, hints);
  return opened;
}

}  // namespace zipchain
