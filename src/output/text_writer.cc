// CSV, JSON Lines and Hive's text. Arrow writes only the first, and no nested values in it.
#include <arrow/array.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"
#include "output/file_writer.h"
#include "values/convert.h"
#include "values/json.h"
#include "values/render.h"
#include "values/types.h"

namespace zipchain {
namespace {

// Both change the field that starts at `from`.
void EscapeFormula(std::string& out, size_t from) {
  if (from < out.size() && std::string_view("=+-@\t\r").find(out[from]) != std::string_view::npos)
    out.insert(from, "'");
}

void QuoteIfNeeded(std::string& out, size_t from) {
  const std::string_view field = std::string_view(out).substr(from);
  const auto is_special = [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r'; };
  if (!field.empty() && field != "\\N" && std::ranges::none_of(field, is_special)) return;
  out.replace(from, std::string::npos, Enclosed(field, '"'));
}

// Hive's text has no quoting, so some values have no spelling in it.
void CheckHiveText(const Array& column, const std::string& name) {
  std::string separators = "\r\n";
  for (int depth = 1; column->num_fields() > 0 && depth <= 8; ++depth)
    separators += HiveSeparator(depth);
  MapLeaves(column, [&](const Array& leaf) {
    if (leaf->type_id() != arrow::Type::STRING) return leaf;
    for (const auto text : static_cast<const arrow::StringArray&>(*leaf)) {
      const auto is_separator = [&](char c) {
        return c <= '\r' && separators.find(c) != std::string::npos;
      };
      // A reader takes a byte order mark at the start of a file for no part of the value.
      if (text && (*text == "\\N" || text->starts_with("\xef\xbb\xbf") ||
                   std::ranges::any_of(*text, is_separator))) {
        Refuse("the value ", Quoted(*text), " of the column ", Quoted(name),
               " would not come back from Hive's text as it is; publish as ORC or Parquet");
      }
    }
    return leaf;
  });
}

// [], [""] and [NULL], for one, do not all have a spelling of their own.
void CheckHiveNesting(const Array& column, const std::string& name) {
  if (column->num_fields() == 0) return;
  const Renderer render = MakeRenderer(column, Notation::kHive);
  std::vector<std::string> texts(column->length());
  for (int64_t i = 0; i < column->length(); ++i) render(i, texts[i]);
  const Array again = Convert(FromTexts(texts), column->type(), {Zone("UTC"), Notation::kHive});
  for (int64_t i = 0; i < column->length(); ++i) {
    if (again->RangeEquals(i, i + 1, i, *column, arrow::EqualOptions().nans_equal(true))) continue;
    Refuse("the value ", Quoted(ValueText(column, i)), " of the column ", Quoted(name),
           " would not come back from Hive's text as it is; publish as ORC or Parquet");
  }
}

class TextWriter final : public FileWriter {
 public:
  TextWriter(Context context, OutputBytes out, const Schema& schema, FileFormat format)
      : context_(std::move(context)),
        out_(std::move(out)),
        format_(std::move(format)),
        names_(schema->field_names()) {
    if (format_.type != FileType::kCsv) return;
    std::string header;
    for (const std::string& name : names_) {
      const size_t from = header.size();
      header += name;
      if (format_.escape_formulas) EscapeFormula(header, from);
      QuoteIfNeeded(header, from);
      header += &name == &names_.back() ? '\n' : ',';
    }
    Put(header);
  }

  void Add(const Batch& rows) override {
    constexpr int64_t kPart = 4096;
    Pipeline parts(context_, CountedTasks((rows->num_rows() + kPart - 1) / kPart, [&](int64_t i) {
                     return Render(*Decode(rows->Slice(i * kPart, kPart)));
                   }));
    while (const auto text = parts.Next()) Put(*text);
  }

  void Finish() override {}

 private:
  void Put(std::string_view text) {
    if (!format_.for_terminal) {
      Check(out_->Write(text));
      return;
    }
    std::vector<std::string> lines;
    for (const std::string_view line : Split(text, "\n")) lines.push_back(EscapeControls(line));
    Check(out_->Write(Join(lines, "\n")));
  }

  Renderer CsvField(const Array& column) const {
    const bool escapes = format_.escape_formulas && (column->type_id() == arrow::Type::STRING ||
                                                     column->type_id() == arrow::Type::BINARY);
    return [&column, escapes, value = MakeRenderer(column, Notation::kText)](int64_t row,
                                                                             std::string& out) {
      if (column->IsNull(row)) return;
      const size_t from = out.size();
      value(row, out);
      if (escapes) EscapeFormula(out, from);
      QuoteIfNeeded(out, from);
    };
  }

  Renderer HiveField(const Array& column, const std::string& name) const {
    CheckHiveText(column, name);
    CheckHiveNesting(column, name);
    return [this, &name, value = MakeRenderer(column, Notation::kHive)](int64_t row,
                                                                        std::string& out) {
      const size_t from = out.size();
      value(row, out);
      // The end of a value and the start of the delimiter may spell it too.
      const size_t end = out.size();
      const bool is_apart = out.append(format_.delimiter).find(format_.delimiter, from) == end;
      out.resize(end);
      if (is_apart) return;
      Refuse("the value ", Quoted(out.substr(from)), " of the column ", Quoted(name),
             " holds the delimiter or ends in part of it, and Hive's text has no quoting; choose "
             "another --delimiter, or "
             "ORC");
    };
  }

  std::string Render(const arrow::RecordBatch& rows) const {
    const bool json = format_.type == FileType::kJsonLines;
    std::vector<std::pair<std::string, Renderer>> fields;  // each with what comes before it
    for (size_t i = 0; i < names_.size(); ++i) {
      const Array& column = rows.columns()[i];
      if (json) {
        std::string label = i == 0 ? "{" : ",";
        AppendJsonString(names_[i], label);
        fields.emplace_back(label + ':', MakeRenderer(column, Notation::kJson));
      } else if (format_.type == FileType::kCsv) {
        fields.emplace_back(i == 0 ? "" : ",", CsvField(column));
      } else {
        fields.emplace_back(i == 0 ? "" : format_.delimiter, HiveField(column, names_[i]));
      }
    }
    std::string out;
    for (int64_t row = 0; row < rows.num_rows(); ++row) {
      for (const auto& [before, field] : fields) {
        out += before;
        field(row, out);
      }
      out += json ? "}\n" : "\n";
    }
    return out;
  }

  Context context_;
  OutputBytes out_;
  FileFormat format_;
  std::vector<std::string> names_;
};

}  // namespace

std::unique_ptr<FileWriter> OpenTextWriter(const Context& context, const OutputBytes& out,
                                           const Schema& schema, const FileFormat& format) {
  return std::make_unique<TextWriter>(context, out, schema, format);
}

}  // namespace zipchain
