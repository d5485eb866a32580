// CSV in all its forms, and Hive's text.
#include <arrow/array/builder_binary.h>
#include <arrow/record_batch.h>
#include <arrow/util/utf8.h>

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "input/input_file.h"
#include "input/text/records.h"
#include "input/text/text_stream.h"
#include "values/json.h"

namespace zipchain {
namespace {

constexpr size_t kHeadBytes = size_t{1} << 20;
constexpr int kMostTitleLines = 1000;

struct Header {
  TextDialect dialect;
  std::vector<std::string> names;  // empty where a column has none
  size_t bytes = 0;                // from the start of the file to the first row
};

// The record at `offset`, read as a header.
std::optional<Header> HeaderAt(std::string_view head, size_t offset, const TextDialect& dialect) {
  RecordCutter records(head.substr(offset), dialect, 1, true);
  std::vector<TextField> fields;
  if (!Guard([&] { return records.Next(fields); }).ValueOr(false)) return std::nullopt;
  Header header{.dialect = dialect, .bytes = offset + records.consumed()};
  std::string buffer;
  for (const TextField& field : fields) header.names.emplace_back(Trim(field.Value(buffer)));
  return header;
}

bool HoldsKeys(const Header& header, const TableHints& hints) {
  return std::ranges::all_of(hints.header, [&](const std::vector<std::string>& aliases) {
    return std::ranges::any_of(
        aliases, [&](const auto& name) { return FindName(header.names, name).has_value(); });
  });
}

std::vector<std::string> Delimiters(const Input& input) {
  if (input.delimiter.empty()) return {",", "\t", ";", "|"};
  return {ParseDelimiter(input.delimiter)};
}

[[noreturn]] void NoHeader(const std::string& file, std::string_view head,
                           const TableHints& hints) {
  const std::string_view line = head.substr(0, head.find_first_of("\r\n"));
  for (const char delimiter : {',', '\t', ';', '|'}) {
    if (std::cmp_less(std::ranges::count(line, delimiter), kMaxColumns) || line.starts_with('['))
      continue;
    Refuse(file, " has more columns than the limit of ", kMaxColumns,
           "; leave some out of the extract");
  }
  std::vector<std::string> keys;
  for (const auto& aliases : hints.header) keys.push_back(Quoted(aliases[0]));
  arrow::util::InitializeUTF8();
  std::string_view advice =
      "name the separator with --delimiter, or give text with no header --input-format and "
      "--columns";
  if (line.find('\0') != std::string_view::npos || !arrow::util::ValidateUTF8(line)) {
    advice = "it is not UTF-8, so name its encoding with --encoding, such as gbk or utf-16";
  } else if (line.starts_with('[')) {
    advice = "if it is a JSON array, save it as JSON Lines, one object to a line";
  }
  Refuse(file, " has no header with the column ", Join(keys), "; it starts with ", Quoted(line),
         "; ", advice);
}

// Where the header and the first row have a space after each delimiter, it is part of it.
Header WithSpacing(std::string_view head, size_t offset, const Header& header) {
  const TextDialect spaced{header.dialect.delimiter + " "};
  const auto again = HeaderAt(head, offset, spaced);
  const auto row = HeaderAt(head, header.bytes, spaced);
  const size_t width = header.names.size();
  return width > 1 && again && row && again->names.size() == width && row->names.size() == width
             ? *again
             : header;
}

// Below a full line of its own width, it is a row that happens to hold the names. A title has one
// cell too, so of one column that is sure only if nothing follows.
bool IsRow(std::string_view head, size_t offset, const Header& header) {
  const size_t width = header.names.size();
  if (width == 1 && head.find_first_not_of(" \t\r\n", header.bytes) != std::string_view::npos)
    return false;
  for (auto above = HeaderAt(head, 0, header.dialect); above && above->bytes <= offset;
       above = HeaderAt(head, above->bytes, header.dialect)) {
    if (above->names.size() == width && !FindName(above->names, "")) return true;
  }
  return false;
}

Header FindHeader(const std::string& file, std::string_view head, const Input& input,
                  const TableHints& hints) {
  size_t offset = 0;
  for (int line = 0; line < kMostTitleLines && offset < head.size(); ++line) {
    std::optional<Header> widest;
    for (const std::string& delimiter : Delimiters(input)) {
      auto header = HeaderAt(head, offset, {delimiter});
      if (!header || !HoldsKeys(*header, hints)) continue;
      if (!widest || header->names.size() > widest->names.size()) widest = std::move(header);
    }
    if (widest && IsRow(head, offset, *widest)) break;
    if (widest) return WithSpacing(head, offset, *widest);
    offset = std::min(head.find_first_of("\r\n", offset), head.size()) + 1;
  }
  NoHeader(file, head, hints);
}

Header GivenHeader(std::string_view head, const Input& input) {
  const bool hive = input.format == "hive";
  if (input.columns.empty())
    WrongCall("Hive's text has no header; name its columns with --columns");
  if (input.format.empty()) WrongCall("--columns on text needs --input-format csv or hive");
  const auto delimiters =
      hive && input.delimiter.empty() ? std::vector<std::string>{"\1"} : Delimiters(input);
  for (const std::string& delimiter : delimiters) {
    const auto first = HeaderAt(head, 0, {delimiter, !hive});
    if (!first || first->names.size() != input.columns.size()) continue;
    const bool is_header = !hive && std::ranges::equal(first->names, input.columns, SameName);
    return {first->dialect, input.columns, is_header ? first->bytes : 0};
  }
  return {{delimiters[0], !hive}, input.columns};
}

class BlockParser {
 public:
  BlockParser(std::string file, Header header, const Input& input)
      : file_(std::move(file)),
        header_(std::move(header)),
        null_(input.null),
        ragged_(input.ragged) {}

