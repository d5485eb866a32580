// A table for people to read. The first rows settle the widths, so that the rest can stream.
#include <arrow/array.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <clocale>
#include <cwchar>

#include "base/error.h"
#include "output/file_writer.h"
#include "values/render.h"

namespace zipchain {
namespace {

class AlignedWriter final : public FileWriter {
 public:
  AlignedWriter(OutputBytes out, Schema schema)
      : out_(std::move(out)), schema_(std::move(schema)), lines_(1) {
    for (const std::string& name : schema_->field_names())
      lines_[0].push_back(EscapeControls(name));
  }

  void Add(const Batch& rows) override {
    constexpr size_t kMeasured = 1000;
    std::vector<Renderer> renderers;
    for (const Array& column : rows->columns())
      renderers.push_back(MakeRenderer(column, Notation::kText));
    for (int64_t row = 0; row < rows->num_rows(); ++row) {
      std::vector<std::string>& line = lines_.emplace_back();
      for (int i = 0; i < rows->num_columns(); ++i) {
        std::string text = rows->column(i)->IsNull(row) ? "NULL" : "";
        renderers[i](row, text);
        line.push_back(EscapeControls(text));
      }
      if (lines_.size() > kMeasured) Finish();
    }
  }

  void Finish() override {
    if (widths_.empty()) Measure();
    std::string text;
    for (const auto& line : std::exchange(lines_, {})) {
      for (int i = 0; i < std::ssize(line); ++i) {
        const bool last = i + 1 == std::ssize(line);
        const arrow::Type::type type = schema_->field(i)->type()->id();
        const std::string padding(widths_[i] - std::min(widths_[i], CellsOf(line[i])), ' ');
        text += arrow::is_numeric(type) || arrow::is_decimal(type)
                    ? padding + line[i]
                    : line[i] + (last ? "" : padding);
        text += last ? "\n" : "  ";
      }
    }
    Check(out_->Write(text));
  }

 private:
  void Measure() {
    constexpr size_t kWidest = 80;
    std::vector<std::string> rule;
    for (size_t i = 0; i < lines_[0].size(); ++i) {
      size_t width = 0;
      for (const auto& line : lines_) width = std::max(width, CellsOf(line[i]));
      widths_.push_back(std::min(width, kWidest));
      rule.emplace_back(widths_.back(), '-');
    }
    lines_.insert(lines_.begin() + 1, std::move(rule));
  }

  OutputBytes out_;
  Schema schema_;
  std::vector<std::vector<std::string>> lines_;
  std::vector<size_t> widths_;
};

}  // namespace

size_t CellsOf(const std::string& text) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(utf8);
  std::wstring wide(text.size(), L'\0');
  const size_t length = mbstowcs(wide.data(), text.c_str(), wide.size());
  const int cells = length == SIZE_MAX ? -1 : wcswidth(wide.data(), length);
  uselocale(previous);
  return cells < 0 ? text.size() : cells;
}

std::unique_ptr<FileWriter> OpenAlignedWriter(const OutputBytes& out, const Schema& schema) {
  return std::make_unique<AlignedWriter>(out, schema);
}

}  // namespace zipchain
