#include "input/text/delimited_input.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "base/error.h"
#include "input/input_unit.h"
#include "input/text/dump_values.h"
#include "input/text/header.h"
#include "input/text/records.h"
#include "input/text/text_cells.h"
#include "input/text/text_column.h"
#include "input/text/text_stream.h"
#include "values/json.h"

namespace zipchain {
namespace {

constexpr size_t kHeadBytes = size_t{1} << 20;

// For each field of a row, the type as which it is hashed in place, or null if it is decoded.
struct HashingPlan {
  std::vector<Type> types;
  TextConventions reading;
};

enum class RowRule : uint8_t {
  kUsual,
  kRagged,  // a row of the wrong length is padded or cut
  kDump,    // only an empty line is no row, and of one column even that is one
  kExact,   // even an empty line is a row
};

class BlockParser {
 public:
  BlockParser(std::string file, Header header, const NullSpellings& nulls, RowRule rule)
      : file_(std::move(file)),
        header_(std::move(header)),
        nulls_(nulls.texts),
        empty_is_null_(nulls.empty),
        rule_(rule) {
    for (const std::string& null : nulls_)
      (null.empty() ? empty_is_null_ : starts_null_[static_cast<uint8_t>(null[0])]) = true;
    for (size_t i = 0; i < header_.names.size(); ++i) {
      if (header_.names[i].empty()) unnamed_.push_back(i);
    }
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

  HashingPlan HashingPlanOf(const ColumnChoice& choice, const TextConventions& reading) const {
    HashingPlan hashing{.reading = reading};
    std::optional<size_t> last;
    bool decodes_one = false;
    for (const std::string& name : header_.names) {
      const Type type = name.empty() ? nullptr : choice.hash_as(std::string(Trim(name)));
      if (!name.empty()) last = hashing.types.size();
      hashing.types.push_back(type && TextCells::CanHashAs(*type) ? type : nullptr);
      decodes_one = decodes_one || (!name.empty() && !hashing.types.back());
    }
    if (!decodes_one && last) hashing.types[*last] = nullptr;
    return hashing;
  }

  // Short rows are filled up, so a block may make several batches.
  DecodedRows Parse(RecordCutter& records, const std::shared_ptr<const TextBlock>& block,
                    int64_t most_rows, const HashingPlan& hashing) const {
    if (records.consumed() == block->text.size()) return {};
    const size_t width = header_.names.size();
    std::vector<std::unique_ptr<TextColumn>> texts(width);
    std::vector<TextCell*> cells(width);
    const auto grid = std::make_shared<CellGrid>(
        block, std::ssize(cells) - std::ranges::count(hashing.types, nullptr), most_rows);
    for (int64_t i = 0, hashed = 0; i < std::ssize(cells); ++i) {
      if (hashing.types[i]) {
        cells[i] = grid->Column(hashed++);
      } else {
        texts[i] = std::make_unique<TextColumn>(block->text, most_rows);
      }
    }
    DecodedRows chunk;
    int64_t rows = 0;
    for (std::vector<TextField> fields; rows < most_rows && Next(records, fields);) {
      if (rule_ != RowRule::kExact && IsBlank(fields)) continue;
      CheckLength(fields, records.line());
      const size_t given = std::min(width, fields.size());
      for (size_t i = given; i < width; ++i) {
        if (cells[i] != nullptr) cells[i][rows] = {};
      }
      PutRow(std::span(fields).first(given), rows, *grid, cells.data(), texts.data());
      chunk.lines.push_back(records.line());
      ++rows;
    }
    if (rows == 0) return {};
    std::vector<std::string> names;
    std::vector<Array> columns;
    for (size_t i = 0; i < width; ++i) {
      if (cells[i] != nullptr) {
        chunk.undecoded.columns.emplace_back(
            Trim(header_.names[i]),
            std::make_shared<TextCells>(grid, cells[i], hashing.types[i], hashing.reading));
      }
      if (cells[i] != nullptr || header_.names[i].empty()) continue;
      names.emplace_back(Trim(header_.names[i]));
      columns.push_back(texts[i]->Finish(rows));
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

  // Each field goes to its column of the grid, or else to its array. Every cell of a file passes
  // through this loop, which on its own has the processor's registers to itself.
  [[gnu::noinline]] void PutRow(std::span<const TextField> fields, int64_t row, CellGrid& grid,
                                TextCell* const* cells,
                                const std::unique_ptr<TextColumn>* texts) const {
    std::string buffer;
    for (const TextField& field : fields) {
      if (*cells != nullptr) {
        (*cells)[row] =
            IsNull(field) ? TextCell() : grid.CellOf(field.Value(header_.dialect, buffer));
      } else if (!IsNull(field)) {
        (*texts)->Put(row, field.Value(header_.dialect, buffer));
      }
      ++cells;
      ++texts;
    }
  }

  bool IsNull(const TextField& field) const {
    if (field.quoted) return false;
    if (field.raw.empty()) return empty_is_null_;
    return starts_null_[static_cast<uint8_t>(field.raw[0])] &&
           std::ranges::count(nulls_, field.raw) > 0;
  }

  // A spreadsheet saves an empty row as its delimiters alone.
  bool IsBlank(const std::vector<TextField>& fields) const {
    if (rule_ == RowRule::kDump && header_.names.size() == 1) return false;
    if (rule_ == RowRule::kDump || !header_.dialect.quoting)
      return fields.size() == 1 && fields[0].raw.empty();
    return std::ranges::all_of(
        fields, [](const TextField& field) { return !field.quoted && Trim(field.raw).empty(); });
  }

  void CheckLength(const std::vector<TextField>& fields, int64_t line) const {
    for (const size_t i : unnamed_) {
      if (i < fields.size() && !Trim(fields[i].raw).empty()) {
        Refuse(file_, ", line ", line, ": column ", i + 1, " holds ", Quoted(fields[i].raw),
               " but has no name in the header; give it one");
      }
    }
    if (fields.size() != header_.names.size() && rule_ != RowRule::kRagged) {
      Refuse(file_, ", line ", line, ": the row has ", fields.size(), " fields, not ",
             header_.names.size(),
             "; mend it, check --delimiter, or pad and cut such rows as Hive does with --ragged");
    }
  }

  std::string file_;
  Header header_;
  std::vector<std::string> nulls_;
  std::array<bool, 256> starts_null_{};
  std::vector<size_t> unnamed_;
  bool empty_is_null_;
  RowRule rule_;
};

// `text` reaches to the end of a dump.
void RequireLastLineBreak(const std::string& file, std::string_view text,
                          const TextDialect& dialect) {
  const std::string_view row = text.substr(0, text.size() - 1);
  const size_t escapes = row.size() - (row.find_last_not_of(dialect.escape) + 1);
  if (text.ends_with('\n') && (dialect.escapes != TextDialect::Escapes::kMysql || escapes % 2 == 0))
    return;
  Refuse(file,
         " does not end with a line break, as every row of a dump does, so it was cut short; "
         "extract it again");
}

using TextBlocks = std::function<std::optional<TextBlock>()>;

// Lets the unit read the blocks that each call of `open` gives.
void ReadBlocks(InputUnit& unit, const Context& context,
                const std::shared_ptr<const BlockParser>& parser, const TextConventions& reading,
                std::function<TextBlocks()> open) {
  unit.read = [=, most_rows = RowsOfCells(context, std::ssize(parser->header().names))](
                  const ColumnChoice& choice) -> InputPieces {
    TextConventions own = reading;
    own.zone = choice.zone;
    const auto hashing = std::make_shared<const HashingPlan>(parser->HashingPlanOf(choice, own));
    return [=, blocks = open()]() -> std::optional<InputPiece> {
      auto block = blocks();
      if (!block) return std::nullopt;
      const auto text = std::make_shared<const TextBlock>(std::move(*block));
      return InputPiece{text->lines + 1, text->share,
                        [parser, text, hashing, most_rows,
                         records = RecordCutter(text->text, parser->header().dialect,
                                                text->first_line, true)]() mutable {
                          return parser->Parse(records, text, std::min(most_rows, text->lines + 1),
                                               *hashing);
                        }};
    };
  };
}

InputUnit OpenDelimitedInput(const Context& context, const FileBytes& file,
                             const TextFormat& format, const Input& input,
                             const TableHints& hints) {
  InputUnit opened{.name = file.name, .typing = Typing::kText, .notation = format.notation};
  TextStream text(file, input.encoding);
  const std::string_view head = text.Peek(kHeadBytes);
  const auto is_blank = [&](size_t from) {
    return head.size() < kHeadBytes &&
           head.find_first_not_of(" \t\r\n", from) == std::string_view::npos;
  };
  if (is_blank(0)) return opened;
  const bool headless = !format.has_header || !input.columns.empty();
  const Header header = HeaderOf(file.name, head, format, input, hints);

  for (const std::string& name : header.names) {
    if (headless || !name.empty()) opened.columns.push_back(arrow::field(name, arrow::utf8()));
  }
  if (is_blank(header.bytes)) {
    if (format.ends_every_row) RequireLastLineBreak(file.name, head, header.dialect);
    return opened;
  }
  NameColumns(opened, {});

  const RowRule rule = input.ragged            ? RowRule::kRagged
                       : format.ends_every_row ? RowRule::kDump
                                               : RowRule::kUsual;
  const auto parser =
      std::make_shared<const BlockParser>(file.name, header, format.nulls(header, input), rule);
  ReadBlocks(opened, context, parser, {{}, opened.notation, input.date_format, hints.date},
             [=, skipped = header.bytes, encoding = input.encoding,
              is_dump = format.ends_every_row]() -> TextBlocks {
               const auto stream = std::make_shared<TextStream>(file, encoding);
               stream->Peek(skipped);
               stream->Skip(skipped);
               return [=] {
                 auto block = stream->Next(BlockBytes(context),
                                           std::bind_front(&BlockParser::WholeRecords, parser));
                 if (block && is_dump && stream->Peek(1).empty())
                   RequireLastLineBreak(file.name, block->text, parser->header().dialect);
                 return block;
               };
             });
  ApplySourceTypes(opened, ParseSourceTypes(input.source_types), hints, format.has_mysql_types);
  return opened;
}

}  // namespace

InputUnit OpenServerText(const Context& context, const ServerText& text,
                         const std::function<NextBlock()>& open, const Input& input,
                         const TableHints& hints) {
  InputUnit opened{.name = text.name,
                   .typing = Typing::kText,
                   .notation = text.notation,
                   .is_from_server = true,
                   .label = [](int64_t row) { return Cat("row ", row); }};
  for (const std::string& name : text.columns)
    opened.columns.push_back(arrow::field(name, arrow::utf8()));
  NameColumns(opened, {});
  NullSpellings nulls{input.nulls};
  nulls.texts.emplace_back("\\N");
  const auto parser = std::make_shared<const BlockParser>(
      text.name, Header{text.dialect, text.columns}, nulls, RowRule::kExact);
  ReadBlocks(opened, context, parser, {{}, text.notation, input.date_format, hints.date},
             [open]() -> TextBlocks {
               return [next = open(), row = int64_t{1}]() mutable -> std::optional<TextBlock> {
                 const std::shared_ptr<arrow::Buffer> bytes = next();
                 if (!bytes) return std::nullopt;
                 const std::string_view rows(*bytes);
                 const int64_t count = CountLineBreaks(rows);
                 return TextBlock{bytes, rows, std::exchange(row, row + count), count};
               };
             });
  return opened;
}

InputFormat DelimitedFormat(std::string name, const TextFormat& text) {
  const auto reader = [text](const FileReading& reading) {
    return FormatReader{[reading, text](const FileBytes& file, const TableHints& hints) {
      return OpenDelimitedInput(reading.context, file, text, reading.input, hints);
    }};
  };
  return {.name = std::move(name), .reader = reader, .takes = {"source-types", "null"}};
}

}  // namespace zipchain