  const Header& header() const { return header_; }

  size_t WholeRecords(std::string_view text, int64_t line) const {
    if (!header_.dialect.quoting || text.find('"') == std::string_view::npos)
      return WholeLines(text, line);
    RecordCutter records(text, header_.dialect, line, false);
    for (std::vector<TextField> fields; Next(records, fields);) {
    }
    return records.consumed();
  }

  // Short rows are filled up, so a block may make several batches.
  DecodedRows Parse(RecordCutter& records, int64_t most_rows) const {
    const size_t width = header_.names.size();
    std::vector<arrow::StringBuilder> builders(width);
    DecodedRows chunk;

    std::string buffer;
    for (std::vector<TextField> fields;
         std::ssize(chunk.lines) < most_rows && Next(records, fields);) {
      if (IsBlank(fields)) continue;
      CheckLength(fields, records.line());
      chunk.lines.push_back(records.line());
      for (size_t i = 0; i < width; ++i) {
        const bool null = i >= fields.size() || IsNull(fields[i]);
        Check(null ? builders[i].AppendNull() : builders[i].Append(fields[i].Value(buffer)));
      }
    }
    if (chunk.lines.empty()) return {};
    std::vector<std::string> names;
    std::vector<Array> columns;
    for (size_t i = 0; i < width; ++i) {
      if (header_.names[i].empty()) continue;
      names.emplace_back(Trim(header_.names[i]));
      columns.push_back(Unwrap(builders[i].Finish()));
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
    if (null_) return field.raw == *null_;
    return field.raw == "\\N" || (field.raw.empty() && header_.dialect.quoting);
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
  std::optional<std::string> null_;
  bool ragged_;
};

}  // namespace

InputFile OpenDelimitedInput(const Context& context, const FileBytes& file, const Input& input,
                             const TableHints& hints) {
  InputFile opened{.name = file.name, .typing = Typing::kText};
  if (input.format == "hive") opened.notation = Notation::kHive;
  TextStream text(file, input.encoding);
  const std::string_view head = text.Peek(kHeadBytes);
  const auto is_blank = [&](size_t from) {
    return head.size() < kHeadBytes &&
           head.find_first_not_of(" \t\r\n", from) == std::string_view::npos;
  };
  if (is_blank(0)) return opened;
  const bool headless = input.format == "hive" || !input.columns.empty();
  const Header header =
      headless ? GivenHeader(head, input) : FindHeader(file.name, head, input, hints);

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
            return parser->Parse(records, most_rows);
          }};
    };
  };
  return opened;
}

}  // namespace zipchain
